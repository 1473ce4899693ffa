"""A routine's effects, as its caller sees them."""

import functools
from dataclasses import dataclass, field

from tree_sitter import Node

from perfsweep.fortran.accesses import text_of
from perfsweep.fortran.effects import Effects, Place, Span, filled
from perfsweep.fortran.expressions import Expressions, Named, lower_bound, operands
from perfsweep.fortran.polynomials import Atom, Poly
from perfsweep.fortran.symbols import Unit


@dataclass
class Summary:
    """Without its local variables. Counts are of all its calls."""

    unit: Unit
    calls: float
    effects: Effects = field(default_factory=Effects)


def callees(
    unit: Unit, target: Node, arguments: list[Node], reader: Expressions
) -> list[tuple[Unit, list[Node]]]:
    """Each routine that it may be, with the arguments. A binding that may be overridden is unknown."""
    if target.type != "derived_type_member_expression":
        found = [each for each in unit.routines(text_of(target)) if len(each.dummies) >= len(arguments)]
        alike = [each for each in found if _ranks_fit(each, arguments, reader)] if len(found) > 1 else []
        return [(each, arguments) for each in alike or found]
    holder, member = operands(target)[0], text_of(operands(target)[-1])
    named = reader.name(holder)
    if not named or named.variable.subtype in unit.program.extended:
        return []
    for owner, derived in named.variable.unit.lineage(named.variable.subtype):
        if member in derived.bindings:
            name, passes = derived.bindings[member]
            return [(each, [holder] * passes + arguments) for each in owner.routines(name)]
    return []


def _ranks_fit(callee: Unit, arguments: list[Node], reader: Expressions) -> bool:
    pairs = (
        (callee.variables.get(name), reader.name(node))
        for name, node in zip(callee.dummies, arguments, strict=False)
    )
    return all(
        (len(dummy.shape), dummy.kind) == (len(named.free), named.variable.kind)
        for dummy, named in pairs
        if dummy and named
    )


class Call:
    def __init__(self, summary: Summary, arguments: list[Node], reader: Expressions) -> None:
        self.summary, self.reader, callee = summary, reader, summary.unit
        self.nodes = {
            text_of(node.named_children[0]) if node.type == "keyword_argument" else name: (
                operands(node)[-1] if node.type == "keyword_argument" else node
            )
            for name, node in zip(callee.dummies, arguments, strict=False)
        }
        self.named = {name: named for name, node in self.nodes.items() if (named := reader.name(node))}
        self.prefix = f"{callee.label}::"
        self._value = functools.cache(self._atom)
        self._offset = functools.cache(self._find_offset)

    def effects(self, runs: float) -> Effects:
        """Also reads the arguments, which happens before the call."""
        reader, callee = self.reader, self.summary.unit
        for name, node in self.nodes.items():
            dummy = callee.variables.get(name)
            if name not in self.named or (dummy and "value" in dummy.attributes):
                reader.read(node)
            for subscript in self.named[name].subscripts if name in self.named else []:
                reader.read(subscript)
        own, effects = self.summary.effects, Effects()
        share = runs / self.summary.calls if self.summary.calls else 0
        for use, (count, file, line) in own.uses.items():
            if place := self.place(use.place)[0]:
                effects.add(
                    use._replace(place=place, guards=frozenset()),
                    (count * share, file, line),
                    is_other_path=True,
                )
        for key, parts in own.written.items():
            for place, is_exact in (self.place(Place(key, spans)) for spans in parts):
                if place and is_exact:
                    effects.surely(place.key, filled(place.spans, place.extents))
        for name, actual in self.named.items():
            # Its shape differs, so what is written cannot be traced. But nothing in it survives the call.
            dummy = callee.variables.get(name)
            if dummy and "intent(out)" in dummy.attributes and 0 < len(dummy.shape) < len(actual.free):
                effects.surely(actual.place.key, actual.place.spans)
        effects.work.update({what: count * share for what, count in own.work.items()})
        effects.obstacles |= own.obstacles
        return effects

    def place(self, place: Place) -> tuple[Place | None, bool]:
        """In the caller's terms, and whether it is no larger than the callee's. None for a temporary."""
        spans = [span._replace(low=self._poly(span.low), high=self._poly(span.high)) for span in place.spans]
        name, rest = self._dummy(place.key)
        if not name:
            return place._replace(spans=tuple(spans)), True
        if name not in self.named or "parameter" in self.named[name].variable.attributes:
            return None, False
        actual, dummy = self.named[name], self.summary.unit.variables.get(name)
        rank = len(dummy.shape) if dummy else 0
        outer, is_exact = self._spans(name, actual, spans[:rank])
        sharing = place.sharing if rest or not actual.place.sharing else actual.place.sharing
        extents = (*actual.place.extents, *place.extents[rank:])
        key, whole = actual.place.key + rest, (*outer, *spans[rank:])
        fastest = len(outer) + place.fastest - rank if len(spans) > rank else actual.place.fastest
        return Place(key, whole, place.bytes, sharing, place.is_integer, extents, fastest), is_exact

    def _spans(self, name: str, actual: Named, own: list[Span]) -> tuple[list[Span], bool]:
        spans, free = [*actual.place.spans], actual.free
        if not own:
            return [*self.reader.sized(actual).spans], True
        if len(free) != len(own):
            # Storage association: an element stands for the start of a run, or the shape differs.
            first = len(spans) - len(actual.variable.shape)
            reach = free or [*range(first, min(first + len(own), len(spans)))]
            size = functools.reduce(float.__mul__, (float(span.size) for span in own))
            start, low = spans[reach[0]] if reach else Span(), self._dummy_low(name, 0)
            for dimension in reach:
                spans[dimension] = Span(
                    size=size ** (1 / len(reach)), form="sparse", is_spread=own[0].is_spread
                )
            if len(own) == 1 and not free and start.low is not None and low is not None:
                spans[reach[0]] = _shifted(own[0], start.low - low) or spans[reach[0]]
            return spans, False
        is_exact = True
        for number, (dimension, span) in enumerate(zip(free, own, strict=True)):
            offset = self._offset(name, number)
            moved = _shifted(span, offset) if offset is not None else None
            # All of a dummy whose shape is given need not be all of its argument.
            is_whole = span.low is None and span.form == "dense"
            is_exact &= bool(moved) or is_whole
            form = spans[dimension].form if is_whole else "sparse" if span.form == "dense" else span.form
            spans[dimension] = moved or spans[dimension]._replace(
                size=span.size, form=form, is_spread=span.is_spread
            )
        return spans, is_exact

    def _find_offset(self, name: str, number: int) -> Poly | None:
        actual = self.named[name]
        dimension, variable = actual.free[number], actual.variable
        span, own = actual.place.spans[dimension], dimension - len(actual.place.spans) + len(variable.shape)
        low = self._dummy_low(name, number)
        if low is None:
            return Poly()
        if span.form != "dense" or own < 0:
            return None
        start = (
            span.low
            if span.low is not None
            else lower_bound(variable, own, Expressions(variable.unit, self.reader.call))
        )
        unknown = self.reader.known.value(f"{actual.place.key}%?shape", (Poly.of(own),))
        return (unknown if start is None else start) - low

    def _dummy_low(self, name: str, number: int) -> Poly | None:
        callee = self.summary.unit
        return self._poly(lower_bound(callee.variables[name], number, Expressions(callee, self.reader.call)))

    def _dummy(self, key: str) -> tuple[str, str]:
        """Its name and any components, if the key is a dummy argument's."""
        name, mark, rest = key.removeprefix(self.prefix).partition("%")
        return (
            (name, mark + rest)
            if key.startswith(self.prefix) and name in self.summary.unit.dummies
            else ("", "")
        )

    def _poly(self, poly: Poly | None) -> Poly | None:
        return poly if poly is None or poly.constant is not None else poly.substituted(self._value)

    def _atom(self, atom: Atom) -> Poly:
        name, rest = self._dummy(atom.name)
        if atom.born:
            return self.reader.fresh()
        if atom.name == "/":
            return atom.parts[0].over(atom.parts[1])
        if not name:
            return self.reader.known.value(atom.name, atom.parts) if "::" in atom.name else Poly.of(atom)
        if name in self.nodes and not (rest or atom.parts):
            return self.reader.integer(self.nodes[name])
        actual = self.named.get(name)
        if not actual or (actual.subscripts and rest != "%?shape"):
            return self.reader.fresh()
        ends = [end for d in actual.free for end in actual.place.spans[d][:2] if isinstance(end, Poly)]
        return self.reader.known.value(actual.place.key + rest, (*atom.parts, *ends))


def _shifted(span: Span, offset: Poly) -> Span | None:
    if span.low is None or span.high is None:
        return None
    return span._replace(low=span.low + offset, high=span.high + offset)
