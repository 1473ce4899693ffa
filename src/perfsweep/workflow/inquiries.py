"""`perfsweep bisect` and `perfsweep culprit`, as a call of Snakemake that leaves the report alone."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from perfsweep.analysis import quantities
from perfsweep.analysis.analysis import Analysis
from perfsweep.analysis.comparison import compare_pairs
from perfsweep.config.study import Study
from perfsweep.config.variant import Variant
from perfsweep.errors import ConfigError, suggest
from perfsweep.git import full_hash
from perfsweep.plan.baselines import answer_groups
from perfsweep.plan.planner import Planner
from perfsweep.report import wording
from perfsweep.report.comparison import kernel_lines
from perfsweep.search.bisect import Bisection
from perfsweep.search.commits import is_ancestor
from perfsweep.search.culprit import Hunt
from perfsweep.search.inquiry import Outcome, Say
from perfsweep.store.files import load, save
from perfsweep.workflow.plan_stages import Stage
from perfsweep.workflow.searching import Driver
from perfsweep.workflow.stages import planned_study

MOST_ROUTINES = 8


@dataclass
class Inquiry:
    """The command writes it to a file, and reads it back with the answer."""

    kind: Literal["bisect", "culprit"]
    #: An experiment, or a variant.
    name: str
    good: str = ""
    bad: str = ""
    is_found: bool = False
    lines: list[str] = field(default_factory=list)


def inquiry_stages(study: Study, slurm: bool, path: Path, show: Say) -> Iterator[Stage]:
    inquiry = load(path, Inquiry)
    planner = yield from planned_study(study, slurm, dry=False)

    def say(line: str) -> None:
        show(wording.one_line(line))

    if inquiry.kind == "bisect":
        outcome = yield from Driver(planner, [], _nothing).follow(bisection(planner, inquiry, say).search())
    else:
        hunt = hunt_for(planner, inquiry, say)
        plans = [
            each
            for each in planner.plan.variants
            if each.variant.role.is_ranked or each.variant is hunt.variant
        ]
        driver = Driver(planner, plans, _nothing)
        runs = yield from driver.measure([], [hunt.variant.experiment])
        outcome = yield from driver.follow(hunt.search(runs))
    *lines, last = outcome.lines
    inquiry.is_found = outcome.is_found
    inquiry.lines = [wording.one_line(line) for line in (*lines, *_routines(outcome, study), last)]
    save(path, inquiry)
    yield Stage("end", [], is_last=True)


def bisection(planner: Planner, inquiry: Inquiry, say: Say) -> Bisection:
    variants = _named([each.variant for each in planner.own.variants], inquiry.name)
    experiment = planner.experiments[variants[0].experiment]
    variants = [each for each in variants if each.revision == variants[0].revision]
    recipe = variants[0].recipe
    experiment.revisions.check(recipe)
    folder = planner.study.folder / recipe.source
    good, bad = (full_hash(folder, name) for name in (inquiry.good, inquiry.bad))
    if good == bad or not is_ancestor(folder, good, bad):
        cause = f"'{inquiry.good}' does not come before '{inquiry.bad}' in the history"
        raise ConfigError(
            cause, file=folder, remedy="Give the older commit first, or their `git merge-base`."
        )
    if recipe.command and not recipe.incremental:
        say(
            "Each commit gets a whole build. `incremental: true` in the application builds only what changed."
        )
    return Bisection(experiment, variants, good, bad, say)


def hunt_for(planner: Planner, inquiry: Inquiry, say: Say) -> Hunt:
    variants = [each.variant for each in planner.plan.variants]
    variant, *others = _named(variants, inquiry.name)
    if others:
        examples = ", ".join(f"'{each.id}'" for each in (variant, *others[:3]))
        raise ConfigError(f"'{inquiry.name}' names several variants", remedy=f"Name one, such as {examples}.")
    if not (
        variant.answer.tolerances
        or variant.answer.commands
        or variant.answer.checks
        or variant.answer.figures
    ):
        raise ConfigError(
            f"nothing checks the answer of {variant.id}", remedy="Add `agree` to a figure, or `fields`."
        )
    group = next(each for each in answer_groups(variants) if any(v is variant for v in each.variants))
    while group.follows:
        group = group.follows
    return Hunt(variant, group.variants[0], say)


def _named(variants: list[Variant], name: str) -> list[Variant]:
    exact = [each for each in variants if each.id == name]
    named = exact or [each for each in variants if f"{each.id}/".startswith(f"{name.rstrip('/')}/")]
    if not named:
        known = {each.id if "/" in name else each.experiment for each in variants}
        raise ConfigError(f"the study has no experiment or variant '{name}'", remedy=suggest(name, known))
    if all(each.skipped for each in named):
        raise ConfigError(f"{named[0].id} cannot run here", remedy=named[0].skipped)
    return [each for each in named if not each.skipped]


def _routines(outcome: Outcome, study: Study) -> list[str]:
    if not outcome.pair:
        return []
    before, after = Analysis([*outcome.pair], study.knowledge).snapshots.values()
    if not (before.timings and after.timings):
        return ["No profiler timed its routines or kernels. perf, nsys and rocprof do."]
    changes = compare_pairs([(before, after)])
    lines = kernel_lines(changes)[:MOST_ROUTINES]
    if not lines and (grown := [each for each in changes[0].kernels if each.seconds > 0]):
        most = f"{grown[0].timing.label}, by {quantities.quantity(grown[0].seconds, 's')}"
        return [f"No routine changed by more than one profile's noise. The one that grew most is {most}."]
    if not lines:
        return ["Routines and kernels that changed: none"]
    return ["Routines and kernels that changed:", *(f"  {line}" for line in lines)]


def _nothing() -> None:
    """An inquiry keeps no plan."""
