"""The times of a run's kernels, copies and routines, with what it takes to recognise them in another run."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, field, replace

from perfsweep.analysis.hotspots import Hotspot
from perfsweep.analysis.routines import is_sampled, routine_of
from perfsweep.analysis.sources import find_span, span_lines
from perfsweep.collect.run import Run
from perfsweep.store.files import digest
from perfsweep.table.profile import Region

#: Source is looked up only in the routines of this many kernels, longest first.
MOST_LOOKED_UP = 100
_LAUNCH = ("grid_threads", "block_threads", "registers")
_NAME = re.compile(r"\b[a-z]\w*")
_LOOP_CONTROL = re.compile(r"(\w+\s*:\s*)?(end\s*)?do\b")


@dataclass(frozen=True)
class Timing:
    """All calls of one kernel or copy direction, or the own time of one routine."""

    kind: str
    label: str
    time: float
    calls: float | None = None
    #: The standard deviation of one call.
    deviation: float | None = None
    #: For a routine: false if the user marked it, or the model's timers did.
    is_sampled: bool = False
    #: For a kernel: a hash of its statements, and the names that they use. Empty without the source.
    code: str = ""
    names: list[str] = field(default_factory=list)
    #: For a kernel: its threads, block size and registers, as far as they are known.
    launch: list[float] = field(default_factory=list)


def find_timings(run: Run, hotspots: list[Hotspot]) -> list[Timing]:
    kernels = [spot for spot in hotspots if spot.region.kind == "kernel"]
    looked_up = {routine_of(spot.region.label) for spot in kernels[:MOST_LOOKED_UP]}
    timings = []
    for spot in hotspots:
        if timing := _timing(spot.region, spot.time):
            if spot.region.kind == "kernel" and routine_of(timing.label) in looked_up:
                timing = _with_code(timing, run, spot.region)
            timings.append(timing)
    copies = (_timing(region, region.metrics.get("time")) for region in run.profile.of_kind("transfer"))
    return by_routine([*timings, *filter(None, copies)])


def by_routine(timings: list[Timing], hosts: dict[str, str] | None = None) -> list[Timing]:
    """Adds a sampled routine's parallel regions to it, and each routine in `hosts` to its host."""
    parts = defaultdict(list)
    for timing in timings:
        if timing.is_sampled:
            routine = routine_of(timing.label)
            parts[(hosts or {}).get(routine, routine)].append(timing.time)
    routines = [Timing("region", label, sum(times), is_sampled=True) for label, times in parts.items()]
    return [*(timing for timing in timings if not timing.is_sampled), *routines]


def _timing(region: Region, time: float | None) -> Timing | None:
    if time is None or not 0 < time < math.inf:
        return None
    metrics = region.metrics
    return Timing(
        region.kind,
        region.label,
        time,
        metrics.get("calls"),
        metrics.get("call_deviation"),
        is_sampled(region),
        launch=[metrics[name] for name in _LAUNCH if name in metrics],
    )


def _with_code(timing: Timing, run: Run, kernel: Region) -> Timing:
    """Directives, comments and layout are left out: a loop with another directive is the same loop."""
    if not (span := find_span(run, kernel)):
        return timing
    lines = [line.partition("!")[0].strip().lower() for line in span_lines(run, span)]
    lines = [line for line in lines if line and not line.startswith("#")]
    controls = [line for line in lines if _LOOP_CONTROL.match(line)]
    # All nests of a routine tend to share their indices and bounds.
    names = set(_NAME.findall(" ".join(lines))) - set(_NAME.findall(" ".join(controls)))
    return replace(timing, code=digest(re.sub(r"[\s&]", "", "".join(lines))), names=sorted(names))
