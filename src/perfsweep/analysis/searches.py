"""What the searches found: the gain from tuning, the settings that mattered, and what each remedy did."""

import math
import statistics
from collections import defaultdict
from dataclasses import dataclass, replace

from perfsweep.analysis.findings import Finding
from perfsweep.analysis.scaling import speedup
from perfsweep.analysis.statistics import Estimate
from perfsweep.collect.run import Run
from perfsweep.config.roles import Role
from perfsweep.config.variant import LOOKS

#: A remedy is looked at after each of these counts of repeats, until its verdict is settled.
REMEDY_LOOKS = LOOKS[:3]


@dataclass(frozen=True)
class Tuning:
    default: Run
    #: None if no other combination came near the default.
    winner: Run | None
    #: In the order in which they were first timed, with the default and the winner.
    tried: list[Run]
    #: From timings that took no part in the search.
    gain: Estimate | None

    @property
    def best(self) -> Run:
        """The default stays unless the winner is measurably faster, or the default has no right answer."""
        gains = self.default.status != "ok" or is_gain(self.gain)
        return self.winner if self.winner and self.winner.status == "ok" and gains else self.default


@dataclass(frozen=True)
class Tried:
    origin: Run
    run: Run
    gain: Estimate | None

    @property
    def saved(self) -> float | None:
        """As a share of the run."""
        return 1 - 1 / self.gain.value if self.gain else None


def is_gain(gain: Estimate | None) -> bool:
    return bool(gain and gain.value > 1 and gain.excludes(1))


def costs_of(run: Run) -> list[float]:
    """Of each repeat, such that lower is better. Empty unless its answer is right."""
    values, repeats = run.ranking.values, run.timed.trials.repeats
    if run.status != "ok" or min(values, default=0) <= 0:
        return []
    if run.ranking.better == "higher":
        return [1 / value for value in values]
    if run.timed.trials.is_serial and not run.rank_by and all(each.seconds > each.delay for each in repeats):
        values = [each.seconds - each.delay for each in repeats]
    return [value / (run.workers if run.variant.scoring.scaling == "weak" else 1) for value in values]


def find_tunings(runs: list[Run]) -> list[Tuning]:
    proposed = defaultdict(list)
    for run in runs:
        if run.variant.role is not Role.REMEDY:
            proposed[run.variant.relations.origin, run.variant.revision].append(run)
    tunings = []
    for default in (run for run in runs if run.variant.search.space and run.status != "skipped"):
        own = proposed[default.id, default.variant.revision]
        winner = next((run for run in own if run.variant.role.is_ranked), None)
        tunings.append(Tuning(default, winner, [default, *own], speedup(winner, default) if winner else None))
    return tunings


def find_tried(runs: list[Run]) -> list[Tried]:
    by_id, remedied = {run.id: run for run in runs}, defaultdict(list)
    for run in runs:
        if run.variant.role is Role.REMEDY and run.variant.relations.origin in by_id:
            remedied[run.variant.relations.origin].append(run)
    return [
        Tried(by_id[name], run, speedup(run, by_id[name], len(REMEDY_LOOKS)))
        for name, own in remedied.items()
        for run in own
    ]


def tried_for(finding: Finding, tried: list[Tried]) -> list[Tried]:
    """Those that were made for its pattern alone or with its other remedies. The best comes first."""
    own = (
        each
        for each in tried
        if each.origin.id == finding.run
        and all(finding.pattern in r.patterns for r in each.run.variant.search.remedies)
    )
    finished = (each for each in own if each.run.status != "pending" and finding.status == "found")
    return sorted(finished, key=lambda each: (is_gain(each.gain), each.saved or 0), reverse=True)


def with_measured_gain(finding: Finding, tried: list[Tried]) -> Finding:
    best = next((each for each in tried_for(finding, tried) if each.saved is not None), None)
    if not best:
        return finding
    bound = finding.gain_at_most
    if bound is not None and is_gain(best.gain):
        # A flag can also speed up code that the finding is not about.
        bound = max(bound, best.saved or 0)
    return replace(finding, measured_gain=best.saved, gain_at_most=bound)


def is_refuted(finding: Finding, tried: list[Tried]) -> bool:
    """Whether its whole advice was tried, and did nothing."""
    own = tried_for(finding, tried)
    settling = (
        each for each in own if any(finding.pattern in r.settles for r in each.run.variant.search.remedies)
    )
    return any(each.gain for each in settling) and not any(is_gain(each.gain) for each in own)


def effects(tuning: Tuning) -> dict[str, tuple[float, str, str]]:
    """By axis, the factor between its worst and best value, and those two. The largest comes first.

    Each axis is fitted with the others' effects taken out, and values that few trials had are drawn to zero.
    """
    timed = [
        (run.variant.choice, math.log(statistics.median(c))) for run in tuning.tried if (c := costs_of(run))
    ]
    axes = tuning.default.variant.search.space.axes if tuning.default.variant.search.space and timed else {}
    fitted: dict[str, dict[str, float]] = {name: {} for name in axes}
    for _ in range(20):
        for name in axes:
            others = [other for other in axes if other != name]
            rests = defaultdict(list)
            for choice, cost in timed:
                rests[choice[name]].append(cost - sum(fitted[o].get(choice[o], 0) for o in others))
            centre = statistics.fmean(rest for each in rests.values() for rest in each)
            prior = 0.3 if others else 0.0
            fitted[name] = {v: (sum(r) - centre * len(r)) / (len(r) + prior) for v, r in rests.items()}
    found = {}
    for name, values in fitted.items():
        ordered = sorted(values, key=values.__getitem__)
        best, worst = ordered[0], ordered[-1]
        if best != worst:
            found[name] = math.exp(values[worst] - values[best]), worst, best
    return dict(sorted(found.items(), key=lambda pair: -pair[1][0]))
