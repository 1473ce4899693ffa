"""A routine's statements and expressions, with every name resolved.

Overloaded operators and assignments have become calls, and statement functions their expressions.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

from perfsweep.fortran.names.entities import Path, Type, Variable
from perfsweep.fortran.source.statements import Statement

if TYPE_CHECKING:
    from perfsweep.fortran.names.scopes import Scope


@dataclass(eq=False, slots=True)
class Expression:
    type: Type
    rank: int


@dataclass(eq=False, slots=True)
class Constant(Expression):
    text: str
    #: If it is an integer, or logical.
    value: int | None = None


class Section(NamedTuple):
    low: Expression | None
    high: Expression | None
    step: Expression | None


class Part(NamedTuple):
    variable: Variable
    #: Empty for a scalar or a whole array.
    subscripts: tuple[Expression | Section, ...] = ()


@dataclass(eq=False, slots=True)
class Reference(Expression):
    """A variable, or a part of one."""

    parts: tuple[Part, ...]
    #: As this routine spells it, with its subscripts.
    text: str
    #: For a substring and the like, which is less than its parts say: the expressions that choose it.
    narrowed_by: tuple[Expression, ...] | None = None
    #: It stands in a statement function, where no clause of a directive reaches it.
    is_hidden: bool = False

    @property
    def path(self) -> Path:
        """Through any associate name."""
        first, *rest = (part.variable for part in self.parts)
        return (*first.selector.path, *rest) if first.selector else (first, *rest)


@dataclass(eq=False, slots=True)
class Operation(Expression):
    """An intrinsic operator or function. `()` is a pair of parentheses, and `[]` a constructor."""

    name: str
    operands: tuple[Expression, ...]


class Target(NamedTuple):
    routine: "Scope"
    #: One for each of its dummy arguments. None for one that is absent.
    actuals: tuple[Expression | None, ...]


@dataclass(eq=False, slots=True)
class Call(Expression):
    name: str
    #: Each routine that it may reach.
    targets: tuple[Target, ...]


@dataclass(eq=False, slots=True)
class Repetition(Expression):
    """An implied `do`."""

    index: Variable
    bounds: tuple[Expression, ...]
    items: tuple[Expression, ...]


@dataclass(eq=False, slots=True)
class Opaque(Expression):
    """It may read and write its operands, and all that is not the routine's own."""

    why: str
    operands: tuple[Expression, ...] = ()
    #: Not even its operands are known.
    is_boundless: bool = False


@dataclass(eq=False, slots=True)
class Action:
    statement: Statement


@dataclass(eq=False, slots=True)
class Assignment(Action):
    target: Reference
    value: Expression


@dataclass(eq=False, slots=True)
class Evaluation(Action):
    """A call of a subroutine, or a statement that is not known."""

    value: Expression


@dataclass(eq=False, slots=True)
class Association(Action):
    """`allocate`, `deallocate`, `nullify` or the assignment of a pointer."""

    #: The subscripts of the last part are the bounds that it is allocated with.
    objects: list[Reference]
    is_allocation: bool
    reads: list[Expression] = field(default_factory=list)
    writes: list[Expression] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Transfer(Action):
    """I/O, or a `stop`."""

    why: str
    reads: list[Expression]
    writes: list[Expression]


@dataclass(eq=False, slots=True)
class Jump(Action):
    word: str
    #: The first statement of the construct that it leaves, or a label. None for `return`.
    target: Statement | int | None


@dataclass(eq=False, slots=True)
class Landing(Action):
    """Where jumps to this target arrive."""

    target: Statement | int


class Branch(NamedTuple):
    statement: Statement
    #: None for `else` and `case default`.
    test: Expression | None
    body: list[Action]


@dataclass(eq=False, slots=True)
class Choice(Action):
    """`if`, `select` or `where`."""

    branches: list[Branch]
    end: Statement
    #: Of `select`, whose tests only repeat it.
    selector: Expression | None = None
    is_masked: bool = False


@dataclass(eq=False, slots=True)
class Do(Action):
    """One with several indices is a nest of one for each."""

    form: Literal["do", "while", "concurrent", "forall"]
    end: Statement
    index: Reference | None
    #: The first and last value, and any step.
    bounds: tuple[Expression, ...]
    body: list[Action]
    #: Of a `do while`, or the mask of the others.
    test: Expression | None = None
    #: The lines of the directives right before it.
    directives: list[Statement] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Region(Action):
    """`associate`, `block` or a branch of `select type`."""

    #: Each name with what it stands for.
    associations: list[tuple[Variable, Expression]]
    #: A block's own variables.
    variables: list[Variable]
    body: list[Action]


def operands_of(expression: Expression) -> Iterator[Expression]:
    """For a reference, its subscripts."""
    if isinstance(expression, Reference):
        for part in expression.parts:
            for each in part.subscripts:
                yield from filter(None, each) if isinstance(each, Section) else (each,)
        yield from expression.narrowed_by or ()
    elif isinstance(expression, Operation | Opaque):
        yield from expression.operands
    elif isinstance(expression, Call):
        yield from dict.fromkeys(each for target in expression.targets for each in target.actuals if each)
    elif isinstance(expression, Repetition):
        yield from (*expression.bounds, *expression.items)


def walk_expression(expression: Expression) -> Iterator[Expression]:
    pending = [expression]
    while pending:
        yield (each := pending.pop())
        pending += operands_of(each)
