"""Integer expressions as sums of products, so that two subscripts can be subtracted."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple


class Atom(NamedTuple):
    """A value that is not known: a variable, an element, `min`, `max` or any other function of its parts."""

    name: str
    #: When it last changed, by a clock that ticks as the source is read. 0 is the routine's start.
    born: int = 0
    parts: tuple["Poly", ...] = ()

    @property
    def latest(self) -> int:
        return max([self.born, *(part.latest for part in self.parts)])


class Poly:
    __slots__ = ("_hash", "latest", "terms")

    def __init__(self, terms: Iterable[tuple[tuple[Atom, ...], int]] = ()) -> None:
        total: Counter[tuple[Atom, ...]] = Counter()
        for atoms, factor in terms:
            total[atoms] += factor
        self.terms = {atoms: factor for atoms, factor in total.items() if factor}
        self.latest: int = max((atom.latest for atoms in self.terms for atom in atoms), default=0)
        self._hash = hash(frozenset(self.terms.items()))

    @classmethod
    def of(cls, value: "Atom | int") -> "Poly":
        return cls([((), value) if isinstance(value, int) else ((value,), 1)])

    @property
    def constant(self) -> int | None:
        return None if self.terms.keys() - {()} else self.terms.get((), 0)

    @property
    def has_element(self) -> bool:
        """Of an array. Only a variable's key has a colon, and `?` marks an array's shape."""
        atoms = (atom for product in self.terms for atom in product if atom.parts)
        return any(
            (":" in atom.name and "?" not in atom.name) or any(part.has_element for part in atom.parts)
            for atom in atoms
        )

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Poly) and self.terms == other.terms

    def __add__(self, other: "Poly") -> "Poly":
        return Poly([*self.terms.items(), *other.terms.items()])

    def __neg__(self) -> "Poly":
        return Poly((atoms, -factor) for atoms, factor in self.terms.items())

    def __sub__(self, other: "Poly") -> "Poly":
        return self + -other

    def __mul__(self, other: "Poly") -> "Poly":
        pairs = itertools.product(self.terms.items(), other.terms.items())
        return Poly((tuple(sorted((*a, *b), key=hash)), f * g) for (a, f), (b, g) in pairs)

    def over(self, divisor: "Poly") -> "Poly":
        """Fortran's division. It stays an atom unless it is exact, or of two numbers."""
        if self.constant is not None and divisor.constant:
            return Poly.of(int(self.constant / divisor.constant))
        if len(divisor.terms) == 1:
            ((below, by),) = divisor.terms.items()
            if all(
                factor % by == 0 and Counter(atoms) >= Counter(below) for atoms, factor in self.terms.items()
            ):
                rests = ((Counter(atoms) - Counter(below), factor) for atoms, factor in self.terms.items())
                return Poly(
                    (tuple(sorted(rest.elements(), key=hash)), factor // by) for rest, factor in rests
                )
        return Poly.of(Atom("/", 0, (self, divisor)))

    def split(self, index: Atom) -> "tuple[Poly, Poly] | None":
        """As slope * index + rest. None unless both are older than the index."""
        slope = Poly((_without(atoms, index), f) for atoms, f in self.terms.items() if index in atoms)
        rest = Poly((atoms, factor) for atoms, factor in self.terms.items() if index not in atoms)
        return (slope, rest) if max(slope.latest, rest.latest) < index.born else None

    def substituted(self, value: Callable[[Atom], "Poly"]) -> "Poly":
        """`value` gets each atom with its parts already done."""
        total = ZERO
        for atoms, factor in self.terms.items():
            product = Poly.of(factor)
            for atom in atoms:
                product *= value(atom._replace(parts=tuple(part.substituted(value) for part in atom.parts)))
            total += product
        return total

    def bounds(self, upper: bool) -> Iterator["Poly"]:
        """Itself, and what it cannot pass because of a `min` or `max` in it."""
        yield self
        for atoms, factor in self.terms.items():
            if len(atoms) == 1 and atoms[0].name == ("min" if (factor > 0) == upper else "max"):
                for part in atoms[0].parts:
                    yield from (self + Poly.of(factor) * (part - Poly.of(atoms[0]))).bounds(upper)
                return


def at_least(value: Poly, least: int) -> bool:
    return value.constant is not None and value.constant >= least


def _without(atoms: tuple[Atom, ...], index: Atom) -> tuple[Atom, ...]:
    place = atoms.index(index)
    return atoms[:place] + atoms[place + 1 :]


ZERO, ONE = Poly(), Poly.of(1)
