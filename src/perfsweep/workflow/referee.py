"""Tells a timing job which controls it needs, and when `repeats: auto` can stop."""

import statistics
from typing import TYPE_CHECKING

from perfsweep.execute.rounds import Member
from perfsweep.store.progress import counted_repeats

if TYPE_CHECKING:
    from perfsweep.analysis.drift import Sample

#: An interval within this factor of no change settles that there is no difference worth having.
NEGLIGIBLE = 1.03


class Referee:
    def controls(self, timed: list[Member], members: list[Member]) -> list[Member]:
        stored = {m for m in members if m.variant.schedule.controls and not (m.lacks_repeats or m.failed)} - {
            *timed
        }
        timed = [member for member in timed if member.variant.schedule.controls and not member.failed]
        if not (timed and stored):
            return []
        samples = _samples(members)
        pairs = ((one, rival) for one in timed for rival in _rivals(one, samples) if rival in stored)
        return list(dict.fromkeys(rival for one, rival in pairs if _needs_control(one, rival, samples)))

    def is_settled(self, member: Member, members: list[Member]) -> bool:
        samples = _samples(members)
        return all(is_decided(member, rival, samples) for rival in _rivals(member, samples))


def sample_of(member: Member) -> "Sample":
    # Most jobs need no statistics, and their start is most of a short job's cost.
    from perfsweep.analysis.drift import Sample
    from perfsweep.collect.trials import read_trials

    repeats = list(counted_repeats(member.executions, member.variant).values())
    assert member.job.planned
    trials = read_trials(member.job.planned, member.store, repeats, list(member.controls.values()))
    sample = Sample([], trials, bool(member.variant.scoring.rank_by))
    return Sample(list(map(sample.value, trials.repeats)), trials, sample.by_figure)


def is_decided(one: Member, rival: Member, samples: "dict[Member, Sample]") -> bool:
    from perfsweep.analysis.drift import fair_ratio

    estimate = fair_ratio(samples[one], samples[rival], max(one.job.comparisons, rival.job.comparisons))
    # More repeats do nothing against drift.
    if not estimate or estimate.low is None or estimate.high is None or estimate.timed == "apart":
        return True
    return estimate.excludes(1) or (estimate.low > 1 / NEGLIGIBLE and estimate.high < NEGLIGIBLE)


def _samples(members: list[Member]) -> "dict[Member, Sample]":
    samples = {member: sample_of(member) for member in members if not member.failed}
    return {member: sample for member, sample in samples.items() if min(sample.values, default=0) > 0}


def _rivals(member: Member, samples: "dict[Member, Sample]") -> list[Member]:
    """Those that it is compared with. The winner of a case is also compared with the runner-up."""
    if member not in samples:
        return []
    variant = member.variant
    ranked = [
        other
        for other in samples
        if other.variant.relations.case == variant.relations.case and other.variant.role.is_ranked
    ]
    higher = (
        bool(variant.scoring.rank_by) and variant.answer.figures[variant.scoring.rank_by].better == "higher"
    )
    ranked.sort(key=lambda other: statistics.median(samples[other].values), reverse=higher)
    leaders = ranked[:2] if member in ranked[:2] else []
    others = (other for other in samples if other.job.id in member.job.rivals or other in leaders)
    return [
        other
        for other in others
        if other is not member and other.variant.scoring.rank_by == variant.scoring.rank_by
    ]


def _needs_control(one: Member, rival: Member, samples: "dict[Member, Sample]") -> bool:
    from perfsweep.analysis.drift import is_in_doubt, shared_rounds

    ours, theirs = samples[one], samples[rival]
    shared = len(shared_rounds(ours, theirs))
    wanted = min(one.variant.schedule.repeats, rival.variant.schedule.repeats)
    if one.variant.role.is_timed_beside_its_origin:
        return True
    if wanted < 2 or (shared >= wanted and not one.variant.schedule.auto_repeats):
        return False
    factor = statistics.median(ours.values) / statistics.median(theirs.values)
    return bool(shared) or is_in_doubt(factor, ours.trials, theirs.trials)
