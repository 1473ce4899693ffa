"""A loop as it ran: its verdict, and the effects of all its iterations."""

from collections.abc import Callable
from dataclasses import dataclass, field

from perfsweep.fortran.dependence import Judgement
from perfsweep.fortran.effects import Effects, Span, Use, contains, filled, widened
from perfsweep.fortran.polynomials import ONE, Atom, Poly, at_least


@dataclass(eq=False)
class Loop:
    """An array statement is one too, with no name."""

    name: str
    first: int
    last: int
    entries: float
    iterations: float
    outer: "Loop | None"
    #: Of its variable.
    key: str = ""
    index: Atom = field(default_factory=lambda: Atom("none"))
    judgement: Judgement = field(default_factory=Judgement)
    #: One iteration, and all of them.
    body: Effects = field(default_factory=Effects)
    whole: Effects = field(default_factory=Effects)
    #: The loop that is its only statement, if that has the same bounds in each iteration.
    tight: "Loop | None" = None
    is_rectangular: bool = True
    #: The keys of what may be read after it.
    live: set[str] = field(default_factory=set)

    @property
    def trips(self) -> float:
        return self.iterations / self.entries if self.entries else 1.0

    @property
    def chain(self) -> "list[Loop]":
        """Outermost first."""
        return [*self.outer.chain, self] if self.outer else [self]

    def collapsed(self, given: int, is_free: "Callable[[Loop], bool]") -> "list[Loop]":
        """Itself, and the inner loops that one directive can share out with it, or is `given` to."""
        loops = [self]
        while (inner := loops[-1].tight) and inner.is_rectangular:
            has_own_reduction = inner.judgement.reductions.keys() - self.judgement.reductions.keys()
            if len(loops) >= given and (has_own_reduction or not is_free(inner)):
                break
            loops.append(inner)
        return loops


def all_iterations(
    loop: Loop, ends: tuple[Poly, Poly], direction: int, is_complete: bool, is_steady: bool
) -> Effects:
    """`is_complete` if no jump ends it early, and `is_steady` if outer loops do not change its bounds."""
    body, index, whole = loop.body, loop.index, Effects()
    is_parallel, trips = all(each.unless for each in loop.judgement.obstacles), max(loop.trips, 1)

    def over(spans: tuple[Span, ...]) -> tuple[Span, ...]:
        return tuple(widened(span, index, ends, trips, is_parallel) for span in spans)

    changing = {loop.key, *body.keys()}
    for use, seen in body.uses.items():
        steady = (each for each in use.guards if changing.isdisjoint(key for key, _ in each.versions))
        use = use._replace(guards=frozenset(steady))
        spans = over(use.place.spans)
        if use.is_exposed and (first := _before_start(use, spans, body, index, ends, direction)):
            whole.add(use._replace(place=use.place._replace(spans=first)), (0, *seen[1:]), is_other_path=True)
            use = use._replace(is_exposed=False)
        whole.add(use._replace(place=use.place._replace(spans=spans)), seen, is_other_path=True)
    extents = {use.place.key: use.place.extents for use in body.uses}
    for key, parts in body.written.items() if is_complete else []:
        for spans in parts:
            moving = sum(_moves(span, index) for span in spans)
            if moving == 1 or (not moving and (is_steady or at_least(ends[1] - ends[0], 0))):
                whole.surely(key, filled(over(spans), extents.get(key, ())))
    whole.work.update({**body.work, "steps": body.work["steps"] + loop.iterations})
    whole.obstacles |= body.obstacles
    whole.compact()
    return whole


def _moves(span: Span, index: Atom) -> bool:
    return any(end is not None and end.latest >= index.born for end in (span.low, span.high))


def _before_start(
    use: Use, spans: tuple[Span, ...], body: Effects, index: Atom, ends: tuple[Poly, Poly], direction: int
) -> tuple[Span, ...] | None:
    """In a recurrence, all that is read from before the loop lies just outside its first iteration."""
    own = use.place.spans
    moving = [number for number, span in enumerate(own) if _moves(span, index)]
    if len(moving) != 1 or not direction or not own[d := moving[0]].is_point:
        return None
    for part in body.written.get(use.place.key, []):
        read, written = own[d].low, part[d].low if len(part) == len(own) and part[d].is_point else None
        if (
            read is None
            or written is None
            or not contains((*part[:d], *part[d + 1 :]), (*own[:d], *own[d + 1 :]))
        ):
            continue
        split = written.split(index)
        if split and split[0] == ONE and at_least(lag := (written - read) * Poly.of(direction), 1):
            start = ends[direction < 0] + split[1]
            low, high = (start - lag, start - ONE) if direction > 0 else (start + ONE, start + lag)
            return (*spans[:d], Span(low, high), *spans[d + 1 :])
    return None
