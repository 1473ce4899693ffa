"""What a piece of code reads, writes and computes, and how pieces add up."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from perfsweep.fortran.polynomials import ONE, Atom, Poly, at_least

Parallel = Literal["yes", "no", "unknown"]
#: Beyond so many different accesses to one array, they are taken together as one of the whole.
_MOST_USES = 96


class Span(NamedTuple):
    """The subscripts that an access may have in one dimension. Without bounds it may have any."""

    low: Poly | None = None
    high: Poly | None = None
    #: How many it has, in the mean.
    size: float = 1.0
    #: `dense` if it has every one of them, `gathered` if they come from an array, and `computed` if they
    #: follow the index in any other way that is not linear.
    form: Literal["dense", "sparse", "gathered", "computed"] = "dense"
    #: Whether a parallel loop or array syntax runs over it.
    is_spread: bool = False

    @property
    def is_point(self) -> bool:
        return self.low is not None and self.low == self.high

    @property
    def is_opaque(self) -> bool:
        return self.form in ("gathered", "computed")


class Place(NamedTuple):
    #: A variable's key, with any components: `ocean::step::grid%depth`.
    key: str
    #: For the dimensions of all its parts, in their order.
    spans: tuple[Span, ...] = ()
    bytes: int = 8
    #: `pointer` or `target` if another name may stand for the same memory.
    sharing: str = ""
    is_integer: bool = False
    #: The declared bounds of each dimension. The size is infinite unless they are numbers.
    extents: tuple[Span, ...] = ()
    #: The dimension along which its elements are neighbours: the first of its last part that has any.
    fastest: int = 0

    @property
    def by_stride(self) -> tuple[Span, ...]:
        return (*self.spans[self.fastest :], *self.spans[: self.fastest])

    @property
    def elements(self) -> float:
        pairs = zip(self.spans, self.extents, strict=False)
        return math.prod(min(span.size, extent.size) for span, extent in pairs)

    @property
    def within_extents(self) -> tuple[Span, ...]:
        pairs = itertools.zip_longest(self.spans, self.extents[: len(self.spans)])
        return tuple(extent if extent and span.low is None else span for span, extent in pairs)


class Use(NamedTuple):
    place: Place
    writes: bool
    #: For a read, that it may see a value from before the piece.
    is_exposed: bool = False
    #: The operator, if it is part of a reduction; `index` for the variable of a loop.
    operator: str = ""
    #: For a scalar's read, the branches that it lies in.
    guards: frozenset["Guard"] = frozenset()


class Guard(NamedTuple):
    """One branch of an `if`. Two are equal if their conditions are, and nothing in those has changed."""

    conditions: tuple[str, ...]
    #: The keys of their variables, each with the moment of its last change.
    versions: frozenset[tuple[str, int]]


class Obstacle(NamedTuple):
    verdict: Parallel
    why: str
    file: str
    line: int
    ran: bool = True
    #: What is usually so and would remove it, but was not proved.
    unless: Literal["", "pointers differ", "it is scratch"] = ""

    @property
    def is_remote(self) -> bool:
        """Whether it seldom holds a port back. Code that never ran is mostly an error's path."""
        return bool(self.unless) or not self.ran


class Jump(NamedTuple):
    word: str
    #: The name of the loop that it leaves, if it gives one.
    target: str
    line: int


@dataclass
class Effects:
    """Counts are totals over the run."""

    #: With how many elements it touched, and the file and line where it is first met.
    uses: dict[Use, tuple[float, str, int]] = field(default_factory=dict)
    #: By key, the parts that are written whatever happens.
    written: dict[str, list[tuple[Span, ...]]] = field(default_factory=dict)
    #: flops, divisions, functions, powers and steps.
    work: Counter[str] = field(default_factory=Counter)
    obstacles: dict[Obstacle, None] = field(default_factory=dict)
    jumps: list[Jump] = field(default_factory=list)
    #: Like `written`, for the paths that get as far as the end.
    _covered: dict[str, list[tuple[Span, ...]]] = field(default_factory=dict)
    #: The scalars that are surely written in a branch.
    guarded: set[tuple[Guard, str]] = field(default_factory=set)

    def read(self, place: Place, count: float, file: str, line: int, operator: str = "") -> None:
        self.add(Use(place, False, True, operator), (count, file, line))

    def write(self, place: Place, count: float, file: str, line: int, operator: str = "") -> None:
        self.add(Use(place, True, False, operator), (count, file, line))

    def surely(self, key: str, spans: tuple[Span, ...]) -> None:
        if all(span.form == "dense" for span in spans):
            for known in (self._covered, *[self.written] * (not self.jumps)):
                known[key] = _joined(known.get(key, []), spans)

    def add(self, use: Use, seen: tuple[float, str, int], is_other_path: bool = False) -> None:
        """An element that is used twice in a row is loaded once."""
        if use.is_exposed and not is_other_path and self._covers(use):
            use = use._replace(is_exposed=False, guards=frozenset())
        count, file, line = self.uses.get(use, (0.0, *seen[1:]))
        is_again = not is_other_path and all(span.is_point for span in use.place.spans)
        self.uses[use] = max(count, seen[0]) if is_again else count + seen[0], file, line

    def then(self, later: "Effects") -> None:
        for use, seen in later.uses.items():
            self.add(use, seen)
        for key, parts in later.written.items():
            for spans in parts:
                self.surely(key, spans)
        self.guarded |= later.guarded
        self._take_rest(later)

    def under(self, guard: Guard) -> "Effects":
        """Notes that all this is one branch."""
        for use in [use for use in self.uses if use.is_exposed and not use.place.spans]:
            self.uses[use._replace(guards=use.guards | {guard})] = self.uses.pop(use)
        self.guarded = {(guard, key) for key, parts in self.written.items() if parts == [()]}
        return self

    @classmethod
    def either(cls, paths: "list[Effects]") -> "Effects":
        merged = cls()
        for path in paths:
            for use, seen in path.uses.items():
                merged.add(use, seen, is_other_path=True)
        for key, parts in paths[0].written.items():
            for spans in parts:
                if all(any(contains(own, spans) for own in path.written.get(key, [])) for path in paths[1:]):
                    merged.surely(key, spans)
        for path in paths:
            merged._take_rest(path)
        return merged

    def without(self, parts: "list[Effects]") -> "Effects":
        """The uses, work and obstacles that are not those of some of its parts."""
        others = Effects.either([Effects(), *parts])
        return Effects(
            {use: seen for use, seen in self.uses.items() if use not in others.uses},
            work=self.work - others.work,
            obstacles={each: None for each in self.obstacles if each not in others.obstacles},
        )

    def by_key(self) -> dict[str, list[Use]]:
        groups = defaultdict(list)
        for use in self.uses:
            groups[use.place.key].append(use)
        return groups

    def keys(self, *, exposed: bool = False) -> set[str]:
        """Of what is written, or else of what is read from before."""
        return {use.place.key for use in self.uses if (use.is_exposed if exposed else use.writes)}

    def compact(self) -> None:
        for uses in (each for each in self.by_key().values() if len(each) > _MOST_USES):
            for use in uses:
                columns = zip(*(each.place.spans for each in uses), strict=False)
                spans = tuple(_common(column) for column in columns)
                self.add(use._replace(place=use.place._replace(spans=spans)), self.uses.pop(use), True)

    def _covers(self, use: Use) -> bool:
        place = use.place
        if any((guard, place.key) in self.guarded for guard in use.guards):
            return True
        parts = (spans for key in prefixes(place.key) for spans in self._covered.get(key, []))
        return any(contains(spans, place.within_extents) for spans in parts)

    def _take_rest(self, other: "Effects") -> None:
        self.work.update(other.work)
        self.obstacles |= other.obstacles
        self.jumps += other.jumps


def prefixes(key: str) -> list[str]:
    """A component, and the variables that hold it."""
    return [key] if "%" not in key else [key, *prefixes(key.rpartition("%")[0])]


def contains(outer: Iterable[Span], inner: Iterable[Span]) -> bool:
    return all(_contains(one, other) for one, other in zip(outer, inner, strict=False))


def filled(spans: tuple[Span, ...], extents: tuple[Span, ...]) -> tuple[Span, ...]:
    """Without bounds in each dimension that they fill."""
    pairs = itertools.zip_longest(spans, extents[: len(spans)])
    return tuple(
        span._replace(low=None, high=None) if extent and span[:2] == extent[:2] else span
        for span, extent in pairs
    )


def widened(span: Span, index: Atom, ends: tuple[Poly, Poly], trips: float, is_parallel: bool) -> Span:
    """Over all iterations of a loop, whose index runs between the two ends."""
    if span.low is None or span.high is None or max(span.low.latest, span.high.latest) < index.born:
        # An inner loop has met an index array, which this loop may go through as well.
        return span._replace(size=span.size * trips) if span.is_opaque else span
    low, high = span.low.split(index), span.high.split(index)
    if not (low and high):
        size = span.size * trips if span.is_point else max(span.size, trips)
        return Span(
            size=size, form="gathered" if span.low.has_element else "computed", is_spread=span.is_spread
        )
    rises = all(factor > 0 for slope in (low[0], high[0]) for factor in slope.terms.values())
    if not rises and any(factor > 0 for slope in (low[0], high[0]) for factor in slope.terms.values()):
        return Span(size=span.size * trips, form="sparse", is_spread=span.is_spread)
    first, last = ends if rises else ends[::-1]
    is_unit = low[0] == high[0] and low[0].constant in (1, -1)
    is_tiled = low[0] == high[0] == high[1] - low[1] + ONE
    size = span.size + trips - 1 if is_unit or low[0] != high[0] else span.size * trips
    form = span.form if is_unit or is_tiled else "sparse"
    return Span(low[0] * first + low[1], high[0] * last + high[1], size, form, span.is_spread or is_parallel)


def _contains(outer: Span, inner: Span) -> bool:
    if outer.low is None or outer.high is None:
        return True
    if inner.low is None or inner.high is None:
        return False
    # A range that is the same throughout is taken not to be empty.
    is_end = inner.is_point and inner.low in (outer.low, outer.high) and not (outer.high - outer.low).latest
    return is_end or (at_least(inner.low - outer.low, 0) and at_least(outer.high - inner.high, 0))


def _joined(parts: list[tuple[Span, ...]], new: tuple[Span, ...]) -> list[tuple[Span, ...]]:
    """Two parts that touch along one dimension become one."""
    for part in parts:
        if contains(part, new):
            return parts
        differing = [d for d, (one, other) in enumerate(zip(part, new, strict=False)) if one[:2] != other[:2]]
        if len(differing) == 1 and len(part) == len(new):
            (d,) = differing
            for before, after in ((part[d], new[d]), (new[d], part[d])):
                if before.high is not None and after.low == before.high + ONE:
                    whole = (*new[:d], Span(before.low, after.high, before.size + after.size), *new[d + 1 :])
                    return _joined([each for each in parts if each is not part], whole)
    return [*parts[-_MOST_USES:], new]


def _common(spans: tuple[Span, ...]) -> Span:
    largest = max(spans, key=lambda span: span.size)
    return largest if len({span[:2] for span in spans}) == 1 else Span(size=largest.size, form="sparse")
