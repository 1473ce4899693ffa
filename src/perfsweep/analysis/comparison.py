"""Before and after: what changed for each pair of variants, and whether it is more than noise."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

from msgspec import structs

from perfsweep.analysis.drift import Sample, fair_ratio
from perfsweep.analysis.findings import Finding
from perfsweep.analysis.inlining import find_hosts
from perfsweep.analysis.kernel_changes import (
    KernelChange,
    compare_kernels,
    kernel_total_ratio,
    match_labels,
)
from perfsweep.analysis.roofline import Point
from perfsweep.analysis.routines import routine_of
from perfsweep.analysis.snapshot import Snapshot
from perfsweep.analysis.statistics import Estimate
from perfsweep.analysis.timings import by_routine
from perfsweep.readers.names import decode

Outcome = Literal[
    "faster", "slower", "no measurable difference", "no interval", "now fails", "now works", "not compared"
]
Place = Callable[[str], str]
#: A finding that stays has shrunk or grown if its cost changed by this factor, and by this share of the run.
LEAST_COST_FACTOR = 2.0
LEAST_COST_SHARE = 0.05


@dataclass(frozen=True)
class Measure:
    """What two variants were compared by."""

    name: str
    unit: str
    #: The values that the change is the ratio of.
    before: float
    after: float
    #: Above 1 is slower, also for a figure that is better when higher.
    slowdown: Estimate
    better: Literal["lower", "higher"] = "lower"
    #: Of all repeats, before and after. A control gives the change from other values.
    medians: tuple[float, float] | None = None

    @property
    def ratio(self) -> Estimate:
        """After over before."""
        slowdown = self.slowdown
        if self.better == "lower":
            return slowdown
        if slowdown.low is None or slowdown.high is None:
            return Estimate(1 / slowdown.value)
        return Estimate(1 / slowdown.value, 1 / slowdown.high, 1 / slowdown.low)


@dataclass(frozen=True)
class FindingChange:
    finding: Finding
    what: Literal["went", "came", "no longer measured", "newly measured", "shrank", "grew"]
    #: For one that shrank or grew, the same finding before.
    earlier: Finding | None = None


@dataclass(frozen=True)
class Change:
    before: Snapshot
    after: Snapshot
    measure: Measure | None = None
    kernels: list[KernelChange] = field(default_factory=list)
    findings: list[FindingChange] = field(default_factory=list)
    #: Roofline points before and after.
    moves: list[tuple[Point, Point]] = field(default_factory=list)

    @property
    def outcome(self) -> Outcome:
        if self.before.status == "ok" and self.after.failed:
            return "now fails"
        if self.before.failed and self.after.status == "ok":
            return "now works"
        return judge(self.measure.slowdown) if self.measure else "not compared"

    @property
    def differences(self) -> dict[str, tuple[str, str]]:
        """In flags, versions and hardware. A side that never ran recorded few of them, which is no change."""
        old, new = self.before.facts, self.after.facts
        if not all(
            side.status == "ok" and side.complete and side.facts for side in (self.before, self.after)
        ):
            old = {name: value for name, value in old.items() if name in new}
            new = {name: value for name, value in new.items() if name in old}
        pairs = {name: (old.get(name, ""), new.get(name, "")) for name in old | new}
        return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}

    @property
    def edits(self) -> dict[str, tuple[str, str]]:
        """The source and the inputs that differ, with the keys of their copies."""
        old, new = self.before.contents, self.after.contents
        if not (old and new):
            return {}
        pairs = {name: (old.get(name, ""), new.get(name, "")) for name in old | new}
        return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}

    def regresses(self, percent: float) -> bool:
        if self.outcome == "slower" and self.measure:
            return self.measure.slowdown.value > 1 + percent / 100
        return self.outcome == "now fails"

    def is_unsettled(self, percent: float) -> bool:
        """Whether it measured slower by this much, but noise or drift could explain that."""
        if not self.measure or self.outcome not in ("no measurable difference", "no interval"):
            return False
        return self.measure.slowdown.value > 1 + percent / 100


def judge(slowdown: Estimate) -> Outcome:
    if slowdown.low is None:
        return "no interval"
    if not slowdown.excludes(1):
        return "no measurable difference"
    return "slower" if slowdown.value > 1 else "faster"


def compare_pairs(pairs: list[tuple[Snapshot, Snapshot]]) -> list[Change]:
    """The intervals of all pairs hold together, so that a larger study raises no more false alarms."""
    comparisons = sum(before.status == after.status == "ok" for before, after in pairs)
    return [_compare(before, after, comparisons) for before, after in pairs]


def _compare(before: Snapshot, after: Snapshot, comparisons: int) -> Change:
    if not before.status == after.status == "ok":
        return Change(before, after)
    hosts = find_hosts([before, after])
    before, after = (
        structs.replace(side, timings=by_routine(side.timings, hosts)) for side in (before, after)
    )
    labels = match_labels(before, after)
    old_place, new_place = _places(before, labels, hosts), _places(after, None, hosts)
    earlier = {(old_place(point.label), point.level): point for point in before.points}
    later = [((new_place(point.label), point.level), point) for point in after.points]
    kernels = [
        replace(change, includes=[routine for routine, host in hosts.items() if host == change.timing.label])
        for change in compare_kernels(before, after, labels)
    ]
    return Change(
        before,
        after,
        find_measure(before, after, comparisons),
        kernels,
        _compare_findings(before, after, old_place, new_place),
        [(earlier[key], point) for key, point in later if key in earlier],
    )


def _places(variant: Snapshot, later: dict[str, str] | None, hosts: dict[str, str]) -> Place:
    """Gives each of a side's labels a name that only the same kernel or routine has on the other side."""
    kernels = {timing.label for timing in variant.timings_of("kernel")}
    routines = {timing.label for timing in variant.timings if timing.is_sampled}

    def place(label: str) -> str:
        routine = hosts.get(routine_of(label), routine_of(label))
        # A counted loop nest is told by its line, and a parallel region only by its routine.
        if label not in kernels and routine in routines and decode(label).line is None:
            label = routine
        if later is None:
            return label
        return later.get(label, f"{label}, before" if label in kernels else label)

    return place


def find_measure(before: Snapshot, after: Snapshot, comparisons: int) -> Measure | None:
    """The first that both sides have: the chosen figure, wall time, kernel time, a profiler's total."""
    if after.figure and (before.figure, before.better) == (after.figure, after.better):
        old, new = (Sample(side.figure_values, side.trials, by_figure=True) for side in (before, after))
        if measure := _of_repeats(after.figure, after.figure_unit, after.better, old, new, comparisons):
            return measure
    old, new = (Sample(side.times, side.trials) for side in (before, after))
    if measure := _of_repeats("wall time", "s", "lower", old, new, comparisons):
        return measure
    old_total, new_total = (sum(each.time for each in side.timings_of("kernel")) for side in (before, after))
    if old_total and new_total:
        return Measure(
            "kernel time", "s", old_total, new_total, kernel_total_ratio(before, after, comparisons)
        )
    if before.profiled_time and after.profiled_time and not (before.times or after.times):
        slowdown = Estimate(after.profiled_time / before.profiled_time)
        return Measure("profiled time", "s", before.profiled_time, after.profiled_time, slowdown)
    return None


def _of_repeats(
    name: str, unit: str, better: Literal["lower", "higher"], old: Sample, new: Sample, comparisons: int
) -> Measure | None:
    slowdown = fair_ratio(new, old, comparisons) if better == "lower" else fair_ratio(old, new, comparisons)
    if not slowdown:
        return None
    if not slowdown.timed and slowdown.excludes(1):
        slowdown = replace(slowdown, caveat="When they ran is not recorded, so drift is not in the interval.")
    before, after = medians = statistics.median(old.values), statistics.median(new.values)
    if slowdown.sides:
        before, after = slowdown.sides[::-1] if better == "lower" else slowdown.sides
    return Measure(name, unit, before, after, slowdown, better, medians)


def _compare_findings(
    before: Snapshot, after: Snapshot, old_place: Place, new_place: Place
) -> list[FindingChange]:
    """A finding has only gone if the other side looked for it."""
    old = {(finding.pattern, old_place(finding.label)): finding for finding in before.found}
    new = {(finding.pattern, new_place(finding.label)): finding for finding in after.found}
    return [
        *(
            FindingChange(finding, "no longer measured" if _blind(after, finding) else "went")
            for key, finding in old.items()
            if key not in new
        ),
        *(
            FindingChange(finding, "newly measured" if _blind(before, finding) else "came")
            for key, finding in new.items()
            if key not in old
        ),
        *(
            FindingChange(finding, what, old[key])
            for key, finding in new.items()
            if key in old and (what := _cost_change(old[key], finding, before, after))
        ),
    ]


def _cost_change(
    old: Finding, new: Finding, before: Snapshot, after: Snapshot
) -> Literal["shrank", "grew", ""]:
    """By seconds, since a share also grows when everything else gets faster."""
    if old.gain_at_most is None or new.gain_at_most is None:
        return ""
    totals = [_duration(before), _duration(after)]
    if not all(totals):
        return ""
    was, now = old.gain_at_most * totals[0], new.gain_at_most * totals[1]
    if max(was, now) < LEAST_COST_FACTOR * min(was, now) or abs(now - was) < LEAST_COST_SHARE * max(totals):
        return ""
    return "shrank" if now < was else "grew"


def _duration(variant: Snapshot) -> float:
    if variant.times:
        return statistics.median(variant.times)
    return variant.profiled_time or sum(each.time for each in variant.timings if each.kind != "region")


def _blind(variant: Snapshot, finding: Finding) -> bool:
    # The experiment's own faults are listed only when found, and any profile can show them.
    unlisted = "clear" if variant.timings else "not_measured"
    return variant.patterns.get(finding.pattern, unlisted) == "not_measured"
