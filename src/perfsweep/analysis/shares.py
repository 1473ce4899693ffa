"""How long a run took, and the share of that time spent in one of its kernels or regions."""

import statistics

from perfsweep.analysis.run import Run
from perfsweep.table.profile import Region


def region_seconds(region: Region) -> float | None:
    return region.metrics.get("time", region.metrics.get("pass_time"))


def run_seconds(run: Run) -> float | None:
    """The unprofiled time; for an import, as much of the run as its tools saw. Never less than a part."""
    program = run.profile.program.metrics
    seen = next((program[name] for name in ("time", "traced_time", "gpu_span") if program.get(name)), 0)
    whole = statistics.median(run.times) if run.times else seen
    device = (
        region_seconds(each) or 0 for each in run.profile.regions if each.kind in ("kernel", "transfer")
    )
    longest = max((region_seconds(each) or 0 for each in run.profile.of_kind("region")), default=0)
    return max(whole, program.get("gpu_busy_time") or sum(device), longest) or None


def time_share(region: Region, seconds: float | None) -> float | None:
    """Of a run that took `seconds`."""
    if region.kind == "program":
        return 1.0
    own = region_seconds(region)
    return min(1.0, own / seconds) if own is not None and seconds else None
