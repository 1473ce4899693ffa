"""The same kernels and routines in several variants."""

from collections import defaultdict
from collections.abc import Sequence

from perfsweep.analysis.matching import match_timings
from perfsweep.analysis.routines import routine_of
from perfsweep.analysis.snapshot import Snapshot
from perfsweep.analysis.timings import Timing
from perfsweep.readers.names import Name, decode

#: A variant's id, and `region` for the host's time or `kernel` for the GPU's.
Column = tuple[str, str]


def match_kernels(variants: Sequence[Snapshot]) -> list[dict[str, Timing]]:
    """For each loop, its kernel by variant."""
    rows: list[dict[str, Timing]] = []
    for place, variant in enumerate(variants):
        left = {timing.label: timing for timing in variant.timings_of("kernel")}
        for earlier in variants[:place]:
            labels = match_timings(earlier.timings_of("kernel"), variant.timings_of("kernel"))
            for row in rows:
                label = labels.get(row[earlier.id].label) if earlier.id in row else None
                if label in left and variant.id not in row:
                    row[variant.id] = left.pop(label)
        rows += [{variant.id: timing} for timing in left.values()]
    return rows


def match_routines(variants: Sequence[Snapshot], hosts: dict[str, str]) -> dict[str, dict[Column, float]]:
    """For each routine, its own time and that of its kernels. Those in `hosts` count as their host."""
    matched: dict[str, dict[Column, float]] = defaultdict(lambda: defaultdict(float))
    routines: dict[str, list[Name]] = defaultdict(list)
    named = [(variant.id, each, _routine(each)) for variant in variants for each in _timings(variant)]
    # nvfortran's joined names can only be told apart once the modules are known from other runs.
    for variant, timing, name in sorted(named, key=lambda entry: not entry[2].module):
        same = next((other for other in routines[name.key] if name.same_routine(other)), None)
        if same is None:
            same = name
            for key in {name.key, f"{name.module.lower()}_{name.key}"}:
                routines[key].append(name)
        matched[hosts.get(same.label, same.label)][variant, timing.kind] += timing.time
    return matched


def _timings(variant: Snapshot) -> list[Timing]:
    """Marked regions cover the same time as sampled routines, so they serve only in their absence."""
    host = variant.timings_of("region")
    return [*([timing for timing in host if timing.is_sampled] or host), *variant.timings_of("kernel")]


def _routine(timing: Timing) -> Name:
    return decode(routine_of(timing.label))
