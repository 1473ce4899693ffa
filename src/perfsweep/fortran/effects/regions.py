"""Parts of arrays, as a range of subscripts in each dimension."""

from typing import NamedTuple

from perfsweep.fortran.effects.facts import Fact, Facts, at_most, implies
from perfsweep.fortran.effects.polynomials import ZERO, Atom, Poly, limits, linear


class Span(NamedTuple):
    """The subscripts that an access may have in one dimension. An end that is None is not known."""

    low: Poly | None = None
    high: Poly | None = None

    @property
    def is_point(self) -> bool:
        return self.low is self.high and self.low is not None

    @property
    def latest(self) -> int:
        return max(self.low.latest if self.low else 0, self.high.latest if self.high else 0)


#: One for each dimension of each part of a path, in their order.
Spans = tuple[Span, ...]
ANYWHERE = Span()


class Box(NamedTuple):
    """Elements that are all written, if the facts hold."""

    spans: Spans
    #: The declared bounds.
    extents: Spans
    facts: Facts

    def covers(self, spans: Spans, facts: Facts) -> bool:
        """No subscript lies outside the declared bounds."""
        if not implies(facts, self.facts):
            return False
        for own, extent, other in zip(self.spans, self.extents, spans, strict=False):
            if not (_is_below(own.low, other.low, facts) or _is_below(own.low, extent.low, facts)):
                return False
            if not (_is_below(other.high, own.high, facts) or _is_below(extent.high, own.high, facts)):
                return False
        return True

    def joined(self, other: "Box") -> "Box | None":
        """Two that touch along one dimension make one."""
        differing = [d for d, (a, b) in enumerate(zip(self.spans, other.spans, strict=True)) if a != b]
        if len(differing) != 1 or not (self.facts <= other.facts or other.facts <= self.facts):
            return None
        (d,) = differing
        for before, after in ((self.spans[d], other.spans[d]), (other.spans[d], self.spans[d])):
            if before.high and after.low and (after.low - before.high).constant in (0, 1):
                spans = (*self.spans[:d], Span(before.low, after.high), *self.spans[d + 1 :])
                return Box(spans, self.extents, self.facts | other.facts)
        return None


class Range(NamedTuple):
    """The values of a loop's index: each integer between the ends, of which one may not be known."""

    counter: Atom
    low: Poly
    high: Poly | None
    #: The step, where the index counts the iterations. The language forbids it to be zero.
    stride: Poly | None = None


def widened(span: Span, loop: Range) -> Span:
    """All that it may hold in any iteration."""
    if span.latest < loop.counter.born:
        return span
    # Where it holds anything, its width is not negative.
    width = frozenset({Fact(span.high - span.low, ">=")} if span.low and span.high else ())
    return Span(_extreme(span.low, loop, width, upper=False), _extreme(span.high, loop, width, upper=True))


def hull(spans: list[Span]) -> Span:
    def outermost(ends: list[Poly | None], sign: int) -> Poly | None:
        known = [end for end in ends if end and ends[0] and end.terms == ends[0].terms]
        return max(known, key=lambda end: sign * end.offset) if len(known) == len(ends) else None

    return Span(outermost([span.low for span in spans], -1), outermost([span.high for span in spans], 1))


def _extreme(end: Poly | None, loop: Range, facts: Facts, *, upper: bool) -> Poly | None:
    for slope, rest in (
        filter(None, (linear(each, loop.counter) for each in limits(end, upper=upper))) if end else ()
    ):
        if slope is ZERO:
            return rest
        rises, falls = at_most(ZERO, slope, facts), at_most(slope, ZERO, facts)
        if (rises or falls) and (index := loop.high if rises == upper else loop.low):
            return slope * index + rest
    return None


def _is_below(low: Poly | None, high: Poly | None, facts: Facts) -> bool:
    return low is not None and high is not None and at_most(low, high, facts)
