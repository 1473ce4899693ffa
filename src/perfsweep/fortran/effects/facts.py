"""What holds on the way to a statement, and what follows from it."""

from typing import Literal, NamedTuple

from perfsweep.fortran.effects.polynomials import ZERO, Poly, limits


class Fact(NamedTuple):
    """How a value compares with zero. A logical value is true if it is not zero."""

    value: Poly
    relation: Literal[">=", "==", "/="]

    @property
    def negated(self) -> "Fact":
        if self.relation == ">=":
            return Fact(-self.value - 1, ">=")
        return Fact(self.value, "==" if self.relation == "/=" else "/=")

    @property
    def truth(self) -> bool | None:
        """If constants settle it."""
        if (value := self.value.constant) is None:
            return None
        return value >= 0 if self.relation == ">=" else (value == 0) == (self.relation == "==")


Facts = frozenset[Fact]
NO_FACTS: Facts = frozenset()


def at_most(low: Poly, high: Poly, facts: Facts = NO_FACTS) -> bool:
    """Whether it is certain that low <= high."""
    if low.terms == high.terms:
        return low.offset <= high.offset
    for value in limits(high - low, upper=False):
        if not value.terms and value.offset >= 0:
            return True
        for known, relation in facts:
            if known.terms == value.terms and relation != "/=" and value.offset >= known.offset:
                return True
    return False


def implies(known: Facts, wanted: Facts) -> bool:
    return wanted <= known or all(
        each.relation == ">=" and at_most(ZERO, each.value, known) for each in wanted - known
    )


def older(facts: Facts, born: int) -> Facts:
    return frozenset(each for each in facts if each.value.latest < born)
