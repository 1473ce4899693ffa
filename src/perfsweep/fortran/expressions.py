"""The effects of expressions, and the values of integer ones."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from perfsweep.fortran.accesses import text_of
from perfsweep.fortran.effects import Effects, Obstacle, Parallel, Place, Span, prefixes
from perfsweep.fortran.intrinsics import INQUIRIES, INTEGER_VALUED, OPERATIONS, REDUCTIONS
from perfsweep.fortran.polynomials import ONE, ZERO, Atom, Poly
from perfsweep.fortran.symbols import Unit, Variable

DESIGNATORS = ("identifier", "call_expression", "derived_type_member_expression")


class Value(NamedTuple):
    is_real: bool = False
    is_array: bool = False
    is_constant: bool = False


class Named(NamedTuple):
    """A variable, or a part of one."""

    place: Place
    #: The declaration of its last part.
    variable: Variable
    #: The dimensions that it has as an array.
    free: list[int]
    subscripts: list[Node]


@dataclass
class Known:
    """What is known of the variables at one point of a routine."""

    values: dict[str, Poly] = field(default_factory=dict)
    changed: dict[str, int] = field(default_factory=dict)
    #: The loop's index that a number stands for, as inside `if (k == 1)`.
    equal: dict[Poly, Poly] = field(default_factory=dict)

    def copy(self) -> "Known":
        return Known({**self.values}, {**self.changed}, {**self.equal})

    def value(self, key: str, subscripts: tuple[Poly, ...] = ()) -> Poly:
        if key in self.values and not subscripts:
            return self.values[key]
        return Poly.of(Atom(key, max(self.changed.get(each, 0) for each in prefixes(key)), subscripts))


class Expressions:
    """Reads those of one statement at a time. `call` adds a function's effects, if they are known."""

    def __init__(self, unit: Unit, call: Callable[[Node, float], Value | None]) -> None:
        self.unit, self.call, self.known = unit, call, Known()
        self.associations: dict[str, Named] = {}
        self.statement_functions: dict[str, Node] = {}
        self.begin(0, 0, 0)

    def begin(self, line: int, runs: float, elements: float) -> Effects:
        """How often the statement ran, and over how many elements in all if it has arrays."""
        self.effects, self.line, self.runs, self.elements = Effects(), line, runs, max(elements, runs)
        return self.effects

    def block(self, why: str, is_certain: bool = False) -> None:
        verdict: Parallel = "no" if is_certain else "unknown"
        self.effects.obstacles[Obstacle(verdict, why, self.unit.file, self.line, bool(self.runs))] = None

    def forget(self, keys: set[str]) -> None:
        moment = next(self.unit.program.clock)
        self.known.values = {k: v for k, v in self.known.values.items() if keys.isdisjoint(prefixes(k))}
        self.known.changed |= dict.fromkeys(keys, moment)

    def fresh(self) -> Poly:
        return Poly.of(Atom("?", next(self.unit.program.clock)))

    def use(self, named: Named, writes: bool, operator: str = "") -> None:
        count = self.elements if named.free else self.runs
        (self.effects.write if writes else self.effects.read)(
            named.place, count, self.unit.file, self.line, operator
        )

    def read(self, node: Node) -> Value:
        children = operands(node)
        if node.type == "number_literal":
            return Value(bool(re.match(r"\d*[.ed]", text_of(node))), is_constant=True)
        if node.type in DESIGNATORS:
            return self._read_name(node)
        if node.type == "implied_do_loop_expression":
            self.effects.surely(self.variable(text_of(children[-1].named_children[0])).key, ())
            self.forget({self.variable(text_of(children[-1].named_children[0])).key})
        values = [self.read(child) for child in children[node.type == "keyword_argument" :]]
        value = combined(values)._replace(
            is_array=node.type == "array_literal" or any(v.is_array for v in values)
        )
        operator = text_of(found) if (found := node.child_by_field_name("operator")) else ""
        if node.type == "math_expression" and value.is_real and not value.is_constant:
            self._count_arithmetic(operator, children[-1], values[-1], value)
        if re.fullmatch(r"\.(?!(and|or|not|n?eqv|eq|ne|[lg][te])\.)\w+\.", operator):
            self.block(f"the operator `{operator}`, which is defined elsewhere")
        return value._replace(
            is_real=value.is_real and node.type not in ("relational_expression", "logical_expression")
        )

    def integer(self, node: Node) -> Poly:
        children, text = operands(node), text_of(node)
        operator = text_of(found) if (found := node.child_by_field_name("operator")) else ""
        if node.type == "number_literal" and (digits := text.partition("_")[0]).isdecimal():
            return Poly.of(int(digits))
        if node.type in ("parenthesized_expression", "keyword_argument") or (node.type == "unary_expression"):
            return -self.integer(children[-1]) if operator == "-" else self.integer(children[-1])
        if node.type == "math_expression":
            left, right = map(self.integer, children)
            results = {"+": left.__add__, "-": left.__sub__, "*": left.__mul__, "/": left.over}
            return (
                results[operator](right) if operator in results else Poly.of(Atom(operator, 0, (left, right)))
            )
        if node.type in DESIGNATORS and (named := self.name(node)):
            return self._integer_variable(named)
        if node.type == "call_expression" and (name := text_of(children[0])) in INTEGER_VALUED:
            arguments = operands(children[-1])
            if name in INQUIRIES and arguments and (array := self.name(arguments[0])):
                which = Poly.of(Atom(f"{name}{array.free}"))
                return self.known.value(
                    f"{array.place.key}%?shape", (which, *map(self.integer, arguments[1:]))
                )
            parts = tuple(map(self.integer, arguments))
            numbers = [part.constant for part in parts if part.constant is not None]
            if name in ("min", "max") and len(numbers) == len(parts):
                return Poly.of(min(numbers) if name == "min" else max(numbers))
            return Poly.of(Atom(name, 0, parts))
        return self.fresh()

    def variable(self, name: str) -> Variable:
        return self.unit.variable(name) or self.unit.implicit(name)

    def name(self, node: Node) -> Named | None:
        """None for a function's result, and for anything that is no designator."""
        children = operands(node)
        if node.type == "identifier":
            text = text_of(node)
            return self.associations.get(text) or _whole(self.variable(text), None)
        if node.type == "derived_type_member_expression":
            holder, member = self.name(children[0]), text_of(children[-1])
            if not holder:
                return None
            types = [derived for _, derived in holder.variable.unit.lineage(holder.variable.subtype)]
            found = next((each.components[member] for each in types if member in each.components), None)
            return _whole(found or Variable(member, holder.variable.unit, "real", attributes={"?"}), holder)
        if node.type != "call_expression" or (
            children[0].type == "identifier" and not self._has_parts(children[0])
        ):
            return None
        whole, subscripts = self.name(children[0]), operands(children[-1])
        if not whole or "?" in whole.variable.attributes:
            return None
        if len(subscripts) > len(whole.free):
            # A substring is only a part of its variable.
            return whole._replace(place=whole.place._replace(spans=(*whole.place.spans, Span(form="sparse"))))
        spans, free = [*whole.place.spans], whole.free[: len(whole.free) - len(subscripts)]
        for dimension, subscript in zip(whole.free[len(free) :], subscripts, strict=True):
            spans[dimension], is_free = self._span(subscript, spans[dimension])
            free = [*free, *[dimension] * is_free]
        return Named(
            whole.place._replace(spans=tuple(spans)), whole.variable, free, whole.subscripts + subscripts
        )

    def sized(self, named: Named) -> Place:
        """With the statement's elements shared between the free dimensions that no number bounds."""
        spans, sizes = [*named.place.spans], _known_sizes(named)
        rest = max(1.0, self.elements / (self.runs or 1) / math.prod(sizes.values()))
        for dimension in named.free:
            size = sizes.get(dimension) or rest ** (1 / (len(named.free) - len(sizes)))
            spans[dimension] = spans[dimension]._replace(size=size, is_spread=True)
        return named.place._replace(spans=tuple(spans))

    def expect(self, named: Named) -> None:
        """The target of an assignment that became memcpy or memset, whose elements gcov cannot count."""
        if named.free and self.elements == self.runs:
            self.elements *= math.prod(_known_sizes(named).values())

    def _has_parts(self, node: Node) -> bool:
        text = text_of(node)
        variable = self.associations[text].variable if text in self.associations else self.unit.variable(text)
        return bool(
            variable and (variable.shape or (variable.kind == "other" and not self.unit.routines(text)))
        )

    def _span(self, subscript: Node, whole: Span) -> tuple[Span, bool]:
        if subscript.type != "extent_specifier":
            if self.is_array(subscript):
                return Span(form="gathered"), True
            point = self.integer(subscript)
            # A literal is more often meant for another dimension.
            point = self.known.equal.get(point, point) if subscript.type != "number_literal" else point
            return (Span(point, point) if whole == Span() else whole._replace(form="sparse")), False
        low, high, stride = section_parts(subscript)
        if whole != Span() or not (low or high):
            return whole._replace(form="sparse" if stride or low or high else whole.form), True
        step = self.integer(stride).constant if stride else 1
        if not (low and high and step):
            return Span(form="sparse"), True
        ends = [self.integer(low), self.integer(high)][:: 1 if step > 0 else -1]
        return Span(ends[0], ends[1], form="dense" if abs(step) == 1 else "sparse"), True

    def is_array(self, node: Node) -> bool:
        if node.type in DESIGNATORS and (named := self.name(node)):
            return bool(named.free)
        if node.type == "call_expression" and text_of(node.named_children[0]) in (*INQUIRIES, *REDUCTIONS):
            return False
        inner = operands(node)[node.type in ("call_expression", "keyword_argument") :]
        return node.type == "array_literal" or any(map(self.is_array, inner))

    def _integer_variable(self, named: Named) -> Poly:
        variable = named.variable
        if variable.value and not variable.shape:
            value = Expressions(variable.unit, self.call).integer(variable.value)
            if value.constant is not None:
                return value
        points = tuple(span.low for span in named.place.spans if span.is_point and span.low is not None)
        return (
            self.known.value(named.place.key, points)
            if len(points) == len(named.place.spans)
            else self.fresh()
        )

    def _read_name(self, node: Node) -> Value:
        if named := self.name(node):
            for subscript in named.subscripts:
                self.read(subscript)
            is_constant = "parameter" in named.variable.attributes
            if not is_constant:
                self.use(named._replace(place=self.sized(named)), writes=False)
            return Value(
                named.variable.kind in ("real", "complex"),
                bool(named.free),
                is_constant and not named.subscripts,
            )
        name, arguments = text_of(node.named_children[0]), operands(operands(node)[-1])
        if name in self.statement_functions or not (self.unit.routines(name) or name not in OPERATIONS):
            return self._read_intrinsic(name, arguments)
        is_array = any(map(self.is_array, arguments))
        return self.call(node, self.elements if is_array else self.runs) or Value(True, is_array)

    def _read_intrinsic(self, name: str, arguments: list[Node]) -> Value:
        if name in INQUIRIES:
            return Value(name in ("epsilon", "huge", "tiny"), is_constant=True)
        value = combined([self.read(each) for each in arguments])
        if body := self.statement_functions.pop(name, None):
            self.read(body)
            self.statement_functions[name] = body
            return value
        if not value.is_constant and (value.is_real or OPERATIONS[name].get("functions")):
            times = self.elements if value.is_array else self.runs
            self.effects.work.update({what: count * times for what, count in OPERATIONS[name].items()})
        is_real = name in ("real", "dble", "float", "cmplx") or (
            value.is_real and name not in ("int", "nint", "floor")
        )
        return Value(
            is_real, value.is_array and (name not in REDUCTIONS or len(arguments) > 2), value.is_constant
        )

    def _count_arithmetic(self, operator: str, right: Node, by: Value, value: Value) -> None:
        work = {"flops": 1.0, "divisions": float(operator == "/")}
        if operator == "**":
            power = None if by.is_real else self.integer(right).constant
            work = {"flops": 1, "powers": 1} if power is None else {"flops": max(1, abs(power) - 1)}
        times = self.elements if value.is_array else self.runs
        self.effects.work.update({what: count * times for what, count in work.items()})


def operands(node: Node) -> list[Node]:
    return [each for each in node.named_children if each.type != "comment"]


def combined(values: list[Value]) -> Value:
    return Value(
        any(v.is_real for v in values), any(v.is_array for v in values), all(v.is_constant for v in values)
    )


def section_parts(node: Node) -> list[Node | None]:
    """Its lower bound, upper bound and stride."""
    parts: list[Node | None] = [None] * 3
    place = 0
    for child in node.children:
        if child.is_named and child.type != "comment":
            parts[min(place, 2)] = child
        else:
            place += child.type.count(":")
    return parts


def lower_bound(variable: Variable, dimension: int, expressions: Expressions) -> Poly | None:
    """None where only the allocation knows it."""
    if {"allocatable", "pointer"} & variable.attributes or dimension >= len(variable.shape):
        return None
    bounds = variable.shape[dimension]
    low = section_parts(bounds)[0] if bounds.type == "extent_specifier" else None
    return ZERO + expressions.integer(low) if low else ONE


def _whole(variable: Variable, holder: Named | None) -> Named:
    key = f"{holder.place.key}%{variable.name}" if holder else variable.key
    spans, free, subscripts = (holder.place.spans, holder.free, holder.subscripts) if holder else ((), [], [])
    sharing = next((each for each in ("pointer", "target") if each in variable.attributes), "")
    sharing = sharing or "target" * bool(holder and holder.place.sharing)
    extents = (*(holder.place.extents if holder else ()), *_extents(variable))
    fastest = len(spans) if variable.shape or not holder else holder.place.fastest
    whole = (*spans, *[Span()] * len(variable.shape))
    place = Place(key, whole, variable.bytes, sharing, variable.kind == "integer", extents, fastest)
    return Named(place, variable, [*free, *range(len(spans), len(place.spans))], subscripts)


def _extents(variable: Variable) -> list[Span]:
    """As they are when its routine starts."""
    known = variable.unit.program.extents
    if variable not in known:
        known[variable] = extents = [Span(size=math.inf)] * len(variable.shape)
        reader = Expressions(variable.unit, lambda node, runs: None)
        for dimension, bounds in enumerate(variable.shape):
            last = section_parts(bounds)[1] if bounds.type == "extent_specifier" else bounds
            low = lower_bound(variable, dimension, reader)
            if last and "assumed" not in last.type and low:
                high = reader.integer(last)
                extents[dimension] = Span(low, high, (high - low + ONE).constant or math.inf)
    return known[variable]


def _known_sizes(named: Named) -> dict[int, float]:
    spans = named.place.within_extents
    ends = {d: spans[d][:2] for d in named.free if named.place.spans[d].form == "dense"}
    sizes = {d: (high - low + ONE).constant for d, (low, high) in ends.items() if low and high}
    return {d: size for d, size in sizes.items() if size and size > 0}
