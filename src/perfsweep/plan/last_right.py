"""The code that last gave a right answer. A new problem takes its reference from that, not from an edit."""

import copy
import dataclasses
import functools
import os
from dataclasses import dataclass

from perfsweep.config.placeholders import fill
from perfsweep.config.roles import Role
from perfsweep.config.variant import Profiling, Schedule, Variant
from perfsweep.store.files import count_files, load, save
from perfsweep.store.layout import RIGHT_BUILD
from perfsweep.store.plan import VariantPlan
from perfsweep.store.progress import Progress
from perfsweep.store.references import References

_AS_LAST_RIGHT = " as last found right"


@dataclass(frozen=True)
class Code:
    """What a binary is built from, apart from the parameters of its problem."""

    #: The key of the sources' copy.
    copy: str
    command: str
    flags: str
    preset: str
    compiler: str


@dataclass(frozen=True)
class RightBuild:
    code: Code
    #: Hashes the binary.
    identity: str
    #: In the copy, to notice a purge.
    files: int
    #: Its path in the copy.
    program: str
    experiment: str
    application: str
    parameters: dict[str, str]
    #: As in the recipe.
    source: str
    binary: str
    #: When it was found right.
    started: str = dataclasses.field(default="", compare=False)


class RightBuilds:
    """One is noted beside the references of each experiment and problem."""

    def __init__(self, progress: Progress) -> None:
        self.progress, self.store = progress, progress.store
        self.references = References(self.store)
        self.experiments = {planned.variant.experiment for planned in progress.plan.variants}

    def own(self, planned: VariantPlan) -> RightBuild | None:
        paths = (folder / RIGHT_BUILD for folder in self.references.folders([planned]))
        return next((load(path, RightBuild) for path in paths if path.exists()), None)

    def last(self, planned: VariantPlan) -> RightBuild | None:
        """For this problem; or else in this experiment; or else in any that ran the same application."""
        related = (each for each in self._all if _is_same_application(each, planned.variant))
        return self.own(planned) or max(
            related, key=lambda each: (self._is_own(each, planned), each.started), default=None
        )

    def is_present(self, right: RightBuild, planned: VariantPlan) -> bool:
        """Whether the variant, which has been built, is still that code."""
        present = self._of(planned)
        return present.identity == right.identity or present.code == self._code_for(right, planned)

    def note(self, planned: VariantPlan, moment: str) -> None:
        present = dataclasses.replace(self._of(planned), started=moment)
        earlier = (each for each in self._all if each.experiment == present.experiment)
        latest = max(earlier, key=lambda each: each.started, default=None)
        if self.own(planned) != present or not latest or latest.code != present.code:
            for folder in self.references.folders([planned]):
                save(folder / RIGHT_BUILD, present)
            self._all.append(present)

    def as_variant(self, right: RightBuild, planned: VariantPlan) -> Variant | None:
        """That code on the variant's problem, run once. None if its sources are no longer stored."""
        folder, code = self.store.copy(right.code.copy), self._code_for(right, planned)
        if not folder.exists() or count_files(folder) < right.files:
            return None
        variant = copy.deepcopy(planned.variant)
        variant.id += _AS_LAST_RIGHT
        variant.role, variant.compiler = Role.REFERENCE, code.compiler
        variant.revision, variant.forecast = "", []
        variant.relations.case += _AS_LAST_RIGHT
        variant.relations.before, variant.relations.origin, variant.search.space = "", "", None
        variant.schedule = Schedule(1, warmup=int(variant.gpu), controls=False, timing_label="reference")
        variant.profiling = Profiling(profilers=[], ceilings=False)
        variant.scoring.rank_by, variant.scoring.ranked_routine = "", ""
        variant.recipe = dataclasses.replace(
            variant.recipe,
            source=os.path.relpath(folder, self.store.study),
            # What the copy holds has been chosen already.
            exclude=["!*"],
            binary=right.program,
            command=code.command,
            flags=fill(code.flags, right.parameters | variant.placeholders),
            preset=code.preset,
            commit="",
            incremental=False,
        )
        return variant

    @functools.cached_property
    def _all(self) -> list[RightBuild]:
        return [load(path, RightBuild) for path in self.store.right_builds()]

    def _of(self, planned: VariantPlan) -> RightBuild:
        variant, recipe = planned.variant, planned.variant.recipe
        build = self.progress.plan.builds[planned.timing.build]
        built = self.progress.built(planned.timing.build)
        assert built
        flags = recipe.written_flags or recipe.flags
        return RightBuild(
            Code(build.source, recipe.command, flags, recipe.preset, variant.compiler),
            built.record.identity,
            build.files,
            build.binary,
            variant.experiment,
            variant.application,
            variant.parameters,
            recipe.source,
            recipe.binary,
        )

    def _is_own(self, right: RightBuild, planned: VariantPlan) -> bool:
        """An experiment that is no longer named may be this one under its earlier name."""
        return right.experiment == planned.variant.experiment or right.experiment not in self.experiments

    def _code_for(self, right: RightBuild, planned: VariantPlan) -> Code:
        """Another experiment lends only its sources, since its flags may be what the two differ in."""
        if self._is_own(right, planned):
            return right.code
        return dataclasses.replace(self._of(planned).code, copy=right.code.copy)


def _is_same_application(right: RightBuild, variant: Variant) -> bool:
    """Its name or its folder may have changed. A parameter may also choose between programs."""
    recipe = variant.recipe
    if (right.source, right.binary) == (recipe.source, recipe.binary):
        return True
    if right.parameters != variant.parameters and recipe.is_chosen_by_parameter:
        return False
    is_renamed = right.binary == recipe.binary and right.experiment == variant.experiment
    return right.application == variant.application or is_renamed
