"""Before and after: what changed for each pair of variants, and whether it is more than noise."""

import statistics
from dataclasses import dataclass, field
from typing import Literal

from perfsweep.analysis.drift import Sample, fair_ratio
from perfsweep.analysis.findings import Finding
from perfsweep.analysis.kernel_changes import (
    KernelChange,
    compare_kernels,
    kernel_total_ratio,
    kernels_of,
    match_labels,
)
from perfsweep.analysis.roofline import Point
from perfsweep.analysis.snapshot import Snapshot
from perfsweep.analysis.statistics import Estimate

Outcome = Literal[
    "faster", "slower", "no measurable difference", "no interval", "now fails", "now works", "not compared"
]
#: A finding that stays has shrunk or grown if its cost changed by this factor, and by this share of the run.
LEAST_COST_FACTOR = 2.0
LEAST_COST_SHARE = 0.05


@dataclass(frozen=True)
class Measure:
    """What two variants were compared by."""

    name: str
    unit: str
    before: float
    after: float
    #: Above 1 is slower, also for a figure that is better when higher.
    slowdown: Estimate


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

    def regresses(self, percent: float) -> bool:
        if self.outcome == "slower" and self.measure:
            return self.measure.slowdown.value > 1 + percent / 100
        return self.outcome == "now fails"

    def may_hide(self, percent: float) -> bool:
        """Whether it measured slower by this much, and only the allowance for drift acquits it."""
        slowdown = self.measure.slowdown if self.measure else Estimate(1)
        return slowdown.timed == "apart" and bool(slowdown.caveat) and slowdown.value > 1 + percent / 100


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
    labels = match_labels(before, after)
    earlier = {(labels.get(point.label, point.label), point.level): point for point in before.points}
    return Change(
        before,
        after,
        _measure(before, after, comparisons),
        compare_kernels(before, after, labels),
        _compare_findings(before, after, labels),
        [(earlier[key], point) for point in after.points if (key := (point.label, point.level)) in earlier],
    )


def _measure(before: Snapshot, after: Snapshot, comparisons: int) -> Measure | None:
    """The first that both sides have: the chosen figure, wall time, kernel time, a profiler's total."""
    if after.figure and (before.figure, before.better) == (after.figure, after.better):
        old, new = (Sample(side.figure_values, side.trials, by_figure=True) for side in (before, after))
        top, bottom = (new, old) if after.better == "lower" else (old, new)
        if slowdown := fair_ratio(top, bottom, comparisons):
            return Measure(
                after.figure,
                after.figure_unit,
                statistics.median(old.values),
                statistics.median(new.values),
                slowdown,
            )
    if slowdown := fair_ratio(
        Sample(after.times, after.trials), Sample(before.times, before.trials), comparisons
    ):
        return Measure(
            "wall time", "s", statistics.median(before.times), statistics.median(after.times), slowdown
        )
    if kernels_of(before) and kernels_of(after):
        old_total, new_total = (sum(kernel.time for kernel in kernels_of(side)) for side in (before, after))
        return Measure(
            "kernel time", "s", old_total, new_total, kernel_total_ratio(before, after, comparisons)
        )
    if before.profiled_time and after.profiled_time and not (before.times or after.times):
        slowdown = Estimate(after.profiled_time / before.profiled_time)
        return Measure("profiled time", "s", before.profiled_time, after.profiled_time, slowdown)
    return None


def _compare_findings(before: Snapshot, after: Snapshot, labels: dict[str, str]) -> list[FindingChange]:
    """A finding has only gone if the other side looked for it."""
    old = {(finding.pattern, labels.get(finding.label, finding.label)): finding for finding in before.found}
    new = {(finding.pattern, finding.label): finding for finding in after.found}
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
