"""A call that runs only some of the experiments."""

import dataclasses
from collections.abc import Collection

from msgspec.structs import replace

from perfsweep.store.plan import Plan, VariantPlan
from perfsweep.store.progress import Progress


def narrowed(plan: Plan, experiments: Collection[str]) -> Plan:
    return part_of(plan, [planned for planned in plan.variants if planned.variant.experiment in experiments])


def part_of(plan: Plan, variants: list[VariantPlan]) -> Plan:
    used = {task.build for planned in variants for task in planned.tasks}
    builds = {key: build for key, build in plan.builds.items() if key in used}
    return dataclasses.replace(plan, variants=variants, builds=builds)


def keep_other_results(now: Progress, last: Progress, experiments: Collection[str]) -> None:
    """Where another experiment has changed since it was timed, the plan keeps it as it was."""
    timed = {each.variant.id: each for each in last.plan.variants if each.tasks and last.is_timing_over(each)}
    for index, planned in enumerate(now.plan.variants):
        old = timed.get(planned.variant.id)
        if (
            old
            and planned.variant.experiment not in experiments
            and not (planned.tasks and now.is_timing_over(planned))
        ):
            now.plan.variants[index] = _kept(old, now.plan, last.plan)
    present = {planned.variant.id: planned for planned in now.plan.variants}
    for name, old in timed.items():
        # What a search proposed stays with the variant that it started from.
        if (
            name not in present
            and old.variant.relations.origin in present
            and present[old.variant.relations.origin].outdated
        ):
            now.plan.variants.append(present.setdefault(name, _kept(old, now.plan, last.plan)))


def _kept(old: VariantPlan, now: Plan, last: Plan) -> VariantPlan:
    now.builds |= {task.build: last.builds[task.build] for task in old.tasks}
    now.ceilings |= {key: last.ceilings[key] for key in old.ceilings}
    return replace(old, outdated=True)
