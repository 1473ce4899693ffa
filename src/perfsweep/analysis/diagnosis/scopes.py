"""The whole program and its longest kernels and routines, each with the facts that the patterns use."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from perfsweep.analysis.breakdown import break_down
from perfsweep.analysis.diagnosis import workers
from perfsweep.analysis.diagnosis.code import code_facts
from perfsweep.analysis.diagnosis.computing import Computing, find_computing
from perfsweep.analysis.roofline import SCALED, ceilings_for, declared_rates, device_of, roof_shares
from perfsweep.analysis.routines import costs_within
from perfsweep.analysis.shares import (
    has_kernel_shares,
    is_traced,
    own_seconds,
    program_metrics,
    region_seconds,
    routine_seconds,
    run_seconds,
    time_share,
)
from perfsweep.analysis.stakes import find_stakes
from perfsweep.analysis.stakes.stake import Stake
from perfsweep.collect.run import Run
from perfsweep.hardware import Ceiling, Device
from perfsweep.knowledge.library import Knowledge
from perfsweep.readers.cpu.causes import gpu_cause
from perfsweep.table.chips import DATA_SHEET
from perfsweep.table.profile import Region

#: The 41st longest kernel holds under 2.5% of the time, and usually far less.
MOST_SCOPES = 40
#: Source and remarks are looked up only for scopes with this share of the run, or of all kernels.
REMARKED_SHARE = 0.05
#: From this share of one roof on, no other can be much nearer.
NEAR_ROOF = 0.5
#: A longer gap between kernels is host code, and not the cost of a launch.
LONGEST_LAUNCH = 300e-6
_RUNTIME_KERNELS = "__amd_rocclr_"
_COPIES = ("host to device", "device to host", "copy")


@dataclass(frozen=True)
class Scope:
    region: Region
    device: Device
    facts: dict[str, float]
    #: Where the time of each of the call stacks' facts is spent.
    stakes: Mapping[str, Stake] = field(default_factory=dict)
    #: The other routines whose time is part of its share.
    includes: list[str] = field(default_factory=list)
    #: A sentence on its roofs, if they are not those of the roofline chart.
    roofs: str = ""


def find_scopes(run: Run, knowledge: Knowledge, curve: Mapping[str, float]) -> list[Scope]:
    """The whole program for each device in use, then the longest kernels and regions."""
    survey = _Survey(run, knowledge)
    scopes = [survey.host_program(curve), *survey.host_regions()]
    if uses_gpu(run):
        scopes = [survey.gpu_program(), *survey.kernels(), *scopes]
    return [replace(scope, roofs=survey.about_roofs(scope.device)) for scope in scopes]


def uses_gpu(run: Run) -> bool:
    return run.uses_gpu or any(region.kind in ("kernel", "transfer") for region in run.profile.regions)


class _Survey:
    def __init__(self, run: Run, knowledge: Knowledge) -> None:
        self.run = run
        self.seconds, self.routine_seconds = run_seconds(run), routine_seconds(run)
        self.declared = declared_rates(run)
        self.roofs = {
            "cpu": ceilings_for(run, "cpu", knowledge),
            "gpu": ceilings_for(run, "gpu", knowledge) if uses_gpu(run) else {},
        }
        figures = knowledge.topic("diagnosis")
        self.attainable: float = figures["attainable_share"]["value"]
        latency = self.roofs["gpu"].get("launch_latency")
        self.overhead: float = latency.value if latency else figures["launch_overhead"]["value"]
        self.traced, self.has_kernel_shares = is_traced(run), has_kernel_shares(run)
        self.program = program_metrics(run)
        self.copies = self._copies()
        self.breakdown, self.stakes = break_down(run), find_stakes(run)
        self.computing = find_computing(run)
        self.gpu_facts = self._gpu_times()

    def kernels(self) -> Iterator[Scope]:
        def cost(kernel: Region) -> float:
            return (region_seconds(kernel) or 0) + kernel.metrics.get("calls", 0) * self.overhead

        own = (
            each for each in self.run.profile.of_kind("kernel") if not each.name.startswith(_RUNTIME_KERNELS)
        )
        for kernel in sorted(own, key=cost, reverse=True)[:MOST_SCOPES]:
            facts = self._common(kernel, "gpu") | self.gpu_facts
            facts |= _known(
                traced_calls=kernel.metrics.get("calls") if self.traced else None,
                launch_gap=self.program.get("launch_gap"),
            )
            calls = kernel.metrics.get("calls", kernel.metrics.get("pass_calls"))
            if calls and (seconds := region_seconds(kernel)):
                facts["launch_time"] = seconds / calls
            yield Scope(kernel, "gpu", facts)

    def gpu_program(self) -> Scope:
        profile = self.run.profile
        facts = self.program | self.gpu_facts | self.copies | {"time_share": 1.0}
        timed = [
            each.metrics for each in profile.of_kind("kernel") if {"time", "calls"} <= each.metrics.keys()
        ]
        if timed and "kernel_time" in facts:
            facts["calls"] = sum(each["calls"] for each in timed)
            facts |= _known(launch_time=facts["kernel_time"] / facts["calls"] if facts["calls"] else None)
        if {"gpu_span", "gpu_busy_time", "calls"} <= facts.keys():
            facts["host_time"] = self._host_time(facts)
            parts = self.breakdown.parts if self.breakdown else {}
            moving = sum(parts.get(part, 0) for part in ("copies", "launches", "GPU allocation"))
            facts["moving_time"] = moving - facts["calls"] * self.overhead
        allocating = (each for each in profile.of_kind("api") if gpu_cause(each.name) == "gpu_allocation")
        facts["allocations"] = sum(each.metrics.get("calls", 0) for each in allocating)
        if link := self.roofs["gpu"].get("host_device"):
            facts["link_bandwidth"] = link.value
        return Scope(profile.program, "gpu", self._account() | facts, self.stakes)

    def host_program(self, curve: Mapping[str, float]) -> Scope:
        program = self.run.profile.program
        facts = workers.sample_facts(self.run) | _known(core_use=workers.core_use(self.run))
        # While a GPU works, the host's counters show little but its spinning in the driver.
        facts |= self._account()
        share = 1.0
        if uses_gpu(self.run):
            facts.pop("preparing_time", None)
            share = facts["host_code_time"] / facts["run_time"] if "host_code_time" in facts else share
        else:
            facts |= self._host(program) | dict(curve)
        return Scope(program, "cpu", facts | {"time_share": share}, self.stakes)

    def host_regions(self) -> Iterator[Scope]:
        def share(region: Region) -> float:
            return self._shares(region).get("time_share") or own_seconds(region) or 0

        for region in sorted(workers.routines(self.run), key=share, reverse=True)[:MOST_SCOPES]:
            if device_of(self.run, region) == "cpu" and self._shares(region).get("time_share") != 0:
                facts = self._host(region) | workers.serial_facts(self.run, region)
                yield Scope(region, "cpu", facts, includes=self._included(region))

    def about_roofs(self, device: Device) -> str:
        if not any(roof.origin.startswith(DATA_SHEET) for roof in self.roofs[device].values()):
            return ""
        return f"Here a roof from a data sheet is the {self.attainable:.0%} of its peak that code can reach."

    def _shares(self, region: Region) -> dict[str, float]:
        if region.kind == "kernel" and not self.has_kernel_shares:
            return {}
        seconds = self.routine_seconds if region.kind == "region" else self.seconds
        if not (region.kind == "region" and region.label in self.run.calls.totals and seconds):
            share = time_share(region, seconds)
            return _known(time_share=share, computing_share=share if region.kind == "region" else None)
        if (region.kind, region.name) in self.declared:
            # Declared work covers all that the routine calls.
            return dict.fromkeys(("time_share", "computing_share"), region.metrics["time"] / seconds)
        computing = self.computing.get(region.label, Computing(0, 0, []))
        return {"time_share": computing.seconds / seconds, "computing_share": computing.working / seconds}

    def _included(self, region: Region) -> list[str]:
        if region.label in self.run.calls.totals and (region.kind, region.name) in self.declared:
            called = {cost.site.label for cost in costs_within(self.run, {region.label})}
            return sorted(called - {region.label})
        return self.computing[region.label].helpers if region.label in self.computing else []

    def _gpu_times(self) -> dict[str, float]:
        facts = {"launch_overhead": self.overhead}
        if not self.seconds:
            return facts
        # A summary of kernels and copies leaves out the time that it took to start them.
        kernels = self.run.profile.of_kind("kernel")
        starts = sum(each.metrics.get("calls", 0) for each in kernels) + self.copies.get("copies", 0)
        busy = sum(region_seconds(each) or 0 for each in kernels) + self.copies.get("copy_time", 0)
        whole = max(self.seconds, busy + starts * self.overhead)
        account = self._account()
        launches = sum(each.metrics.get("calls", 0) for each in kernels) if self.traced else 0
        facts["launch_cost"] = max(self.overhead, self._launch_cost(account, launches) if launches else 0)
        facts |= _known(launches=launches or None)
        if "launching_time" in account:
            facts["sampled_launch_cost"] = facts["launch_cost"]
        shared = ("loop_time", "working_share", "launching_time", "launch_allocation_time", "allocating_time")
        facts |= {name: account[name] for name in shared if name in account}
        return facts | {"run_time": max(0 if self.run.calls.costs else whole, account.get("run_time", 0))}

    def _launch_cost(self, account: Mapping[str, float], launches: float) -> float:
        if "launching_time" in account:
            return account["launching_time"] / launches
        # Without call stacks, the gaps between kernels tell. Their mean counts unless some hold host code.
        usual = self.program.get("launch_gap", 0)
        mean = (self.program.get("kernel_span", 0) - self.program.get("gpu_busy_time", 0)) / launches
        return 0 if usual > LONGEST_LAUNCH else max(usual, mean) if mean < 2 * usual else usual

    def _account(self) -> dict[str, float]:
        if not (breakdown := self.breakdown) or not breakdown.total:
            return {}
        facts = {name: stake.seconds for name, stake in self.stakes.items()}
        facts["allocating_time"] = breakdown.parts.get("GPU allocation", 0)
        if breakdown.extent == "run":
            facts |= {"run_time": breakdown.total, "preparing_time": breakdown.parts.get("start-up", 0)}
        return facts | {"loop_time": breakdown.loop, "working_share": breakdown.loop / breakdown.total}

    def _host_time(self, facts: Mapping[str, float]) -> float:
        """Calls to the GPU's runtime include the waits for it, so either they or its busy time count."""
        in_calls = sum(each.metrics.get("time", 0) for each in self.run.profile.of_kind("api"))
        starts = (facts["calls"] + facts.get("copies", 0)) * self.overhead
        on_gpu = max(facts["gpu_busy_time"] + starts, in_calls - facts.get("context_time", 0))
        return max(0, facts["gpu_span"] - on_gpu)

    def _host(self, region: Region) -> dict[str, float]:
        run = self.run
        cpu = run.context.hardware.cpu or run.profile.hardware.cpu
        return self._common(region, "cpu") | _known(
            workers=run.workers if run.threads or run.ranks or not run.imported else None,
            threads=run.threads,
            numa_domains=cpu.numa_domains if cpu else None,
            flop_balance=workers.balance(run, region, "flops"),
            instruction_balance=workers.balance(run, region, "instructions"),
        )

    def _common(self, region: Region, device: Device) -> dict[str, float]:
        facts = region.metrics | self._shares(region) | _known(run_time=self.seconds)
        roofs = self.roofs[device]
        shares = self._attained(region.metrics, roofs)
        if "memory" not in shares and "memory_peak_share" in facts:
            shares["memory"] = facts["memory_peak_share"] / (self.attainable if device == "gpu" else 1)
        facts |= {f"{name}_roof_share": value for name, value in shares.items()}
        flops = [shares[name] for name in ("fp64", "fp32") if name in shares]
        compute = flops + [facts[name] for name in ("compute_peak_share",) if name in facts]
        facts |= _known(flop_roof_share=max(flops, default=None), compute_share=max(compute, default=None))
        # A scope that is far from one roof may still be at another that nobody measured.
        loads = [*shares.values(), *compute, facts.get("l2_peak_share", 0)]
        if "memory" in shares or max(loads) >= NEAR_ROOF:
            facts["nearest_roof_share"] = max(loads)
        work = self.declared.get((region.kind, region.name), {})
        declared = self._attained(work, roofs)
        facts |= _known(
            declared_memory_share=declared.get("memory"), declared_flop_share=declared.get("fp64")
        )
        facts |= _known(declared_bandwidth=work.get("memory_bandwidth"))
        weight = facts.get("time_share")
        if region.kind == "kernel":
            weight = time_share(region, self.program.get("kernel_time") or self.seconds)
        if region.kind != "program" and (weight or 0) >= REMARKED_SHARE:
            facts |= code_facts(self.run, region)
        return facts

    def _attained(self, metrics: Mapping[str, float], roofs: Mapping[str, Ceiling]) -> dict[str, float]:
        shares = {
            name: share / (self.attainable if roofs[name].origin.startswith(DATA_SHEET) else 1)
            for name, share in roof_shares(metrics, roofs).items()
        }
        # A data sheet gives a socket's bandwidth. A few cores may saturate one NUMA domain far below it.
        if shares.get("memory", 1) < NEAR_ROOF and roofs["memory"].origin == DATA_SHEET + SCALED:
            del shares["memory"]
        return shares

    def _copies(self) -> dict[str, float]:
        """The user's own copies between host and device. Absent unless a tool was looking for them."""
        profile = self.run.profile
        transfers = profile.of_kind("transfer")
        if (
            not any("time" in each.metrics for each in transfers)
            and "transfer_time" not in profile.program.metrics
        ):
            return {}
        copies = [each.metrics for each in transfers if each.label.startswith(_COPIES)]

        def total(name: str) -> float:
            return sum(each.get(name, 0) for each in copies)

        return {
            "copy_time": max(
                0, total("time") - total("argument_time") - self.program.get("edge_transfer_time", 0)
            ),
            "copies": total("calls") - total("argument_calls"),
            "small_copies": total("small_calls"),
        } | _known(copied_bytes=total("bytes") or None, pageable_bytes=total("pageable_bytes") or None)


def _known(**values: float | None) -> dict[str, float]:
    return {name: value for name, value in values.items() if value is not None}
