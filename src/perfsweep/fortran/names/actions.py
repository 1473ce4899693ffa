"""Resolves the statements that hold no others."""

import re

from perfsweep.fortran.names.code import (
    Action,
    Assignment,
    Association,
    Evaluation,
    Expression,
    Opaque,
    Reference,
    Transfer,
    walk_expression,
)
from perfsweep.fortran.names.entities import UNKNOWN_TYPE, Namelist, Type
from perfsweep.fortran.names.expressions import Resolver
from perfsweep.fortran.syntax.blocks import Node
from perfsweep.fortran.syntax.brackets import leading_bracket, split
from perfsweep.fortran.syntax.expressions import parse

_KEYWORD = re.compile(r"(\w+)=(?!=)(.*)")
_NUMBERS = {"integer", "real", "complex"}
#: The specifiers of I/O that get a value. All of those of `inquire` may.
_ANSWERS = {"iostat", "iomsg", "size", "newunit", "id"}


def simple_action(node: Node, resolver: Resolver) -> Action:
    form = node.form
    if form.kind == "assignment":
        return _assignment(node, resolver)
    if form.kind == "call":
        return Evaluation(node.statement, resolver.subroutine_call(parse(form.rest)))
    if form.kind in ("allocation", "pointing"):
        return _association(node, resolver)
    if form.kind == "io":
        return _transfer(node, resolver)
    if form.kind == "stop":
        return Transfer(node.statement, "a `stop`", [], [])
    return not_followed(node, "a statement that is not followed")


def not_followed(node: Node, why: str) -> Evaluation:
    return Evaluation(node.statement, Opaque(UNKNOWN_TYPE, 0, why, is_boundless=True))


def runs_code(given: Type) -> bool:
    """Whether a finaliser or the assignment of a component may be called for it."""
    return not given.is_intrinsic and (given.is_polymorphic or not given.derived or given.derived.runs_code)


def _assignment(node: Node, resolver: Resolver) -> Action:
    target, value = resolver.read(node.form.head), resolver.read(node.form.rest)
    if not isinstance(target, Reference):
        why = target.why if isinstance(target, Opaque) else f"`{node.form.head:.40}`, which is not followed"
        return not_followed(node, why)
    bases = {target.type.base, value.type.base}
    is_plain = (
        target.type.is_intrinsic and (len(bases) == 1 or bases <= _NUMBERS) and value.rank in (0, target.rank)
    )
    if not (is_plain or isinstance(value, Opaque)):
        # The routine gets the value in parentheses, and so as a copy.
        operands = target, resolver.operation("()", (value,))
        if call := resolver.overloaded("assignment(=)", operands):
            return Evaluation(node.statement, call)
    if runs_code(target.type):
        why = f"the assignment to `{target.text:.40}`, which may call a routine of its type"
        return Evaluation(node.statement, Opaque(UNKNOWN_TYPE, 0, why, (target, value)))
    return Assignment(node.statement, target, value)


def _association(node: Node, resolver: Resolver) -> Action:
    form = node.form
    action = Association(node.statement, [], form.head == "allocate" and form.kind == "allocation")
    items = [form.head] if form.kind == "pointing" else split(split(form.rest[1:-1], "::")[-1])
    if form.kind == "pointing":
        action.reads.append(resolver.read(form.rest))
    for item in items:
        if keyword := _KEYWORD.fullmatch(item):
            (action.writes if keyword[1] in ("stat", "errmsg") else action.reads).append(
                resolver.read(keyword[2])
            )
        elif isinstance(found := resolver.read(item), Reference):
            action.objects.append(found)
        else:
            return not_followed(node, f"`{item:.40}`, which is not followed")
    if form.kind == "allocation" and any(runs_code(each.type) for each in action.objects):
        operands = (*action.objects, *action.reads, *action.writes)
        return Evaluation(node.statement, Opaque(UNKNOWN_TYPE, 0, "a finaliser that may be called", operands))
    return action


def _transfer(node: Node, resolver: Resolver) -> Action:
    word, action = node.form.head, Transfer(node.statement, "I/O", [], [])
    controls, items = ("", node.form.rest) if word == "print" else leading_bracket(node.form.rest)
    for place, control in enumerate(split(controls)):
        keyword = _KEYWORD.fullmatch(control)
        name, text = (keyword[1], keyword[2]) if keyword else ("fmt" if place else "unit", control)
        if isinstance(group := resolver.scope.lookup(text) if text.isidentifier() else None, Namelist):
            members = [Resolver(group.scope, is_hidden=True).read(each) for each in group.names]
            (action.writes if word == "read" else action.reads).extend(members)
            continue
        value = resolver.read(text)
        is_buffer = word == "write" and name == "unit" and value.type.base != "integer"
        is_answer = name in _ANSWERS or (word == "inquire" and name not in ("unit", "file"))
        (action.writes if is_buffer or is_answer else action.reads).append(value)
    for item in split(items.removeprefix(",")):
        (action.writes if word == "read" else action.reads).append(resolver.read(item))
        # The index of an implied `do` is the routine's own variable here.
        action.writes += map(
            resolver.read, re.findall(r"[,(]([a-z]\w*)=(?!=)", item) if item[:1] == "(" else []
        )
    return _with_defined_io(action)


def _with_defined_io(action: Transfer) -> Transfer:
    """A derived type may have routines of its own for I/O."""
    parts: list[Expression] = [
        each for item in (*action.reads, *action.writes) for each in walk_expression(item)
    ]
    if any(each.type.derived for each in parts):
        action.reads.append(Opaque(UNKNOWN_TYPE, 0, "I/O"))
    return action
