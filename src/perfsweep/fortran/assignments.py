"""The effects of an assignment, with the reductions and clamps that are written as one."""

from collections.abc import Iterator

from tree_sitter import Node

from perfsweep.fortran.accesses import text_of, walk
from perfsweep.fortran.effects import filled
from perfsweep.fortran.expressions import Expressions, Named, operands
from perfsweep.fortran.intrinsics import JOINING_FUNCTIONS
from perfsweep.fortran.polynomials import Atom, Poly

_JOINING = {"+": "+", "-": "+", "*": "*", ".and.": ".and.", ".or.": ".or."}
_LARGER = {
    ">": True,
    ">=": True,
    ".gt.": True,
    ".ge.": True,
    "<": False,
    "<=": False,
    ".lt.": False,
    ".le.": False,
}


def assign(reader: Expressions, left: Node, right: Node, is_masked: bool) -> Named | None:
    """None if it defines a statement function."""
    named = reader.name(left)
    if not named:
        name = text_of(left.named_children[0])
        if name.isidentifier() and reader.unit.variable(name):
            reader.statement_functions[name] = right
        else:
            reader.block(f"`{text_of(left):.40}`, whose declaration is not at hand")
        return None
    reader.expect(named)
    is_number = named.variable.kind == "integer" and not named.place.spans
    value = reader.integer(right) if is_number and not _has_real(reader, right) else None
    for subscript in named.subscripts:
        reader.read(subscript)
    reader.read(right)
    is_counter = named.place.is_integer and not named.free
    operator = _reduction(text_of(left), right) if is_counter or not named.place.spans else ""
    _write(reader, named, value, operator, is_sure=not is_masked)
    return named


def assign_if(reader: Expressions, condition: Node, assignment: Node) -> bool:
    """`if (x > m) m = x` is a maximum, and the other way round a minimum. False for anything else."""
    test, (left, right) = operands(condition)[0], operands(assignment)
    operator, named = test.child_by_field_name("operator"), reader.name(left)
    sides = [*map(text_of, operands(test))]
    is_alike = sorted(sides) == sorted(map(text_of, (left, right))) and not _mentions(text_of(left), right)
    if not (operator and text_of(operator) in _LARGER and is_alike and named and not named.place.spans):
        return False
    name = "max" if _LARGER[text_of(operator)] == (sides[1] == text_of(left)) else "min"
    is_number = named.variable.kind == "integer"
    value = Poly.of(Atom(name, 0, (reader.integer(left), reader.integer(right)))) if is_number else None
    reader.read(test)
    _write(reader, named, value, name, is_sure=True)
    return True


def _write(reader: Expressions, named: Named, value: Poly | None, operator: str, is_sure: bool) -> None:
    effects, place = reader.effects, reader.sized(named)
    for use in [use for use in effects.uses if operator and use.place == place]:
        effects.uses[use._replace(operator=operator)] = effects.uses.pop(use)
    reader.use(named._replace(place=place), writes=True, operator=operator)
    if is_sure:
        effects.surely(place.key, filled(place.spans, place.extents))
    reader.forget({place.key})
    if value is not None:
        reader.known.values[place.key] = value


def _has_real(reader: Expressions, node: Node) -> bool:
    names = (reader.unit.variable(text_of(each)) for each in walk(node) if each.type == "identifier")
    return any(variable and variable.kind == "real" and not variable.shape for variable in names)


def _reduction(name: str, right: Node) -> str:
    """The operator, if the variable is one of the terms that it joins, and is nowhere else."""
    while right.type == "parenthesized_expression":
        right = operands(right)[0]
    if _mentions(name, right) != 1:
        return ""
    if right.type == "call_expression":
        function, arguments = operands(right)
        is_term = name in map(text_of, operands(arguments))
        return JOINING_FUNCTIONS.get(text_of(function), "") if is_term else ""
    operator = _JOINING.get(text_of(found) if (found := right.child_by_field_name("operator")) else "", "")
    return operator if operator and name in map(text_of, _terms(right, operator)) else ""


def _terms(node: Node, operator: str) -> Iterator[Node]:
    """Without those that are subtracted."""
    own = text_of(found) if (found := node.child_by_field_name("operator")) else ""
    if node.type == "unary_expression" or _JOINING.get(own) != operator:
        yield node
    else:
        for each in operands(node)[: 1 if own == "-" else 2]:
            yield from _terms(each, operator)


def _mentions(name: str, node: Node) -> int:
    return sum(
        each.type != "parenthesized_expression" and text_of(each) == name
        for each in walk(node)
        if each.type != "keyword_argument"
    )
