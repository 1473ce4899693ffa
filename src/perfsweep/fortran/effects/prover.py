"""The way into the analysis: a routine's tree of effects, a loop's verdict, and all that a piece reaches."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple

from perfsweep.fortran.effects.judge import judge
from perfsweep.fortran.effects.tree import Loop, Piece, Routine
from perfsweep.fortran.effects.verdicts import Judgement
from perfsweep.fortran.effects.walker import Walker
from perfsweep.fortran.names.entities import Unknown, Variable
from perfsweep.fortran.names.scopes import Scope

#: A sum of a few hundred terms is a tree as deep as that, and so is a chain of calls or of modules.
_DEEPEST = 50_000
#: Each routine whose analysis waits for another's holds some of the C stack.
_LONGEST_CHAIN = 100


class Reached(NamedTuple):
    #: However deep, in the order of their first calls.
    routines: list[Routine]
    #: The variables of modules and common blocks that those routines use by name.
    data: list[Variable]


class Prover:
    """Each routine is read once, when it is first asked for or called. Idle ones are not followed."""

    def __init__(self, is_idle: Callable[[Scope], bool] = lambda scope: False) -> None:
        self._is_idle = is_idle
        self._routines: dict[Scope, Routine | Unknown] = {}
        self._judgements: dict[Loop, Judgement] = {}
        self._waiting = 0
        #: The routines on which the analysis itself failed, each with the error.
        self.failures: dict[Scope, Exception] = {}

    def routine(self, scope: Scope) -> Routine | Unknown:
        if scope not in self._routines:
            if self._waiting >= _LONGEST_CHAIN:
                return Unknown(f"a call of `{scope.name}`, which lies too deep to follow")
            self._routines[scope] = Unknown(f"a recursive call of `{scope.name}`")
            self._waiting += 1
            with deep_recursion():
                try:
                    self._routines[scope] = Walker(scope, self._callee).walk()
                except Exception as error:  # One routine that trips the analysis must not cost all others.
                    self._routines[scope] = Unknown(f"a call of `{scope.name}`, which could not be read")
                    self.failures[scope] = error
            self._waiting -= 1
        return self._routines[scope]

    def _callee(self, scope: Scope) -> Routine | Unknown:
        if self._is_idle(scope):
            return Unknown(f"a call of `{scope.name}`, which is not followed")
        found = self.routine(scope)
        return Unknown(found.doubt) if isinstance(found, Routine) and found.doubt else found

    def judgement(self, loop: Loop) -> Judgement:
        if loop not in self._judgements:
            with deep_recursion():
                self._judgements[loop] = judge(loop)
        return self._judgements[loop]


def reached(piece: Piece) -> Reached:
    routines: dict[Routine, None] = {}
    pending = [site.routine for step in piece.steps() for site in step.sites]
    for routine in pending:
        if routine not in routines:
            routines[routine] = None
            pending += [
                site.routine for each in routine.body.pieces for step in each.steps() for site in step.sites
            ]
    named = (variable for routine in routines for variable in routine.names)
    lasting = (each for each in named if "save" in each.attributes and "parameter" not in each.attributes)
    return Reached([*routines], [*dict.fromkeys(lasting)])


@contextlib.contextmanager
def deep_recursion() -> Iterator[None]:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, _DEEPEST))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
