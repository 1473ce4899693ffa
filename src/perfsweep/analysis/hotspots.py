"""The kernels and routines that take a run's time, and the same ones in other runs."""

from collections import defaultdict
from dataclasses import dataclass

from perfsweep.analysis.kernel_changes import match_names
from perfsweep.collect.run import Run
from perfsweep.readers.names import Name, decode
from perfsweep.table.profile import Region

#: For each kernel or routine, its seconds by the id of the run.
Matched = dict[str, dict[str, float]]


@dataclass(frozen=True)
class Hotspot:
    run: Run
    region: Region
    #: On the busiest thread, and without what it calls where a tool tells that. None if it was not timed.
    time: float | None
    #: Of all kernels' time, or of all host routines'.
    share: float | None


def find_hotspots(run: Run) -> list[Hotspot]:
    """Kernels, then host routines and regions, each longest first."""
    return [*_of_kind(run, run.profile.of_kind("kernel")), *_of_kind(run, run.profile.of_kind("region"))]


def match_kernels(hotspots: list[list[Hotspot]]) -> Matched:
    """Loop by loop, under the label that each has in the first run that holds it."""
    matched: Matched = {}
    for spots in hotspots:
        kernels = [spot for spot in spots if spot.region.kind == "kernel"]
        known = match_names({spot.region.label for spot in kernels}, set(matched))
        for spot in kernels:
            if spot.time:
                matched.setdefault(known.get(spot.region.label, spot.region.label), {})[spot.run.id] = (
                    spot.time
                )
    return matched


def match_routines(hotspots: list[list[Hotspot]]) -> Matched:
    """Routine by routine, which sets a GPU's kernels beside the host loops that they replace."""
    matched: Matched = defaultdict(dict)
    routines: dict[str, list[Name]] = defaultdict(list)
    spots = [spot for spots in hotspots for spot in spots if spot.time and spot.share]
    # nvfortran's joined names can only be told apart once the modules are known from other runs.
    for spot, name in sorted(((spot, _routine(spot)) for spot in spots), key=lambda pair: not pair[1].module):
        same = next((other for other in routines[name.key] if name.same_routine(other)), None)
        if same is None:
            same = name
            for key in {name.key, f"{name.module.lower()}_{name.key}"}:
                routines[key].append(name)
        times = matched[same.label]
        times[spot.run.id] = times.get(spot.run.id, 0.0) + (spot.time or 0.0)
    return matched


def _routine(spot: Hotspot) -> Name:
    if " " in spot.region.label:
        # Such as "OpenMP runtime", which stands for many routines.
        return Name(spot.region.label)
    name = decode(spot.region.leaf)
    return Name(name.routine, name.module)


def _elapsed(region: Region, time: float | None) -> float | None:
    """Samples add up over threads and ranks, which run side by side."""
    loads = region.workers.get("self_time", {}).values()
    return max(loads) if loads else time


def _of_kind(run: Run, regions: list[Region]) -> list[Hotspot]:
    times = [region.metrics.get("self_time", region.metrics.get("time")) for region in regions]
    total = sum(time or 0.0 for time in times)
    if any("self_time" not in region.metrics and region.kind == "region" for region in regions):
        # Marked regions may nest, so their times are shares of the whole, not of their sum.
        total = max(run.profile.program.metrics.get("time", total), *(time or 0.0 for time in times))
    spots = [
        Hotspot(run, region, _elapsed(region, time), time / total if time is not None and total else None)
        for region, time in zip(regions, times, strict=True)
    ]
    return sorted(spots, key=lambda spot: -(spot.time or 0.0))
