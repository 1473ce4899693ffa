"""Recognises the statements that add to a total, or that keep a largest or smallest value."""

from collections.abc import Iterator
from typing import NamedTuple

from perfsweep.fortran.effects.values import Values
from perfsweep.fortran.names.code import Assignment, Choice, Expression, Operation, Reference

#: Each with its name in a directive.
_JOINING = {
    **{"+": "+", "-": "+", "*": "*"},
    **{name: name for name in (".and.", ".or.", ".eqv.", ".neqv.", "iand", "ior", "ieor")},
    **dict.fromkeys(("max", "max0", "amax1", "dmax1"), "max"),
    **dict.fromkeys(("min", "min0", "amin1", "dmin1"), "min"),
}
OPERATORS = set(_JOINING.values())
#: The role of a total that is rounded to another type at each step.
CONVERTING = "converting"


class Reduction(NamedTuple):
    operator: str
    #: The total where it is read, and all other terms.
    total: Reference
    terms: list[Expression]


def reduction_of(assignment: Assignment) -> Reduction | None:
    target, value = assignment.target, _bare(assignment.value)
    if target.rank or not isinstance(value, Operation) or not (operator := _JOINING.get(value.name)):
        return None
    terms = [*_terms(value, operator, is_added=True)]
    for term, is_added in terms:
        if is_added and isinstance(term, Reference) and (term.text, term.path) == (target.text, target.path):
            others = [each for each, _ in terms]
            others.remove(term)
            return Reduction(operator if value.type[:2] == target.type[:2] else CONVERTING, term, others)
    return None


def as_assignment(choice: Choice, values: Values) -> Assignment | None:
    """`if (x > m) m = x` is `m = max(m, x)`, and the other way round a minimum."""
    if choice.is_masked or choice.selector or len(choice.branches) != 1 or len(choice.branches[0].body) != 1:
        return None
    _, test, (inner,) = choice.branches[0]
    test = test and _bare(test)
    if not (
        isinstance(inner, Assignment) and isinstance(test, Operation) and test.name in ("<", "<=", ">", ">=")
    ):
        return None
    target, value = inner.target, inner.value
    if target.rank or target.type.base not in ("integer", "real") or target.type != value.type:
        return None
    sides, pair = [*map(values.value, test.operands)], [values.value(value), values.value(target)]
    if pair not in (sides, sides[::-1]):
        return None
    name = "max" if (pair == sides) == (test.name[0] == ">") else "min"
    return Assignment(choice.statement, target, Operation(target.type, 0, name, (target, value)))


def _terms(expression: Expression, operator: str, *, is_added: bool) -> Iterator[tuple[Expression, bool]]:
    own = _bare(expression)
    if not isinstance(own, Operation) or _JOINING.get(own.name) != operator or own.rank:
        yield own, is_added
        return
    for place, operand in enumerate(own.operands, 1):
        is_subtracted = own.name == "-" and place == len(own.operands)
        yield from _terms(operand, operator, is_added=is_added and not is_subtracted)


def _bare(expression: Expression) -> Expression:
    while isinstance(expression, Operation) and expression.name == "()":
        expression = expression.operands[0]
    return expression
