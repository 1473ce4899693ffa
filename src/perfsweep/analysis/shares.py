"""How long a run took, and the share of that time spent in one of its kernels or regions."""

import statistics

from perfsweep.collect.run import Run
from perfsweep.table.profile import Region

_TIMELINE = (
    "gpu_span",
    "gpu_busy_time",
    "launch_gap",
    "startup_time",
    "kernel_span",
    "edge_transfer_time",
    "closing_time",
)


def region_seconds(region: Region) -> float | None:
    return region.metrics.get("time", region.metrics.get("pass_time"))


def own_seconds(region: Region) -> float | None:
    """On the slowest worker, without the routines that it calls if the tool tells them apart."""
    if slowest := max(region.workers.get("self_time", {}).values(), default=None):
        return slowest
    # Samples that are not split by thread are summed over all of them, and can exceed the time that passed.
    times = (region.metrics.get("self_time"), region_seconds(region))
    return min((each for each in times if each is not None), default=None)


def is_traced(run: Run) -> bool:
    """False if kernels were seen only under counters, which skip launches and stretch their gaps."""
    timed = (
        reading.counted
        for reading in run.profile.readings
        if any(record.kind == "kernel" and record.metric in ("time", "calls") for record in reading.records)
    )
    return not any(reading.counted for reading in run.profile.readings) or not all(timed)


def has_kernel_shares(run: Run) -> bool:
    """The few launches that a counter pass saw do not tell a kernel's share of a timed run."""
    return is_traced(run) or not run.timed.times


def program_metrics(run: Run) -> dict[str, float]:
    """The whole program's metrics, without a timeline that only a counter pass drew."""
    metrics = run.profile.program.metrics
    return (
        metrics
        if is_traced(run)
        else {name: value for name, value in metrics.items() if name not in _TIMELINE}
    )


def run_seconds(run: Run) -> float | None:
    """The unprofiled time; for an import, as much of the run as its tools saw. Never less than a part."""
    if run.calls.costs:
        # In a study the account is fitted to the median, however long the sampled run took.
        return (
            statistics.median(run.timed.times)
            if run.timed.times
            else sum(cost.seconds for cost in run.calls.costs)
        )
    program = program_metrics(run)
    seen = next((program[name] for name in ("time", "traced_time", "gpu_span") if program.get(name)), 0)
    whole = statistics.median(run.timed.times) if run.timed.times else seen
    device = (
        region_seconds(each) or 0 for each in run.profile.regions if each.kind in ("kernel", "transfer")
    )
    regions = run.profile.of_kind("region")
    longest = max((region_seconds(each) or 0 for each in regions), default=0)
    marked = sum(
        own_seconds(each) or 0 for each in regions if "self_time" in each.metrics or " > " not in each.name
    )
    return max(whole or marked, program.get("gpu_busy_time") or sum(device), longest) or None


def routine_seconds(run: Run) -> float | None:
    """What routines' times are shares of. A sampled run that took longer stretched all of them."""
    if run.calls.costs:
        return run_seconds(run)
    sampled = run.profile.program.workers.get("sampled_time", {}).values()
    return max([run_seconds(run) or 0, *sampled]) or None


def time_share(region: Region, seconds: float | None) -> float | None:
    """Of a run that took `seconds`."""
    if region.kind == "program":
        return 1.0
    own = own_seconds(region)
    return min(1.0, own / seconds) if own is not None and seconds else None
