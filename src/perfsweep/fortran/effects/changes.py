"""All that some statements may change. It is known before they are walked, as the start of a loop needs."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from perfsweep.fortran.effects.calls import actuals_of, passed_path
from perfsweep.fortran.effects.effects import Reach
from perfsweep.fortran.effects.steps import Routines, is_reallocated
from perfsweep.fortran.names.code import (
    Action,
    Assignment,
    Association,
    Call,
    Choice,
    Do,
    Evaluation,
    Expression,
    Opaque,
    Reference,
    Region,
    Repetition,
    Transfer,
    operands_of,
    walk_expression,
)
from perfsweep.fortran.names.entities import Path, Unknown, root_of
from perfsweep.fortran.names.scopes import Scope


class Changed(NamedTuple):
    paths: set[Path]
    unseen: Reach


class Changes:
    def __init__(self, routine: Scope, routines: Routines) -> None:
        self.routine, self.routines = routine, routines
        self._loops: dict[Do, Changed] = {}

    def by_loop(self, loop: Do) -> Changed:
        if loop not in self._loops:
            self._loops[loop] = _together([self.by_actions(loop.body), *self._by_expressions([loop.test])])
        return self._loops[loop]

    def by_actions(self, actions: Iterable[Action]) -> Changed:
        return _together(each for action in actions for each in self._by_action(action))

    def _by_action(self, action: Action) -> Iterator[Changed]:
        match action:
            case Assignment(_, target, value):
                yield Changed({_descriptor(target) if is_reallocated(action) else target.path}, Reach.NOTHING)
                yield from self._by_expressions([target, value])
            case Evaluation(_, value):
                yield from self._by_expressions([value])
            case Association(_, objects, _, reads, writes):
                yield Changed({*map(_descriptor, objects), *_handed_over(writes)}, Reach.NOTHING)
                yield from self._by_expressions([*objects, *reads, *writes])
            case Transfer(_, _, reads, writes):
                yield Changed({*_handed_over(writes)}, Reach.NOTHING)
                yield from self._by_expressions([*reads, *writes])
            case Choice(_, branches, _, selector):
                yield from self._by_expressions([selector, *(branch.test for branch in branches)])
                yield from (self.by_actions(branch.body) for branch in branches)
            case Do(_, _, _, index, bounds):
                yield Changed({index.path} if index else set(), Reach.NOTHING)
                yield from (*self._by_expressions(bounds), self.by_loop(action))
            case Region(_, associations, _, body):
                yield from (*self._by_expressions(value for _, value in associations), self.by_actions(body))

    def _by_expressions(self, expressions: Iterable[Expression | None]) -> Iterator[Changed]:
        for part in (part for each in expressions if each for part in walk_expression(each)):
            if isinstance(part, Opaque):
                reach = Reach.EVERYTHING if part.is_boundless else Reach.OUTSIDE
                yield Changed({*_handed_over(part.operands)}, reach)
            elif isinstance(part, Call):
                yield from self._by_call(part)

    def _by_call(self, call: Call) -> Iterator[Changed]:
        for target in call.targets:
            if isinstance(callee := self.routines(target.routine), Unknown):
                reach = Reach.EVERYTHING if target.routine.host is self.routine else Reach.OUTSIDE
                yield Changed({*_handed_over(operands_of(call))}, reach)
                continue
            actuals, paths = actuals_of(target), set()
            for path in callee.writes:
                if root_of(path) not in actuals:
                    paths.add(path)
                elif isinstance(actual := actuals[root_of(path)], Reference):
                    paths.add(passed_path(path, actual.path))
            yield Changed(paths, callee.unseen_by(self.routine))


def _together(parts: Iterable[Changed]) -> Changed:
    paths, unseen = set[Path](), Reach.NOTHING
    for each in parts:
        paths |= each.paths
        unseen = max(unseen, each.unseen)
    return Changed(paths, unseen)


def _descriptor(reference: Reference) -> Path:
    return (*reference.path[:-1], reference.path[-1].descriptor)


def _handed_over(expressions: Iterable[Expression]) -> Iterator[Path]:
    """Not the subscripts of a variable that is handed over."""
    for each in expressions:
        if isinstance(each, Reference):
            is_whole = each.path[-1].is_deferred and not each.parts[-1].subscripts
            yield _descriptor(each) if is_whole else each.path
        elif isinstance(each, Repetition):
            yield from _handed_over(each.items)
