"""Resolves the body of a routine: its branches, loops, blocks and jumps."""

import functools
import re
from collections.abc import Iterator, Sequence

from perfsweep.fortran.names.actions import not_followed, simple_action
from perfsweep.fortran.names.code import (
    Action,
    Branch,
    Choice,
    Do,
    Expression,
    Jump,
    Landing,
    Operation,
    Reference,
    Region,
)
from perfsweep.fortran.names.constants import type_of
from perfsweep.fortran.names.entities import UNKNOWN_TYPE, Type, Variable
from perfsweep.fortran.names.expressions import Resolver
from perfsweep.fortran.names.scopes import Scope
from perfsweep.fortran.source.statements import Statement
from perfsweep.fortran.syntax.blocks import LOOPS, Node, walk
from perfsweep.fortran.syntax.brackets import leading_bracket, split
from perfsweep.fortran.syntax.declarations import TypeSpec

_CLAUSES = ("else", "else if", "else where", "case")
_CONTROL = re.compile(r"([\w$]+)=(?!=)(.*)")
_LOGICAL = Type("logical")


def body_of(routine: Scope) -> list[Action]:
    functions = routine.statement_functions.values()
    code = [node for node in routine.specification.code if node not in functions]
    return _Body(code).block(code, Resolver(routine))


class _Body:
    def __init__(self, code: list[Node]) -> None:
        labels = {node.statement.label for node in walk(code)} - {0}
        self.jumps = {node: targets for node in walk(code) if labels and (targets := _targets(node, labels))}
        self.landings: set[Statement | int] = {label for targets in self.jumps.values() for label in targets}
        self.open: list[Node] = []
        self.directives: list[Statement] = []

    def block(self, nodes: Sequence[Node], resolver: Resolver) -> list[Action]:
        actions: list[Action] = []
        for node in nodes:
            if node.kind == "directive":
                self.directives.append(node.statement)
                continue
            if node.statement.label in self.landings:
                actions.append(Landing(node.statement, node.statement.label))
            self.open.append(node)
            actions += self._actions(node, resolver)
            self.open.pop()
            self.directives = []
            actions += [Jump(node.statement, "goto", label) for label in self.jumps.get(node, ())]
            if node.kind not in LOOPS and node.end is not node.statement:
                ends = [node.statement, node.end.label]
                actions += [Landing(node.end, target) for target in ends if target in self.landings]
        return actions

    def _actions(self, node: Node, resolver: Resolver) -> list[Action]:
        if node.kind in (*LOOPS, "forall"):
            return [self._loop(node, resolver)]
        if node.kind in ("if", "where", "select"):
            return [self._choice(node, resolver)]
        if node.kind == "associate":
            return [self._associated(node, split(node.form.rest[1:-1]), node.body, resolver)]
        if node.kind == "block":
            scope = resolver.scope.inner(node)
            names = {n: each for n, each in resolver.names.items() if n not in scope.specification.declared}
            body = self.block(scope.specification.code, Resolver(scope, names))
            own = (scope.lookup(name) for name in scope.specification.declared)
            return [Region(node.statement, [], [each for each in own if isinstance(each, Variable)], body)]
        if node.kind == "jump":
            return [self._jump(node)]
        if node.kind in ("continue", "format", "data") or (
            node.kind == "goto" and node.form.rest.isdecimal()
        ):
            return []
        return [simple_action(node, resolver)]

    def _jump(self, node: Node) -> Action:
        word, name = node.form.head, node.form.rest
        if word == "return":
            return Jump(node.statement, word, None)
        around = (
            each for each in reversed(self.open) if (each.form.name == name if name else each.kind in LOOPS)
        )
        if not (construct := next(around, None)):
            return not_followed(node, f"`{word}`, whose construct was not found")
        if construct.kind not in LOOPS:
            self.landings.add(construct.statement)
        return Jump(node.statement, word, construct.statement)

    def _loop(self, node: Node, resolver: Resolver) -> Action:
        start, text, directives = node.statement, node.form.rest, self.directives
        self.directives = []
        if node.kind == "do while":
            test = resolver.read(text) if text else None
            return Do(start, "while", node.end, None, (), self.block(node.body, resolver), test, directives)
        if node.kind == "do":
            name, _, limits = text.partition("=")
            index, bounds = resolver.read(name), tuple(map(resolver.read, split(limits)))
            body = self.block(node.body, resolver)
            if isinstance(index, Reference) and index.type.base == "integer":
                return Do(start, "do", node.end, index, bounds, body, None, directives)
            unknown = not_followed(node, getattr(index, "why", "an index that is no integer")).value
            return Do(start, "while", node.end, None, (), body, unknown, directives)
        header, locality = leading_bracket(text)
        items = split(split(header, "::")[-1])
        controls = [found for item in items if (found := _CONTROL.fullmatch(item))]
        inner = resolver.with_names({each[1]: resolver.index(each[1]) for each in controls})
        body = self.block(node.body, inner)
        if locality:
            body.insert(0, not_followed(node, "`local` and the like, which are not followed"))
        mask = inner.read(items[-1]) if len(items) > len(controls) else None
        for control in controls:
            index, bounds = inner.read(control[1]), tuple(map(resolver.read, split(control[2], ":")))
            assert isinstance(index, Reference)
            loop = Do(
                start,
                "forall" if node.kind == "forall" else "concurrent",
                node.end,
                index,
                bounds,
                body,
                mask,
            )
            body, mask = [loop], None
        loop.directives = directives
        return loop

    def _choice(self, node: Node, resolver: Resolver) -> Choice:
        choice = Choice(node.statement, [], node.end, is_masked=node.kind == "where")
        text = node.form.rest[1:-1]
        if node.kind == "select":
            choice.selector = resolver.read(split(text, "=>")[-1])
        for head, nodes in _branches(node):
            if not choice.selector:
                test = resolver.read(head.form.rest[1:-1]) if head.form.rest else None
                choice.branches.append(Branch(head.statement, test, self.block(nodes, resolver)))
            elif node.form.head == "case":
                test = _case_test(choice.selector, split(head.form.rest[1:-1]), resolver)
                choice.branches.append(Branch(head.statement, test, self.block(nodes, resolver)))
            else:
                test = Operation(_LOGICAL, 0, "unknown", ()) if head.form.rest else None
                body = self._associated(head, [text], nodes, resolver, _guarded_type(node, head, resolver))
                choice.branches.append(Branch(head.statement, test, [body]))
        # A default need not stand last.
        choice.branches.sort(key=lambda branch: branch.test is None)
        return choice

    def _associated(
        self,
        node: Node,
        items: list[str],
        nodes: Sequence[Node],
        resolver: Resolver,
        given: Type | None = None,
    ) -> Region:
        associations = []
        for item in items:
            # `select type (x)` gives `x` its own name.
            name, value = split(item, "=>")[0], resolver.read(split(item, "=>")[-1])
            variable = Variable(
                name, resolver.scope, given or value.type, (":",) * value.rank, frozenset({"construct"})
            )
            variable.selector = value if isinstance(value, Reference) else None
            associations.append((variable, value))
        inner = resolver.with_names({variable.name: variable for variable, _ in associations})
        return Region(node.statement, associations, [], self.block(nodes, inner))


def _branches(node: Node) -> Iterator[tuple[Node, list[Node]]]:
    head, body = node, list[Node]()
    for each in node.body:
        if each.kind in _CLAUSES:
            if head.kind != "select":
                yield head, body
            head, body = each, []
        elif each.statement is not node.end or each.kind != "continue":
            body.append(each)
    if head.kind != "select":
        yield head, body


def _case_test(selector: Expression, values: list[str], resolver: Resolver) -> Expression | None:
    def joined(symbol: str, tests: list[Expression]) -> Expression:
        return functools.reduce(lambda one, other: Operation(_LOGICAL, 0, symbol, (one, other)), tests)

    tests = []
    for value in values:
        ends = zip((">=", "<=") if ":" in value else ("==",), split(value, ":"), strict=False)
        tests.append(
            joined(".and.", [Operation(_LOGICAL, 0, s, (selector, resolver.read(e))) for s, e in ends if e])
        )
    return joined(".or.", tests) if tests else None


def _guarded_type(select: Node, guard: Node, resolver: Resolver) -> Type | None:
    if select.form.head == "rank":
        return UNKNOWN_TYPE
    word = "class" if guard.statement.text.startswith("class") else "type"
    return type_of(TypeSpec(word, guard.form.rest[1:-1]), resolver.scope) if guard.form.rest else None


def _targets(node: Node, labels: set[int]) -> list[int]:
    """The labels that a statement may jump to."""
    text = node.form.rest
    if node.kind == "goto" and text[0].isalpha():
        return sorted(labels)
    patterns = {
        "goto": r"(\d+)",
        "unknown": r"(\d+)",
        "io": r"(?:err|end|eor)=(\d+)",
        "call": r"[(,][*&](\d+)",
    }
    found = map(int, re.findall(patterns[node.kind], text)) if node.kind in patterns else ()
    return [label for label in found if label in labels]
