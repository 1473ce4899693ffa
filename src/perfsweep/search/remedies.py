"""Runs the advice that needs no edit, each remedy alone and then the winners together."""

import copy
from collections.abc import Iterator

from perfsweep.analysis.analysis import Analysis
from perfsweep.analysis.remedies import remedies_to_try
from perfsweep.analysis.scaling import speedup
from perfsweep.analysis.searches import REMEDY_LOOKS, is_gain
from perfsweep.analysis.statistics import Estimate
from perfsweep.config.roles import Role
from perfsweep.config.variant import Remedy, Variant
from perfsweep.knowledge.library import Knowledge
from perfsweep.search.steps import Runs, Search, candidate

#: A remedy that cannot gain this factor needs no more repeats.
WORTHWHILE = 1.05


def remedy_searches(variants: list[Variant], runs: Runs, knowledge: Knowledge) -> Iterator[Search[None]]:
    """For the best run of each setup in each case."""
    wanting = {
        variant.id: variant for variant in variants if variant.search.try_remedies and variant.role.is_ranked
    }
    if not wanting:
        return
    analysis = Analysis([run for run in runs.values() if run.variant.role.is_ranked], knowledge)
    for case in analysis.cases:
        for run in {score.run.variant.setup: score.run for score in reversed(case.ranked)}.values():
            if run.id in wanting and (
                found := remedies_to_try(run, analysis.findings_by_run[run.id], knowledge)
            ):
                yield _try(wanting[run.id], found)


def _try(origin: Variant, remedies: list[Remedy]) -> Search[None]:
    gains = yield from _settle(origin, [[remedy] for remedy in remedies])
    winners: list[Remedy] = []
    for remedy, gain in sorted(zip(remedies, gains, strict=True), key=lambda p: -p[1].value if p[1] else 0):
        if is_gain(gain) and _settings(remedy).isdisjoint(name for w in winners for name in _settings(w)):
            winners.append(remedy)
    if len(winners) > 1:
        yield from _settle(origin, [[remedy for remedy in remedies if remedy in winners]])


def _settings(remedy: Remedy) -> set[str]:
    """Two remedies that set the same one are alternatives."""
    return {*remedy.env, *(flag.partition("=")[0] for flag in remedy.flags.split())}


def _settle(origin: Variant, sets: list[list[Remedy]]) -> Search[list[Estimate | None]]:
    gains: list[Estimate | None] = [None] * len(sets)
    unsettled = list(range(len(sets)))
    for repeats in REMEDY_LOOKS:
        variants = {index: _remedied(origin, sets[index], repeats) for index in unsettled}
        if variants:
            runs = yield [*variants.values()]
        for index, variant in variants.items():
            gain = gains[index] = speedup(runs[variant.id], runs[origin.id], len(REMEDY_LOOKS))
            if not gain or gain.timed == "apart" or gain.excludes(1) or (gain.high or 0) < WORTHWHILE:
                unsettled.remove(index)
    return gains


def _remedied(origin: Variant, remedies: list[Remedy], repeats: int) -> Variant:
    variant = candidate(copy.deepcopy(origin), Role.REMEDY, repeats)
    suffix = "/remedy=" + "+".join(remedy.name for remedy in remedies)
    variant.id, variant.relations.series = origin.id + suffix, origin.relations.series + suffix
    variant.relations.origin, variant.search.remedies = origin.id, remedies
    variant.recipe.flags = " ".join(filter(None, [origin.recipe.flags, *(each.flags for each in remedies)]))
    variant.invocation.env |= {name: value for remedy in remedies for name, value in remedy.env.items()}
    return variant
