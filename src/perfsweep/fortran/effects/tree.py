"""A routine as the analysis leaves it: its statements and loops, each with its effects."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from perfsweep.fortran.effects.effects import Effects, Reach
from perfsweep.fortran.effects.facts import NO_FACTS, Facts
from perfsweep.fortran.effects.polynomials import Poly
from perfsweep.fortran.effects.regions import Range, Spans
from perfsweep.fortran.effects.views import View
from perfsweep.fortran.names.code import Action, Expression
from perfsweep.fortran.names.entities import Path, Variable
from perfsweep.fortran.names.scopes import Scope
from perfsweep.fortran.source.statements import Statement


class Use(NamedTuple):
    """A statement's own reference to an array or to its elements."""

    view: View
    is_write: bool
    #: It is handed to code that cannot be seen, or to I/O.
    is_unseen: bool = False


class Site(NamedTuple):
    """A call of one routine."""

    routine: "Routine"
    #: By dummy argument, those that are variables, and the values of those that are integers.
    views: dict[Variable, View]
    values: dict[Variable, Poly]
    #: It is made for each element of its arguments.
    is_elementwise: bool


@dataclass(eq=False)
class Piece:
    action: Action
    #: With all that it holds and calls.
    effects: Effects
    block: "Block" = field(init=False, repr=False)

    @property
    def statement(self) -> Statement:
        return self.action.statement

    def inner(self) -> "list[Piece]":
        return []

    def walk(self) -> "Iterator[Piece]":
        yield self
        for piece in self.inner():
            yield from piece.walk()

    def around(self) -> "list[Loop]":
        """Outermost first."""
        owner = self.block.owner
        if not owner:
            return []
        return [*owner.around(), owner] if isinstance(owner, Loop) else owner.around()

    def steps(self) -> "Iterator[Step]":
        return (each for each in self.walk() if isinstance(each, Step))


@dataclass(eq=False)
class Step(Piece):
    """A statement that holds no others, or the test or the bounds of one that does."""

    expressions: list[Expression] = field(default_factory=list)
    uses: list[Use] = field(default_factory=list)
    sites: list[Site] = field(default_factory=list)


@dataclass(eq=False)
class Block:
    pieces: list[Piece]
    effects: Effects
    #: What holds inside it.
    facts: Facts = NO_FACTS
    owner: Piece | None = field(default=None, repr=False)


class Arm(NamedTuple):
    statement: Statement
    test: Step | None
    block: Block


@dataclass(eq=False)
class Fork(Piece):
    """A choice, without the branches that constants rule out. A `block` or `associate` has one arm."""

    head: Step | None
    arms: list[Arm]
    is_exhaustive: bool

    def inner(self) -> list[Piece]:
        found: list[Piece] = [self.head] if self.head else []
        for arm in self.arms:
            found += [arm.test, *arm.block.pieces] if arm.test else arm.block.pieces
        return found


@dataclass(eq=False)
class Loop(Piece):
    """An array statement, or a `where` construct, is one too."""

    form: Literal["do", "while", "concurrent", "forall", "array"]
    end: Statement
    #: One iteration.
    body: Block
    routine: "Routine" = field(repr=False)
    #: Works out its bounds.
    head: Step | None = None
    index: Variable | None = None
    #: Of its index, as the routine spells it.
    name: str = ""
    range: Range | None = None
    #: Its first value, its last, and its step.
    bounds: tuple[Poly, ...] = ()
    #: The directives right before it.
    directives: list[Statement] = field(default_factory=list)

    def inner(self) -> list[Piece]:
        return [self.head, *self.body.pieces] if self.head else self.body.pieces


@dataclass(eq=False)
class Routine:
    scope: Scope
    body: Block = field(default_factory=lambda: Block([], Effects()))
    #: As a caller sees it: without the variables that each call has to itself.
    summary: Effects = field(default_factory=Effects)
    #: Of its array arguments, as it starts.
    bounds: dict[Variable, Spans] = field(default_factory=dict)
    #: The names by which its own statements know each variable.
    names: dict[Variable, set[str]] = field(default_factory=dict)
    #: Why none of its loops can be judged, if that is so.
    doubt: str = ""

    def walk(self) -> Iterator[Piece]:
        return (each for piece in self.body.pieces for each in piece.walk())

    @property
    def loops(self) -> list[Loop]:
        return [each for each in self.walk() if isinstance(each, Loop)]

    @functools.cached_property
    def writes(self) -> set[Path]:
        return self.summary.writes

    def unseen_by(self, caller: Scope) -> Reach:
        """Only a routine that its caller contains can reach the caller's own variables."""
        is_near = self.scope.host is caller
        return self.summary.unseen if is_near else min(self.summary.unseen, Reach.OUTSIDE)
