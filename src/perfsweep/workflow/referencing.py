"""Before a plan is measured, gets the references that its own, unproven code must not give."""

from perfsweep.config.variant import Variant
from perfsweep.plan.baselines import answer_groups
from perfsweep.plan.last_right import RightBuilds
from perfsweep.plan.planner import Planner
from perfsweep.store.plan import Plan, VariantPlan
from perfsweep.store.progress import Progress
from perfsweep.store.references import References


def inherit_references(planner: Planner, plan: Plan) -> None:
    """After an experiment was renamed."""
    references = References(planner.copies.store)
    for plans, _ in _comparing_groups(plan):
        references.inherit(plans[0], planner.experiments)


def earlier_code_to_run(progress: Progress, chosen: Plan) -> list[Variant]:
    """The last right code on each problem that has no reference, unless the present code is still that."""
    references, right_builds = References(progress.store), RightBuilds(progress)
    wanted, variants = {planned.variant.id for planned in chosen.variants}, []
    for plans, follows in _comparing_groups(progress.plan):
        first = plans[0]
        if first.variant.id not in wanted or not progress.built(first.timing.build):
            continue
        if follows and not any(each.record.accepted for each in references.own(plans)):
            continue
        if references.serving(plans) and references.has_rounding(first):
            continue
        right = right_builds.own(first) if references.were_purged(plans) else right_builds.last(first)
        if right and not right_builds.is_present(right, first):
            variants.append(right_builds.as_variant(right, first))
    return [variant for variant in variants if variant]


def _comparing_groups(plan: Plan) -> list[tuple[list[VariantPlan], bool]]:
    """The variants of each, and whether it follows another."""
    plans = {planned.variant.id: planned for planned in plan.variants}
    if not any(planned.variant.answer.is_compared for planned in plan.variants):
        return []
    return [
        ([plans[variant.id] for variant in group.variants], bool(group.follows))
        for group in answer_groups([planned.variant for planned in plan.variants])
        if group.variants[0].answer.is_compared and group.variants[0].role.vouches_for_code
    ]
