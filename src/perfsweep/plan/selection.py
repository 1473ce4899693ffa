"""A call that runs only some of the experiments."""

import dataclasses
from collections.abc import Collection

from msgspec.structs import replace

from perfsweep.store.plan import Plan
from perfsweep.store.progress import Progress


def narrowed(plan: Plan, experiments: Collection[str]) -> Plan:
    variants = [planned for planned in plan.variants if planned.variant.experiment in experiments]
    used = {task.build for planned in variants for task in planned.tasks}
    builds = {key: build for key, build in plan.builds.items() if key in used}
    return dataclasses.replace(plan, variants=variants, builds=builds)


def keep_other_results(now: Progress, last: Progress, experiments: Collection[str]) -> None:
    """Where another experiment has changed since it was timed, the plan keeps it as it was."""
    timed = {
        each.variant.id: each for each in last.plan.variants if each.tasks and last.is_done(each, each.timing)
    }
    for index, planned in enumerate(now.plan.variants):
        old = timed.get(planned.variant.id)
        if (
            old
            and planned.variant.experiment not in experiments
            and not (planned.tasks and now.is_done(planned, planned.timing))
        ):
            now.plan.variants[index] = replace(old, outdated=True)
            now.plan.builds |= {task.build: last.plan.builds[task.build] for task in old.tasks}
            now.plan.ceilings |= {key: last.plan.ceilings[key] for key in old.ceilings}
