"""Whether two accesses in different iterations of a loop can touch the same element."""

import itertools
import math

from perfsweep.fortran.effects.facts import Facts, at_most
from perfsweep.fortran.effects.polynomials import ONE, ZERO, Poly, limits, linear
from perfsweep.fortran.effects.regions import Range, Span, Spans, widened


def are_apart(one: Spans, other: Spans, loop: Range, facts: Facts) -> bool:
    """One dimension has to prove it."""
    return any(_by_index(a, b, loop, facts) for a, b in zip(one, other, strict=False)) or any(
        _by_range(widened(a, loop), widened(b, loop), facts) for a, b in zip(one, other, strict=False)
    )


def run_time_difference(one: Spans, other: Spans, loop: Range) -> tuple[Poly, Poly] | None:
    """Two subscripts that the loop does not change. If they differ, the accesses are apart."""
    for a, b in reversed([*zip(one, other, strict=False)]):
        is_fixed = a.is_point and b.is_point and max(a.latest, b.latest) < loop.counter.born
        if is_fixed and a.low and b.low and (a.low - b.low).terms:
            return a.low, b.low
    return None


def _by_index(one: Span, other: Span, loop: Range, facts: Facts) -> bool:
    """Both move with the index, and each iteration's part ends before the next one's begins."""
    sides = [(one.low, False), (one.high, True), (other.low, False), (other.high, True)]
    choices = [
        [*filter(None, (linear(each, loop.counter) for each in limits(end, upper=upper)))] if end else []
        for end, upper in sides
    ]
    for (slope, low), (s1, high), (s2, other_low), (s3, other_high) in itertools.product(*choices):
        if (
            one.is_point
            and other.is_point
            and slope is s1
            and s2 is s3
            and low is high
            and other_low is other_high
        ):
            if _never_equal(slope, s2, low - other_low):
                return True
            # A slope that is no number could be zero, unless it is the loop's own step.
            if slope is s2 and low is other_low and loop.stride and slope.over(loop.stride).constant:
                return True
        if slope is not ZERO and slope is s1 is s2 is s3:
            gaps = high - other_low, other_high - low
            if any(all(at_most(gap + ONE, stride, facts) for gap in gaps) for stride in (slope, -slope)):
                return True
    return False


def _by_range(one: Span, other: Span, facts: Facts) -> bool:
    pairs = ((one.high, other.low), (other.high, one.low))
    return any(end and start and at_most(end + 1, start, facts) for end, start in pairs)


def _never_equal(slope: Poly, other_slope: Poly, offset: Poly) -> bool:
    if slope.constant is None or other_slope.constant is None or offset.constant is None:
        return False
    return offset.constant % (math.gcd(slope.constant, other_slope.constant) or 1) != 0
