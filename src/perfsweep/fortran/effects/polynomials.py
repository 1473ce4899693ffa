"""Integer expressions as sums of products, so that two subscripts can be subtracted.

Equal ones are the same object, which makes them quick to compare and to hash.
"""

import functools
import itertools
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

#: Ticks as the source is read. 0 stands for the start of whichever routine is being read.
CLOCK = itertools.count(1)
_SERIALS = itertools.count()
AtomKind = Literal["value", "index", "function", "present", "layout", "unknown"]


@dataclass(frozen=True, eq=False, slots=True)
class Atom:
    """A value that is not known, and that never changes. A variable that changes gets a new one."""

    kind: AtomKind
    #: The path of a variable, the name of a function or of an index, or an optional argument.
    what: Any
    born: int
    #: Subscripts or arguments.
    parts: "tuple[Poly, ...]"
    #: The birth of its youngest part.
    latest: int
    serial: int


Product = tuple[Atom, ...]
Terms = frozenset[tuple[Product, int]]


@dataclass(frozen=True, eq=False, slots=True)
class Poly:
    terms: Terms
    offset: int
    latest: int

    @property
    def constant(self) -> int | None:
        return None if self.terms else self.offset

    @property
    def atom(self) -> Atom | None:
        """If it is nothing else."""
        if len(self.terms) != 1 or self.offset:
            return None
        ((atoms, factor),) = self.terms
        return atoms[0] if factor == 1 and len(atoms) == 1 else None

    def atoms(self) -> Iterator[Atom]:
        """With those inside others."""
        for each in (each for atoms, _ in self.terms for each in atoms):
            yield each
            for part in each.parts:
                yield from part.atoms()

    def __add__(self, other: "Poly | int") -> "Poly":
        if isinstance(other, int):
            return _poly(self.terms, self.offset + other)
        return _poly(_sum(self.terms, other.terms, 1), self.offset + other.offset)

    def __sub__(self, other: "Poly | int") -> "Poly":
        if isinstance(other, int):
            return _poly(self.terms, self.offset - other)
        return _poly(_sum(self.terms, other.terms, -1), self.offset - other.offset)

    def __neg__(self) -> "Poly":
        return ZERO - self

    def __mul__(self, other: "Poly") -> "Poly":
        return self if other is ONE else other if self is ONE else _product(self, other)

    def over(self, divisor: "Poly") -> "Poly":
        """Fortran's division. It stays an atom unless it is exact."""
        if len(below := _all_terms(divisor)) == 1:
            ((atoms, by),) = below
            own = [(Counter(each), factor) for each, factor in _all_terms(self)]
            if all(factor % by == 0 and each >= Counter(atoms) for each, factor in own):
                return _from_terms(
                    [((*(each - Counter(atoms)).elements(),), factor // by) for each, factor in own]
                )
        return function("/", self, divisor)

    def substituted(self, value: Callable[[Atom], "Poly"]) -> "Poly":
        total = number(self.offset)
        for atoms, factor in self.terms:
            product = number(factor)
            for each in atoms:
                product *= value(each)
            total += product
        return total


@functools.cache
def atom(kind: AtomKind, what: Any, born: int, parts: tuple[Poly, ...]) -> Poly:
    latest = max([born, *(part.latest for part in parts)])
    return _poly(frozenset({((Atom(kind, what, born, parts, latest, next(_SERIALS)),), 1)}), 0)


def number(value: int) -> Poly:
    return _poly(_NO_TERMS, value)


def function(name: str, *parts: Poly) -> Poly:
    return atom("function", name, 0, parts)


def fresh() -> Poly:
    return atom("unknown", None, next(CLOCK), ())


@functools.lru_cache(maxsize=2**16)
def linear(value: Poly, index: Atom) -> tuple[Poly, Poly] | None:
    """As slope * index + rest. None unless both are older than the index."""
    if value.latest < index.born:
        return ZERO, value
    slope, rest = [], [((), value.offset), *((atoms, f) for atoms, f in value.terms if index not in atoms)]
    for atoms, factor in value.terms:
        if index in atoms:
            place = atoms.index(index)
            slope.append((atoms[:place] + atoms[place + 1 :], factor))
    parts = _from_terms(slope), _from_terms(rest)
    return parts if max(part.latest for part in parts) < index.born else None


def limits(value: Poly, *, upper: bool) -> Iterator[Poly]:
    """Itself, and what it cannot pass because of a `min` or `max` in it."""
    yield value
    for atoms, factor in sorted(value.terms, key=lambda term: term[0][0].serial):
        if len(atoms) == 1 and atoms[0].what == ("min" if (factor > 0) == upper else "max"):
            rest = _poly(value.terms - {(atoms, factor)}, value.offset)
            for part in atoms[0].parts:
                yield from limits(rest + number(factor) * part, upper=upper)
            return


@functools.cache
def _poly(terms: Terms, offset: int) -> Poly:
    return Poly(terms, offset, max((each.latest for atoms, _ in terms for each in atoms), default=0))


@functools.lru_cache(maxsize=2**16)
def _sum(ours: Terms, theirs: Terms, sign: int) -> Terms:
    total = dict(ours)
    for atoms, factor in theirs:
        total[atoms] = total.get(atoms, 0) + sign * factor
    return frozenset(term for term in total.items() if term[1])


@functools.lru_cache(maxsize=2**14)
def _product(one: Poly, other: Poly) -> Poly:
    pairs = itertools.product(_all_terms(one), _all_terms(other))
    return _from_terms([((*a, *b), f * g) for (a, f), (b, g) in pairs])


def _all_terms(value: Poly) -> list[tuple[Product, int]]:
    return [*value.terms, ((), value.offset)] if value.offset else [*value.terms]


def _from_terms(terms: list[tuple[Product, int]]) -> Poly:
    total: Counter[Product] = Counter()
    for atoms, factor in terms:
        total[tuple(sorted(atoms, key=lambda each: each.serial))] += factor
    offset = total.pop((), 0)
    return _poly(frozenset(term for term in total.items() if term[1]), offset)


_NO_TERMS: Terms = frozenset()
ZERO, ONE = number(0), number(1)
