"""The build and the run that count a program's loops, for a forecast."""

import dataclasses
import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from perfsweep.config.variant import Variant
from perfsweep.execute.counting import run_counted
from perfsweep.execute.runner import Runner
from perfsweep.jobs.task_kind import SeparateRuns
from perfsweep.plan.baselines import BASELINE_SETUP
from perfsweep.store.plan import Job, Task, VariantPlan
from perfsweep.store.progress import Progress

if TYPE_CHECKING:
    from perfsweep.collect.readings import Readings
    from perfsweep.collect.run import Run
    from perfsweep.plan.planner import Planner
    from perfsweep.readers.records import Reading


COUNTING_FLAGS = [
    "--coverage",
    # A makefile may compile a file again after linking it, and the seed keeps its notes valid.
    "-frandom-seed=0",
    # These passes would come before the counters and blur them.
    *("-fno-early-inlining", "-fno-thread-jumps", "-fno-lto"),
    # Directives would move the loops.
    *("-fno-openmp", "-fno-openacc", "-lgomp"),
]
_PORTABLE = re.compile(r"(?<!\S)-[DUI]\s*\S+")
_DOUBLE = re.compile(r"(?<!\S)(-r8|-Mr8|-s ?real64|-real-size 64|-fdefault-real-8)(?!\S)")


class Count(SeparateRuns):
    order = 30
    needs_timing = False

    def tasks_for(self, planned: VariantPlan, planner: "Planner") -> list[Task]:
        variant = planned.variant
        if not (variant.forecast and _is_counted(variant, planner.listed.get(variant.relations.case, []))):
            return []
        title = f"{variant.application} to count its loops"
        return [Task("count", "gcov", "gcov", planner.add_build(counting_variant(variant), title=title))]

    def title(self, planned: VariantPlan, task: Task) -> str:
        return f"Count the loops of {planned.variant.id}"

    def measure(self, job: Job, runner: Runner) -> None:
        assert job.build
        variables = job.build.variables
        run_counted(runner, runner.folder, variables.get("OMPI_FC", variables["FC"]))

    def collect(self, run: "Run", planned: VariantPlan, task: Task, readings: "Readings") -> "list[Reading]":
        readings.add_outcome(run, planned, task)
        return []

    def analyse(
        self, run: "Run", planned: VariantPlan, task: Task, progress: Progress, write: Callable[[], object]
    ) -> None:
        from perfsweep.collect.counted import add_survey

        add_survey(run, planned, task, progress, write)


def _is_counted(variant: Variant, case: Iterable[Variant]) -> bool:
    """One CPU variant of each case is: the one with fewest workers."""
    usable = [each for each in case if not (each.gpu or each.skipped or each.relations.origin)]
    usable.sort(key=lambda each: (each.threads * each.ranks, each.setup != BASELINE_SETUP))
    return any(each is variant for each in usable[:1])


def counting_variant(variant: Variant) -> Variant:
    """Built by gfortran, which takes only the macros and the size of reals from another compiler's flags."""
    recipe = dataclasses.replace(variant.recipe, added_flags=COUNTING_FLAGS)
    if variant.compiler != "gfortran":
        flags = _PORTABLE.findall(recipe.flags)
        if _DOUBLE.search(recipe.flags):
            flags.append("-fdefault-real-8 -fdefault-double-8")
        recipe.flags, recipe.preset = " ".join([*flags, "-ffree-line-length-none"]), ""
    return replace(variant, recipe=recipe, compiler="gfortran")


KIND = Count()
