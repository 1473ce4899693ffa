"""How the time of each kernel, copy direction and routine changed between two profiles."""

from dataclasses import dataclass, field

from perfsweep.analysis.matching import match_timings
from perfsweep.analysis.snapshot import Snapshot
from perfsweep.analysis.statistics import Error, Estimate, ratio_within, variation
from perfsweep.analysis.timings import Timing

#: A profile is one run. Clocks and placement move all its launches together, which their spread cannot show.
BETWEEN_RUNS: Error = (0.02**2, 30)
#: A routine's time is a count of samples, with a count's error. Where their distance is not known, they are
#: taken to be this far apart, or as far as the fewest that perf is asked for in a long run.
SAMPLE_SECONDS, FEWEST_SAMPLES = 2e-3, 4000
#: What takes less of its kind's time on both sides is left out.
LEAST_SHARE = 0.005
KINDS = ("kernel", "transfer", "region")


@dataclass(frozen=True)
class KernelChange:
    """One side is None if it went or came."""

    before: Timing | None
    after: Timing | None
    #: After over before.
    ratio: Estimate | None
    #: The routines whose time it includes, since one side cannot tell them from it.
    includes: list[str] = field(default_factory=list)

    @property
    def timing(self) -> Timing:
        """The later side, if there is one."""
        return next(side for side in (self.after, self.before) if side)

    @property
    def seconds(self) -> float:
        return _time(self.after) - _time(self.before)


def match_labels(before: Snapshot, after: Snapshot) -> dict[str, str]:
    """For each kernel's or routine's label before, its label after. Lines and compilers may differ."""
    matches: dict[str, str] = {}
    for kind in KINDS:
        matches |= match_timings(before.timings_of(kind), after.timings_of(kind))
    return matches


def compare_kernels(before: Snapshot, after: Snapshot, labels: dict[str, str]) -> list[KernelChange]:
    """The largest change in seconds first. A kind that only one side measured has no changes."""
    pairs: list[tuple[Timing | None, Timing | None]] = []
    for kind in KINDS:
        old, new = before.timings_of(kind), after.timings_of(kind)
        if old and new:
            pairs += _pair(old, new, labels)
    changes = [
        KernelChange(old, new, _ratio([old], [new], before, after, len(pairs)) if old and new else None)
        for old, new in pairs
    ]
    return sorted(changes, key=lambda change: -abs(change.seconds))


def kernel_total_ratio(before: Snapshot, after: Snapshot, comparisons: int) -> Estimate:
    return _ratio(before.timings_of("kernel"), after.timings_of("kernel"), before, after, comparisons)


def _pair(
    old: list[Timing], new: list[Timing], labels: dict[str, str]
) -> list[tuple[Timing | None, Timing | None]]:
    unpaired = {timing.label: timing for timing in new}
    pairs: list[tuple[Timing | None, Timing | None]] = [
        (timing, unpaired.pop(labels.get(timing.label, ""), None)) for timing in old
    ]
    pairs += [(None, timing) for timing in unpaired.values()]
    old_least, new_least = (LEAST_SHARE * sum(map(_time, side)) for side in (old, new))
    return [pair for pair in pairs if _time(pair[0]) >= old_least or _time(pair[1]) >= new_least]


def _ratio(
    old: list[Timing], new: list[Timing], before: Snapshot, after: Snapshot, comparisons: int
) -> Estimate:
    value = sum(map(_time, new)) / sum(map(_time, old))
    old_errors, new_errors = _errors(old, before), _errors(new, after)
    return (
        ratio_within(value, old_errors + new_errors, comparisons)
        if old_errors and new_errors
        else Estimate(value)
    )


def _errors(timings: list[Timing], variant: Snapshot) -> list[Error]:
    """Of the summed time. Empty if nothing that was measured tells how it varies."""
    total = sum(map(_time, timings))
    if timings[0].kind == "region":
        spread = variation(variant.times)
        if spread is None:
            return []
        distance = variant.sample_seconds or SAMPLE_SECONDS
        if timings[0].is_sampled and not variant.sample_seconds:
            distance = max(distance, max(variant.times) / FEWEST_SAMPLES)
        return [(spread**2, len(variant.times) - 1), (distance / total, 100), BETWEEN_RUNS]
    spreads = [
        (timing.calls * (timing.deviation / total) ** 2, int(timing.calls) - 1)
        for timing in timings
        if timing.deviation is not None and timing.calls and timing.calls >= 2
    ]
    return [*spreads, BETWEEN_RUNS] if spreads else []


def _time(timing: Timing | None) -> float:
    return timing.time if timing else 0.0
