"""Nests a file's statements into program units and constructs."""

import dataclasses
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from perfsweep.fortran.source.statements import Statement
from perfsweep.fortran.syntax.kinds import Form, form_of

ROUTINES = ("program", "subroutine", "function", "module procedure")
UNITS = (*ROUTINES, "module", "submodule", "blockdata")
LOOPS = ("do", "do while", "do concurrent")
_CONSTRUCTS = (*LOOPS, "if", "select", "where", "forall", "associate", "block", "critical")
_OPENERS = {*UNITS, *_CONSTRUCTS, "interface", "type", "enum"}
#: The word after `end`, where it is not the kind itself.
_END_WORDS = {"do while": "do", "do concurrent": "do", "module procedure": "procedure"}
_NAME = re.compile(r"[\w$]*")


@dataclass(eq=False, slots=True)
class Node:
    """A statement, with those that it encloses. `else`, `case` and `contains` stand among them."""

    form: Form
    statement: Statement
    #: The statement that ends it.
    end: Statement
    body: "list[Node] | tuple[()]" = ()
    #: Of a unit: its constructs do not nest, as where both branches of an `#if` are read.
    is_broken: bool = False

    @property
    def kind(self) -> str:
        return self.form.kind

    @property
    def name(self) -> str:
        """Of a unit or a derived type."""
        found = _NAME.match(self.form.rest)
        return found[0] if found else ""


def program_units(statements: Iterable[Statement]) -> list[Node]:
    nesting = _Nesting()
    for statement in statements:
        nesting.add(statement)
    for node in nesting.open:
        node.is_broken = True
    return nesting.units


def walk(nodes: Iterable[Node], closed: Iterable[str] = ()) -> Iterator[Node]:
    """In source order. Nodes of the `closed` kinds are given, but not entered."""
    for node in nodes:
        yield node
        if node.body and node.kind not in closed:
            yield from walk(node.body, closed)


class _Nesting:
    def __init__(self) -> None:
        self.units: list[Node] = []
        self.open: list[Node] = []
        #: The units in which other units may now begin.
        self.hosts: set[Node] = set()

    def add(self, statement: Statement) -> None:
        node = _node(statement)
        kind = node.kind
        if not self.open and kind not in UNITS:
            if kind == "directive":
                return
            self._begin(Node(Form("program"), statement, statement))
        if kind == "end":
            self._end(node)
        elif kind == "module procedure" and self.open and self.open[-1].kind == "interface":
            self._append(node)
        elif kind in UNITS and self.open and not self._may_hold_units():
            self._break()
        elif kind in _OPENERS and not node.body:
            self._begin(node)
        else:
            self._append(node)
            if kind == "contains":
                self.hosts.add(self.open[-1])
        # Loops that end at a label may share it.
        while statement.label and self.open and _end_label(self.open[-1]) == statement.label:
            self.open.pop().end = statement

    def _may_hold_units(self) -> bool:
        return self.open[-1] in self.hosts or self.open[-1].kind == "interface"

    def _begin(self, node: Node) -> None:
        node.body = []
        if self.open:
            self._append(node)
        else:
            self.units.append(node)
        self.open.append(node)

    def _append(self, node: Node) -> None:
        if isinstance(body := self.open[-1].body, list):
            body.append(node)

    def _end(self, node: Node) -> None:
        word = node.form.head
        for depth in reversed(range(len(self.open))):
            kind = self.open[depth].kind
            if _END_WORDS.get(kind, kind) == word or (not word and kind in UNITS):
                if node.statement.label:
                    self._append(Node(Form("continue"), node.statement, node.statement))
                if depth + 1 < len(self.open):
                    self._break()
                while len(self.open) > depth:
                    self.open.pop().end = node.statement
                return
            if kind in UNITS:
                break
        self._break()

    def _break(self) -> None:
        next(node for node in reversed(self.open) if node.kind in UNITS).is_broken = True


def _node(statement: Statement) -> Node:
    """A one-line `if`, `where` or `forall` becomes the construct that it stands for."""
    form = form_of(statement.text)
    if not form.kind.startswith("one-line"):
        return Node(form, statement, statement)
    inner = _node(dataclasses.replace(statement, text=form.rest, label=0))
    return Node(Form(form.kind.removeprefix("one-line "), rest=form.head), statement, statement, [inner])


def _end_label(node: Node) -> int:
    return int(node.form.head or 0) if node.kind in LOOPS else 0
