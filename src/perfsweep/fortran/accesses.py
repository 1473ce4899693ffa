"""What a statement seems to read and write, from its text alone."""

from collections.abc import Iterator
from typing import NamedTuple

from perfsweep.fortran.syntax.blocks import Node
from perfsweep.fortran.syntax.expressions import (
    Apply,
    Member,
    Name,
    Syntax,
    children,
    parse,
    spelled,
    walk_syntax,
)

_TESTS = ("if", "else if", "select", "where")


class Access(NamedTuple):
    """A variable, or a part of one. Without declarations, a function's result looks like an array element."""

    #: In lower case and without blanks, as `grid%depth(i,j+1)`.
    text: str
    #: The variable, as `grid`.
    name: str
    #: The names in each subscript, for each component that has subscripts.
    subscripts: list[list[set[str]]]


class Accesses(NamedTuple):
    """Of an assignment, a call, or the condition of a branch."""

    written: Access | None
    #: With the accesses inside subscripts, those of `written` included.
    read: list[Access]
    #: A subroutine may also write its arguments.
    is_call: bool


def expressions_of(node: Node) -> list[Syntax]:
    """Nothing for any other kind of statement."""
    if node.kind == "assignment":
        return [parse(node.form.head), parse(node.form.rest)]
    return [parse(node.form.rest)] if node.kind in ("call", *_TESTS) else []


def accesses_of(node: Node) -> Accesses:
    accesses = [access for syntax in expressions_of(node) for access in _accesses(syntax)]
    if node.kind == "assignment" and accesses:
        return Accesses(accesses[0], accesses[1:], is_call=False)
    is_call = node.kind == "call"
    return Accesses(None, accesses[1:] if is_call else accesses, is_call)


def names_in(syntax: Syntax) -> set[str]:
    return {each.name for each in walk_syntax(syntax) if isinstance(each, Name)}


def _accesses(syntax: Syntax) -> Iterator[Access]:
    inner: list[tuple[Syntax, ...]] = []
    root = syntax
    while isinstance(root, Apply | Member):
        if isinstance(root, Apply):
            inner.insert(0, root.arguments)
        root = children(root)[0]
    if isinstance(root, Name):
        yield Access(spelled(syntax), root.name, [[*map(names_in, each)] for each in inner])
    for arguments in (*inner, children(root)):
        for argument in arguments:
            yield from _accesses(argument)
