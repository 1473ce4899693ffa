"""The effects of `if` and `select case`, with how often each branch ran."""

import operator
from typing import TYPE_CHECKING

from tree_sitter import Node

from perfsweep.fortran.accesses import text_of, walk
from perfsweep.fortran.assignments import assign_if
from perfsweep.fortran.effects import Effects, Guard, prefixes
from perfsweep.fortran.expressions import Expressions, operands
from perfsweep.fortran.polynomials import Poly
from perfsweep.fortran.syntax import statements

if TYPE_CHECKING:
    from perfsweep.fortran.statements import Walker

_CLAUSES = ("elseif_clause", "else_clause", "case_statement")
_HEADS = ("parenthesized_expression", "case_value_range_list")
_RELATIONS = {
    spelling: getattr(operator, name)
    for name, sign in {"eq": "==", "ne": "/=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items()
    for spelling in (sign, f".{name}.")
}


def choose(walker: "Walker", node: Node, runs: float) -> Effects:
    reader = walker.reader
    test, *rest = (each for each in operands(node) if each.type != "block_label_start_expression")
    clauses = [each for each in rest if each.type in _CLAUSES]
    own = statements([each for each in rest if each.type not in _CLAUSES])
    if [each.type for each in own] == ["assignment_statement"] and not (clauses or node.has_error):
        effects = reader.begin(walker.unit.line(node), runs, 0)
        if assign_if(reader, test, own[0]):
            return effects
    effects = walker.simple(test, runs, is_expression=True)
    branches = [(test, own)] * (node.type == "if_statement")
    for clause in clauses:
        heads = [each for each in operands(clause) if each.type in _HEADS]
        body = [e for e in operands(clause) if e.type not in (*_HEADS, "default", "block_label")]
        if heads:
            effects.then(walker.simple(heads[0], 0, is_expression=True))
        branches.append((heads[0] if heads else clause, body))
    start, paths, is_exhaustive = reader.known, [], any(head.type in _CLAUSES for head, _ in branches)
    tested = {key for use in effects.uses for key in prefixes(use.place.key)}
    versions = frozenset((key, start.changed.get(key, 0)) for key in tested)
    is_comparable = node.type == "if_statement" and not (effects.obstacles or effects.keys())
    conditions: list[str] = []
    for head, body in branches:
        reader.known = start.copy()
        conditions.append(text_of(head) if head.type == _HEADS[0] else "else")
        if (holds := _assume(reader, head)) is False:
            continue
        times = runs if holds else min(runs, _taken(walker, head, body, runs))
        path = walker.block(body, times)
        paths.append(path.under(Guard((*conditions,), versions)) if is_comparable else path)
        runs -= times
        if holds:
            is_exhaustive = True
            break
    chosen = Effects.either([*paths, *[Effects()] * (not is_exhaustive)])
    chosen.guarded = {each for path in paths for each in path.guarded} if is_comparable else set()
    reader.known = start
    reader.forget(chosen.keys())
    effects.then(chosen)
    return effects


def _taken(walker: "Walker", head: Node, body: list[Node], left: float) -> float:
    is_one_line = bool(body) and walker.unit.line(body[0]) == walker.unit.last_line(head)
    guess = None if is_one_line else walker.begun(body)
    if head.type == _HEADS[0] and (taken := walker.counts.taken(walker.lines(head), guess)) is not None:
        return taken
    return walker.entered(body, left if is_one_line else 0)


def _assume(reader: Expressions, test: Node) -> bool | None:
    """Its value if constants settle it. Otherwise notes what it says of a loop's index."""
    while test.type == _HEADS[0]:
        test = operands(test)[0]
    variable = reader.unit.variable(text_of(test)) if test.type == "identifier" else None
    if (literal := variable.value if variable and variable.value else test).type == "boolean_literal":
        return text_of(literal).startswith(".true.")
    if test.type != "relational_expression" or not _is_integer(reader, test):
        return None
    relation = _RELATIONS.get(text_of(test.child_by_field_name("operator") or test))
    left, right = map(reader.integer, operands(test))
    if relation and (difference := (left - right).constant) is not None:
        return bool(relation(difference, 0))
    for index, value in ((left, right), (right, left)) if relation is operator.eq else ():
        if value.constant is not None and _is_index(index):
            reader.known.equal[value] = index
    return None


def _is_integer(reader: Expressions, node: Node) -> bool:
    names = (reader.unit.variable(text_of(each)) for each in walk(node) if each.type == "identifier")
    return all(variable and variable.kind == "integer" for variable in names)


def _is_index(value: Poly) -> bool:
    return [[atom.name for atom in atoms] for atoms in value.terms] == [["index"]]
