"""The kernels and routines that take a run's time."""

from dataclasses import dataclass

from perfsweep.analysis.routines import host_regions, is_sampled
from perfsweep.analysis.shares import has_kernel_shares, own_seconds, routine_seconds, run_seconds
from perfsweep.collect.run import Run
from perfsweep.table.profile import Region


@dataclass(frozen=True)
class Hotspot:
    run: Run
    region: Region
    #: Its own time. None if it was not timed.
    time: float | None
    #: Of the run's time.
    share: float | None
    #: Of all kernels' time, or of all host routines'. It decides what is worth showing, and is never shown.
    weight: float | None


def find_hotspots(run: Run) -> list[Hotspot]:
    """Kernels, then host routines and regions, each longest first."""
    return [*_of_kind(run, run.profile.of_kind("kernel")), *_of_kind(run, host_regions(run))]


def _of_kind(run: Run, regions: list[Region]) -> list[Hotspot]:
    whole, sampled = run_seconds(run), routine_seconds(run)
    times = [own_seconds(each) if each.metrics.keys() & {"time", "self_time"} else None for each in regions]
    total = sum(time or 0.0 for time in times)
    if any(region.kind == "region" and not is_sampled(region) for region in regions):
        # Marked regions may nest, so their sum can exceed the run.
        total = min(total, whole or total)
    has_shares = all(region.kind == "region" for region in regions) or has_kernel_shares(run)
    spots = []
    for region, time in zip(regions, times, strict=True):
        if time is None or not (whole and sampled and total):
            spots.append(Hotspot(run, region, time, None, None))
            continue
        # A sampled run that took longer than the timed ones stretched all its routines.
        fitted = time * whole / sampled if region.kind == "region" else time
        share = min(1.0, fitted / whole) if has_shares else None
        spots.append(Hotspot(run, region, fitted, share, time / total))
    return sorted(spots, key=lambda spot: -(spot.time or 0.0))
