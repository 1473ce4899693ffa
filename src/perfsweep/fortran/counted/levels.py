"""What the report says of one loop: its verdict, why, on which conditions, and with which clauses."""

import functools
from collections.abc import Iterator

from perfsweep.fortran.counted.run import CountedRun
from perfsweep.fortran.counted.survey import NEVER_RAN, Clauses, Level, Reason
from perfsweep.fortran.effects.effects import Condition, Obstacle
from perfsweep.fortran.effects.tree import Loop, Routine
from perfsweep.fortran.effects.verdicts import Judgement
from perfsweep.fortran.names.entities import Variable
from perfsweep.fortran.source.origins import Origins
from perfsweep.fortran.source.statements import Statement

_MOST_REASONS = 4


class Levels:
    def __init__(self, run: CountedRun, origins: Origins) -> None:
        self.run, self.origins = run, origins
        self.of = functools.cache(self._level)
        self._causes = functools.cache(self._find_causes)
        self._written = functools.cache(self._find_written)
        # The statement of a one-line `if` is apart from its test.
        self._ran = {
            piece.statement for each in run.trips.values() for piece, runs in each.runs.items() if runs
        }
        self._ran |= {routine.scope.node.statement for routine in run.trips}

    def _level(self, loop: Loop) -> Level:
        judgement = self.run.prover.judgement(loop)
        place, end = self.origins.of_statement(loop.statement), self.origins.of_statement(loop.end, last=True)
        last = max(end.line, place.line) if end.file == place.file else place.line
        name = "while" if loop.form == "while" else loop.name
        level = Level(name, place, last, judgement.verdict, form=loop.form, depth=len(loop.around()))
        causes = [cause for obstacle in judgement.obstacles for cause in self._with_runs(obstacle, loop)]
        level.reasons = self._reasons(causes)
        conditions = [each.condition or (None if ran else NEVER_RAN) for each, ran in causes]
        if None not in conditions:
            level.conditions = _distinct(conditions)
        level.clauses = clauses_of(loop, judgement)
        level.preparation = next(_preparations(loop), "")
        return level

    def _reasons(self, causes: list[tuple[Obstacle, bool]]) -> list[Reason]:
        """The first of each kind. Those that ran, have no condition and are certain come first."""
        kinds: dict[str, tuple[Obstacle, bool]] = {}
        for each, ran in sorted(causes, key=lambda c: (not c[1], bool(c[0].condition), c[0].verdict != "no")):
            kinds.setdefault(each.why, (each, ran))
        return [
            Reason(each.verdict, each.why, self.origins.of_statement(each.statement), ran)
            for each, ran in [*kinds.values()][:_MOST_REASONS]
        ]

    def _with_runs(self, obstacle: Obstacle, loop: Loop) -> list[tuple[Obstacle, bool]]:
        """With whether it ran."""
        if obstacle.variable:
            return [(obstacle, obstacle.variable in self._written(loop) or obstacle.variable is loop.index)]
        return self._causes(obstacle)

    def _find_causes(self, obstacle: Obstacle) -> list[tuple[Obstacle, bool]]:
        """The obstacles inside a routine stand for its call. Of each kind, one that ran is enough."""
        ran = obstacle.statement in self._ran
        if not (obstacle.causes and ran):
            return [(obstacle, ran)]
        causes = (cause for each in obstacle.causes for cause in self._causes(each))
        return [*{(each.why, ran): (each, ran) for each, ran in reversed([*causes])}.values()][::-1]

    def _find_written(self, owner: Loop | Routine) -> set[Variable]:
        """The variables that statements which ran may have changed."""
        written = set()
        for step in (each for piece in owner.body.pieces for each in piece.steps() if self.run.runs(each)):
            own = {
                root for root, accesses in step.effects.accesses.items() if any(a.is_write for a in accesses)
            }
            for site in step.sites if own else ():
                inner = self._written(site.routine) if self.run.times(step, site) else set()
                idle = site.routine.summary.accesses.keys() - inner - site.views.keys()
                if len(step.sites) == 1 and not step.uses:
                    own -= idle - {view.path[0] for view in site.views.values()}
            written |= own
        return written


def clauses_of(loop: Loop, judgement: Judgement) -> Clauses:
    def name(variable: Variable) -> str:
        return min(loop.routine.names.get(variable, {variable.name}))

    indices = {each.index for each in loop.walk() if isinstance(each, Loop)}
    return Clauses(
        [name(each) for each in judgement.private if each not in indices],
        [name(each) for each in judgement.last],
        {name(each): total.operator for each, total in judgement.reductions.items()},
        [name(each) for each, total in judgement.reductions.items() if total.is_part],
    )


def _preparations(loop: Loop) -> Iterator[str]:
    """What has to change before a directive can stand in front of a loop."""
    around = loop.around()
    if loop.form in ("array", "forall"):
        copy = ", reading from a copy of what it overwrites" if _overwrites(loop) else ""
        yield f"Write it as `do` loops{copy}"
    if loop.routine.scope.is_pure:
        yield f"Make `{loop.routine.scope.name}` a routine that is not pure"
    if loop.form == "concurrent" or any(each.form != "do" and each.index for each in around):
        yield "Write `do concurrent` as plain `do` loops"
    if _follows_others(loop.statement):
        yield "Give its `do` statement a line of its own"
    if loop.statement.label:
        yield "Move its label to a `continue` before it"


def _overwrites(loop: Loop) -> bool:
    uses = [use for step in loop.steps() for use in step.uses]
    written = {use.view.path: use.view.spans for use in uses if use.is_write}
    return any(written.get(use.view.path, use.view.spans) != use.view.spans for use in uses)


def _follows_others(statement: Statement) -> bool:
    return ";" in statement.line.text[: statement.column]


def _distinct(conditions: list[Condition | None]) -> list[Condition]:
    return [each for each in dict.fromkeys(conditions) if each]
