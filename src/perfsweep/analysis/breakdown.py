"""The one account of a run's time: start-up, the parts of the time loop, and shut-down."""

import statistics
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from perfsweep.analysis.shares import program_metrics
from perfsweep.collect.costs import Cost
from perfsweep.collect.run import Run
from perfsweep.readers.cpu.causes import gpu_cause, is_launch
from perfsweep.readers.stacks import Cause

PARTS = [
    *("start-up", "kernels", "copies", "launches", "GPU allocation", "host routines"),
    *("MPI", "OpenMP waits", "I/O", "operating system", "unexplained", "shut-down"),
]
_PART_OF: dict[Cause, str] = {
    **dict.fromkeys(("own", "maths", "library", "copy"), "host routines"),
    **dict.fromkeys(("allocation", "page_fault", "system"), "operating system"),
    "io": "I/O",
    "mpi": "MPI",
    "openmp": "OpenMP waits",
    "gpu_allocation": "GPU allocation",
    "gpu_copy": "copies",
    "gpu_launch": "launches",
    "gpu_wait": "kernels",
}
_LAUNCHING = ("gpu_launch", "gpu_allocation", "gpu_copy")
#: What the host spends on starting one copy, besides the copy's own time.
COPY_START_SECONDS = 5e-6


@dataclass(frozen=True)
class Breakdown:
    #: Seconds, in the order of PARTS, for those that took any.
    parts: dict[str, float]
    #: What the parts cover: the whole run, the span of its GPU operations, or only those operations.
    extent: Literal["run", "span", "gpu"] = "run"

    @property
    def total(self) -> float:
        return sum(self.parts.values())

    @property
    def in_loop(self) -> dict[str, float]:
        return {part: time for part, time in self.parts.items() if part not in ("start-up", "shut-down")}

    @property
    def loop(self) -> float:
        return sum(self.in_loop.values())


def break_down(run: Run) -> Breakdown | None:
    if run.status != "ok":
        return None
    if run.calls.costs:
        return _from_stacks(run)
    metrics, wall = program_metrics(run), statistics.median(run.timed.times) if run.timed.times else 0.0
    if on_gpu := _on_the_gpu(metrics):
        return _from_trace(run, metrics, on_gpu, wall)
    # A GPU run that was only sampled would show its kernels as host time.
    if run.uses_gpu or not (sampled := metrics.get("sampled_time")):
        return None
    total = wall or metrics.get("time") or sampled
    waits = {"MPI": metrics.get("mpi_time", 0), "OpenMP waits": metrics.get("openmp_wait_time", 0)}
    parts = {**waits, "host routines": sampled - sum(waits.values())}
    return _ordered({part: total * time / sampled for part, time in parts.items()})


def argument_share(run: Run) -> float:
    """Of the time that compute constructs spend on copying, the share that sends gfortran's arguments."""
    transfers = [each.metrics for each in run.profile.of_kind("transfer")]
    if not transfers:
        # Without a trace: arguments take a small part of a launch, and fields a large one.
        launching = [c for c in run.calls.in_loop if c.cause in _LAUNCHING and at_launch(c)]
        copying = sum(cost.seconds for cost in launching if cost.cause == "gpu_copy")
        return float(copying < sum(cost.seconds for cost in launching) / 2)

    def cost(time: str, calls: str) -> float:
        return sum(each.get(time, 0) + each.get(calls, 0) * COPY_START_SECONDS for each in transfers)

    arguments = cost("argument_time", "argument_calls")
    elsewhere = (
        c for c in run.calls.costs if c.cause == "gpu_copy" and (c.phase != "loop" or not at_launch(c))
    )
    fields = cost("time", "calls") - arguments - sum(each.seconds for each in elsewhere)
    return arguments / (arguments + max(0.0, fields)) if arguments else 0.0


def at_launch(cost: Cost) -> bool:
    return is_launch(cost.callee) or not cost.path


def _from_stacks(run: Run) -> Breakdown:
    parts: dict[str, float] = defaultdict(float)
    arguments = argument_share(run)
    for cost in run.calls.costs:
        part = _PART_OF.get(cost.cause, "unexplained") if cost.phase == "loop" else cost.phase
        if part == "host routines" and not cost.path:
            part = "unexplained"
        sent = cost.seconds * arguments if part == "copies" and at_launch(cost) else 0.0
        parts[part] += cost.seconds - sent
        parts["launches"] += sent
    if traced := _on_the_gpu(program_metrics(run)).get("kernels"):
        _place_kernels(parts, traced)
    return _ordered(parts)


def _place_kernels(parts: dict[str, float], traced: float) -> None:
    """The host waits longer than a kernel runs, and any call of the runtime may wait for one."""
    waits, others = parts["kernels"], ("launches", "copies", "GPU allocation")
    in_others = sum(parts[part] for part in others)
    hidden = min(max(0.0, traced - waits), in_others)
    for part in others if hidden else ():
        parts[part] *= 1 - hidden / in_others
    parts["kernels"] = min(traced, waits + hidden)
    parts["launches"] += max(0.0, waits - traced)


def _from_trace(run: Run, metrics: Mapping[str, float], on_gpu: dict[str, float], wall: float) -> Breakdown:
    """The kernels' span stands for the loop. What the host does there, outside the runtime, is not known."""
    edges = min(metrics.get("edge_transfer_time", 0.0), on_gpu["copies"])
    parts = on_gpu | {"copies": on_gpu["copies"] - edges}
    busy, opening = sum(parts.values()), metrics.get("context_time", 0.0)
    span = max(busy, metrics.get("kernel_span", metrics.get("gpu_span", 0.0)))
    is_placed = "gpu_span" in metrics
    # A profiler slows the run, so the parts may fit only into the profiled run's own time.
    totals = (wall, *(metrics.get(name, 0.0) for name in ("traced_time", "time", "sampled_time")))
    whole = next((total for total in totals if total >= (span + edges if is_placed else span + opening)), 0.0)
    outside = max(edges, whole - span) if is_placed else opening
    idle = max(span, whole - outside) - busy
    calls: dict[Cause, float] = defaultdict(float)
    for api in run.profile.of_kind("api"):
        if not api.name.upper().startswith("MPI"):
            calls[gpu_cause(api.name)] += api.metrics.get("time", 0.0)
    in_runtime = min(idle, max(0.0, sum(calls.values()) - calls["gpu_setup"] - busy - edges))
    parts["GPU allocation"] = min(in_runtime, calls["gpu_allocation"])
    parts["launches"] = in_runtime - parts["GPU allocation"]
    parts["unexplained"] = idle - in_runtime
    traced_outside = metrics.get("traced_time", 0.0) - span
    parts["shut-down"] = (
        outside * min(1, metrics.get("closing_time", 0) / traced_outside) if traced_outside > 0 else 0
    )
    parts["start-up"] = outside - parts["shut-down"]
    return _ordered(parts, "run" if whole else "span" if idle > 0 else "gpu")


def _on_the_gpu(metrics: Mapping[str, float]) -> dict[str, float]:
    """Busy time is a union, so a copy that runs beside a kernel costs nothing."""
    kernels, copies = metrics.get("kernel_time", 0.0), metrics.get("transfer_time", 0.0)
    busy = metrics.get("gpu_busy_time", kernels + copies)
    if not busy:
        return {}
    # Kernels that overlap each other add up to more than the time they cover.
    kernels = busy * kernels / (kernels + copies) if kernels > busy else kernels
    return {"kernels": kernels, "copies": busy - kernels}


def _ordered(parts: Mapping[str, float], extent: Literal["run", "span", "gpu"] = "run") -> Breakdown:
    return Breakdown({part: parts[part] for part in PARTS if parts.get(part, 0) > 1e-8}, extent)
