"""What a statement reads and writes."""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from tree_sitter import Node

_VARIABLES = ("identifier", "call_expression", "derived_type_member_expression")
_LAYOUT = re.compile(r"&(?:\s*!.*+)*\s*\n\s*&?|\s")


class Access(NamedTuple):
    """A variable, or a part of one. Without declarations, a function's result looks like an array element."""

    #: In lower case and without blanks, as `grid%depth(i,j+1)`.
    text: str
    #: The variable, as `grid`.
    name: str
    #: The names in each subscript, for each component that has subscripts.
    subscripts: list[list[set[str]]]


class Statement(NamedTuple):
    """An assignment, a call, or the condition of a branch."""

    written: Access | None
    #: With the accesses inside subscripts, those of `written` included.
    read: list[Access]
    #: A subroutine may also write its arguments.
    is_call: bool


def statement(node: Node) -> Statement:
    accesses = [_access(each) for each in walk(node) if each.type in _VARIABLES and _is_whole(each)]
    if node.type == "assignment_statement" and accesses:
        return Statement(accesses[0], accesses[1:], is_call=False)
    is_call = node.type == "subroutine_call"
    return Statement(None, accesses[is_call:], is_call)


def walk(root: Node, closed: Container[str] = ()) -> Iterator[Node]:
    """In source order. Nodes of the `closed` types are given, but not entered."""
    pending = [root]
    while pending:
        yield (node := pending.pop())
        if node.type not in closed:
            pending += reversed(node.named_children)


def text_of(node: Node) -> str:
    """Without blanks, comments and the marks of continued lines."""
    return _LAYOUT.sub("", (node.text or b"").decode().lower())


def _is_whole(node: Node) -> bool:
    """Not the `grid` of `grid%depth`, nor the keyword of an argument."""
    parent = node.parent
    return not (parent and parent.type in (*_VARIABLES, "keyword_argument") and parent.children[0] == node)


def _access(node: Node) -> Access:
    text, subscripts = text_of(node), list[list[set[str]]]()
    while node.type in _VARIABLES[1:]:
        node, *_, last = node.named_children
        if last.type == "argument_list":
            subscripts.insert(0, [_names(each) for each in last.named_children if each.type != "comment"])
    return Access(text, text_of(node), subscripts)


def _names(node: Node) -> set[str]:
    return {text_of(each) for each in walk(node) if each.type == "identifier"}
