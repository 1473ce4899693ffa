"""The symbolic values of expressions, and the elements that a reference stands for."""

from perfsweep.fortran.effects.facts import Fact, Facts
from perfsweep.fortran.effects.polynomials import ONE, ZERO, Poly, atom, fresh, function, number
from perfsweep.fortran.effects.regions import ANYWHERE, Span, Spans
from perfsweep.fortran.effects.state import State
from perfsweep.fortran.effects.views import NOTHING, Axis, View, is_assumed_shape
from perfsweep.fortran.names.code import Constant, Expression, Operation, Reference, Section, walk_expression
from perfsweep.fortran.names.constants import constant_bounds, folded
from perfsweep.fortran.names.entities import Variable
from perfsweep.fortran.names.expressions import Resolver
from perfsweep.fortran.names.intrinsics import ELEMENTAL
from perfsweep.fortran.names.scopes import Scope
from perfsweep.fortran.syntax.brackets import split

_OLD_NAMES = {"min0": "min", "max0": "max", "iabs": "abs"}
#: Larger expressions are never subscripts, and are left unknown.
_MOST_TERMS = 24


class Values:
    def __init__(self, routine: Scope) -> None:
        self.routine, self.state = routine, State(routine)
        #: What each associate name stands for.
        self.associated: dict[Variable, View] = {}
        #: The expressions that the routine reads as it starts, for the bounds of its arrays.
        self.read_at_start: list[Expression] = []
        self._declared: dict[Variable, Spans] = {}
        self._whole: dict[Variable, View] = {}

    def value(self, expression: Expression) -> Poly:
        """Arithmetic is done only on integers. Any other value is equal only to one that is made alike."""
        if isinstance(expression, Constant):
            return function(expression.text) if expression.value is None else number(expression.value)
        if expression.rank:
            return fresh()
        if isinstance(expression, Reference):
            view = self.view(expression)
            points = view.points if view.is_exact else None
            return fresh() if points is None else self.state.value(view.path, points)
        value = self._operation(expression) if isinstance(expression, Operation) else fresh()
        return value if len(value.terms) < _MOST_TERMS else fresh()

    def facts(self, test: Expression, holds: bool) -> Facts:
        """What follows if it has that value."""
        if isinstance(test, Operation) and not test.rank:
            if test.name in ("()", ".not."):
                return self.facts(test.operands[0], holds != (test.name == ".not."))
            if test.name == (".and." if holds else ".or."):
                return self.facts(test.operands[0], holds) | self.facts(test.operands[1], holds)
        fact = self._comparison(test) or Fact(self.value(test), "/=")
        return frozenset({fact if holds else fact.negated})

    def view(self, reference: Reference) -> View:
        view = NOTHING
        for variable, subscripts in reference.parts:
            view = self.component(view, variable) if view.path else self.whole(variable)
            if subscripts:
                view = self._subscripted(view, subscripts)
        if reference.narrowed_by is not None:
            view = view._replace(is_exact=False, is_contiguous=False)
        return view._replace(is_hidden=True) if reference.is_hidden else view

    def whole(self, variable: Variable) -> View:
        if known := self._whole.get(variable) or self.associated.get(variable):
            return known
        view = self.component(NOTHING, variable)
        if not variable.shape or not variable.is_deferred:
            self._whole[variable] = view
        return view

    def component(self, holder: View, variable: Variable) -> View:
        if not variable.shape:
            return holder.component(variable, ())
        if not variable.is_deferred:
            return holder.component(variable, self.declared_bounds(variable))
        path, points = (*holder.path, variable.descriptor), holder.points

        def end(dimension: int, side: Poly) -> Poly:
            return fresh() if points is None else self.state.value(path, (*points, number(dimension), side))

        return holder.component(
            variable, tuple(Span(end(d, ZERO), end(d, ONE)) for d in range(len(variable.shape)))
        )

    def declared_bounds(self, variable: Variable, *, now: bool = False) -> Spans:
        """They are worked out once: as the routine starts, or `now` for a block."""
        if variable not in self._declared or now:
            if (fixed := constant_bounds(variable)) and not _is_open_ended(variable, fixed[-1]):
                self._declared[variable] = tuple(Span(number(low), number(high)) for low, high in fixed)
            else:
                state = self.state
                self.state = state if now else State(self.routine)
                self._declared[variable] = tuple(
                    self._bounds(variable, d) for d in range(len(variable.shape))
                )
                self.state = state
        return self._declared[variable]

    def _bounds(self, variable: Variable, dimension: int) -> Span:
        texts = ["1", *split(variable.shape[dimension], ":")][-2:]
        is_last = dimension == len(variable.shape) - 1
        ends: list[Poly | None] = []
        for side, text in enumerate(texts):
            unknown = atom("value", (variable.descriptor,), 0, (number(dimension), number(side)))
            if side and (text == "*" or (is_last and text == "1" and "dummy" in variable.attributes)):
                ends.append(None)
            elif text in ("", ".."):
                ends.append(unknown if side or not is_assumed_shape(variable) else ONE)
            else:
                bound = Resolver(variable.scope, is_hidden=True).read(text)
                is_ours = variable.scope.unit is self.routine
                self.read_at_start += [bound] if is_ours else []
                ends.append(self.value(bound) if is_ours or _never_changes(bound) else unknown)
        return Span(*ends)

    def _subscripted(self, view: View, subscripts: tuple[Expression | Section, ...]) -> View:
        first = len(view.axes) - len(subscripts)
        spans, axes = [*view.spans], [*view.axes[:first]]
        is_exact, is_contiguous, is_filled = view.is_exact, view.is_contiguous, True
        for axis, subscript in zip(view.axes[first:], subscripts, strict=True):
            if isinstance(subscript, Section):
                own, span = self._section(axis, subscript)
                is_contiguous &= is_filled and own.step is ONE
                is_filled = not any(subscript)
            elif subscript.rank:
                own, span = Axis(axis.dimension, None, ONE, ONE, fresh()), ANYWHERE
                is_contiguous = False
            else:
                point = self.value(subscript)
                # A literal is more often meant for another dimension.
                if self.state.equal and not (isinstance(subscript, Constant) and subscript.text.isdecimal()):
                    point = self.state.equal.get(point, point)
                place, is_filled = axis.at(point), False
                spans[axis.dimension] = Span(place, place)
                is_exact &= place is not None
                continue
            axes.append(own)
            spans[axis.dimension] = span
            is_exact &= own.start is not None and own.step.constant in (1, -1)
        return View(view.path, (*spans,), view.extents, (*axes,), is_exact, is_contiguous, view.is_hidden)

    def _section(self, axis: Axis, section: Section) -> tuple[Axis, Span]:
        first = self.value(section.low) if section.low else axis.lower
        last = self.value(section.high) if section.high else axis.upper
        step = self.value(section.step) if section.step else ONE
        count = (
            None
            if last is None
            else (last - first + step).over(step)
            if step is not ONE
            else last - first + 1
        )
        own = Axis(axis.dimension, axis.at(first), axis.step * step, ONE, count)
        ends = (
            Span(first, last)
            if (step.constant or 0) > 0
            else Span(last, first)
            if step.constant
            else ANYWHERE
        )
        return own, axis.over(ends)

    def _operation(self, operation: Operation) -> Poly:
        name, operands = _OLD_NAMES.get(operation.name, operation.name), operation.operands
        if name in ("size", "lbound", "ubound", "present"):
            return self._inquiry(name, operands)
        if fact := self._comparison(operation):
            return function(fact.relation, fact.value) if fact.truth is None else number(fact.truth)
        if not operands or (name.isidentifier() and name not in ELEMENTAL):
            return fresh()
        parts = [self.value(each) for each in operands]
        if name == "()" or (name == "int" and operands[0].type.base == "integer"):
            return parts[0]
        if all(each.type.base in ("integer", "logical") for each in (operation, *operands)):
            return combined(name, parts)
        return function(f"{name} for kind {operation.type.kind}", *parts)

    def _comparison(self, test: Expression) -> Fact | None:
        if not (isinstance(test, Operation) and test.name in ("==", "/=", "<", "<=", ">", ">=")) or test.rank:
            return None
        if any(each.type.base != "integer" for each in test.operands):
            return None
        excess = self.value(test.operands[0]) - self.value(test.operands[1])
        if test.name in ("==", "/="):
            return Fact(excess, "==" if test.name == "==" else "/=")
        return Fact({">=": excess, ">": excess - 1, "<=": -excess, "<": -excess - 1}[test.name], ">=")

    def _inquiry(self, name: str, operands: tuple[Expression, ...]) -> Poly:
        if not isinstance(array := operands[0], Reference):
            return fresh()
        if name == "present":
            return atom("present", array.parts[0].variable, 0, ())
        view = self.view(array)
        axes = (
            view.axes
            if not array.parts[-1].subscripts and array.parts[-1].variable.shape
            else view.rebased().axes
        )
        if len(operands) > 1:
            dimension = self.value(operands[1]).constant
            axes = axes[dimension - 1 : dimension] if dimension else ()
        # The bounds of an empty array are 1 and 0, and its size is 0. Nothing is accessed with either.
        found = [{"size": axis.length, "lbound": axis.lower, "ubound": axis.upper}[name] for axis in axes]
        total = ONE if found else fresh()
        for each in found:
            total *= each or fresh()
        return total


def combined(name: str, parts: list[Poly]) -> Poly:
    """An operation on integers or logical values."""
    if (value := folded(name, [part.constant for part in parts])) is not None:
        return number(value)
    if name in ("+", "-"):
        first = parts[0] if len(parts) == 2 else ZERO
        return first + parts[-1] if name == "+" else first - parts[-1]
    if name == "*":
        return parts[0] * parts[1]
    if name == "/":
        return parts[0].over(parts[1])
    if name in (".and.", ".or.") and (deciding := ZERO if name == ".and." else ONE) in parts:
        return deciding
    return function(name, *parts)


def _is_open_ended(variable: Variable, last: tuple[int, int]) -> bool:
    """Old code declares an argument as a(1), and means a(*)."""
    return "dummy" in variable.attributes and last == (1, 1)


def _never_changes(bound: Expression) -> bool:
    return all(
        isinstance(each, Constant | Operation)
        or (isinstance(each, Reference) and "intent(in)" in each.path[0].attributes)
        for each in walk_expression(bound)
    )
