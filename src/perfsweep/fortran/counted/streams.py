"""The parts of arrays that a piece of a program went through, with their sizes in this run."""

import functools
import math
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from perfsweep.fortran.counted.run import CountedRun
from perfsweep.fortran.effects.aliases import is_own, is_through_pointer
from perfsweep.fortran.effects.calls import passed_path
from perfsweep.fortran.effects.polynomials import ZERO, Atom, Poly, atom, linear
from perfsweep.fortran.effects.regions import Range
from perfsweep.fortran.effects.tree import Fork, Loop, Piece, Routine, Site, Step
from perfsweep.fortran.effects.views import View
from perfsweep.fortran.names.entities import Path, Variable, name_of

#: The size of an element whose kind or layout is not known. No verdict depends on it.
_USUAL_BYTES = 8


class Stretch(NamedTuple):
    """The subscripts of one dimension."""

    #: The first, where it is known.
    start: Poly | None
    #: How many, in the mean.
    size: float = 1.0
    #: `gathered` if they come from an array, and `computed` if they follow an index in any other way
    #: that is not linear.
    form: Literal["point", "range", "gathered", "computed"] = "point"
    #: Whether a parallel loop or array syntax runs over it.
    is_spread: bool = False
    #: The dimension's extent, if it is a constant.
    most: float = math.inf

    @property
    def is_opaque(self) -> bool:
        return self.form in ("gathered", "computed")


class Stream(NamedTuple):
    path: Path
    stretches: tuple[Stretch, ...]
    is_write: bool

    @property
    def key(self) -> str:
        return f"{self.path[0].scope.label}::{name_of(self.path)}"

    @property
    def bytes(self) -> int:
        return self.path[-1].type.bytes or _USUAL_BYTES

    @property
    def elements(self) -> float:
        return math.prod(min(each.size, each.most) for each in self.stretches)

    @property
    def by_stride(self) -> tuple[Stretch, ...]:
        """First the dimension along which its elements are neighbours."""
        rank = next((len(part.shape) for part in reversed(self.path) if part.shape), 0)
        return (*self.stretches[-rank:], *self.stretches[:-rank])


#: With the accesses of each, as totals over the run.
Streams = dict[Stream, float]


class Flow:
    def __init__(self, run: CountedRun) -> None:
        self.run = run
        self.of_iteration = functools.cache(self._of_iteration)
        self._of_routine = functools.cache(self._routine)

    def of_loop(self, loop: Loop) -> Streams:
        """Of one of its entries."""
        body = self.of_iteration(loop)
        if not loop.range:
            return body
        trips = self.run.mean_trips(loop)
        is_parallel = all(each.condition for each in self.run.prover.judgement(loop).obstacles)
        widen = functools.cache(
            functools.partial(_widened, over=loop.range, trips=trips, is_parallel=is_parallel)
        )
        return _added(
            (each._replace(stretches=(*map(widen, each.stretches),)), n) for each, n in body.items()
        )

    def of_statement(self, step: Step) -> Streams:
        """Without what its callees reach, apart from the elements that it passes to them."""
        found: Streams = {}
        uses = [(use.view, use.is_write) for use in step.uses if not use.is_unseen]
        uses += [use for site in step.sites for use in _scalar_arguments(site)]
        rank = max((len(view.axes) for view, _ in uses), default=0)
        for view, is_write in uses:
            stream = Stream(view.path, self._stretches(view, step, rank), is_write)
            size = math.prod(stream.stretches[axis.dimension].size for axis in view.axes)
            is_largest = view.axes and len(view.axes) == rank
            found[stream] = self.run.elements(step) if is_largest else self.run.runs(step) * size
        return found

    def _of_iteration(self, loop: Loop) -> Streams:
        if loop.form != "array":
            return self._in_turn(loop.body.pieces)
        found: list[tuple[Stream, float]] = []
        for step in loop.steps():
            found += self.of_statement(step).items()
            for site in step.sites:
                found += self._of_call(step, site) if site.is_elementwise else self._result(step, site)
        return _added(found)

    def _in_turn(self, pieces: Iterable[Piece]) -> Streams:
        return _in_a_row(self._of_piece(piece) for piece in pieces if self.run.runs(piece))

    def _of_piece(self, piece: Piece) -> Streams:
        if isinstance(piece, Step):
            calls = (_added(self._of_call(piece, site)) for site in piece.sites)
            return _in_a_row([self.of_statement(piece), *calls])
        if isinstance(piece, Fork):
            tests = self._in_turn(each for each in (piece.head, *(arm.test for arm in piece.arms)) if each)
            arms = (self._in_turn(arm.block.pieces).items() for arm in piece.arms)
            return _in_a_row([tests, _added(pair for arm in arms for pair in arm)])
        assert isinstance(piece, Loop)
        return self.of_loop(piece) if piece.range else self._in_turn(piece.inner())

    def _routine(self, routine: Routine) -> Streams:
        """What a routine has to itself stays near the processor."""
        streams = self._in_turn(routine.body.pieces).items()
        return {
            each: count
            for each, count in streams
            if is_through_pointer(each.path) or not is_own(each.path[0], routine.scope)
        }

    def _of_call(self, step: Step, site: Site) -> Iterator[tuple[Stream, float]]:
        if not (share := self.run.share(step, site)):
            return
        translated = functools.cache(functools.partial(_translated, site=site))
        for stream, count in self._of_routine(site.routine).items():
            root, stretches = stream.path[0], (*map(translated, stream.stretches),)
            if view := site.views.get(root):
                rank = len(root.shape)
                stretches = (*_passed(stretches[:rank], view), *stretches[rank:])
                yield Stream(passed_path(stream.path, view.path), stretches, stream.is_write), count * share
            elif not (root.scope is site.routine.scope and "dummy" in root.attributes):
                yield stream._replace(stretches=stretches), count * share

    def _result(self, step: Step, site: Site) -> Iterator[tuple[Stream, float]]:
        scope = site.routine.scope
        result = scope.variable(scope.result_name) if scope.result_name else None
        if isinstance(result, Variable) and result.shape:
            elements = self.run.elements(step)
            size = (elements / self.run.runs(step)) ** (1 / len(result.shape))
            stretches = tuple(Stretch(None, size, "range", is_spread=True) for _ in result.shape)
            yield Stream((result,), stretches, is_write=False), elements

    def _stretches(self, view: View, step: Step, rank: int) -> tuple[Stretch, ...]:
        """The dimensions of unknown length share the elements of a statement of that rank."""
        stretches = _points(view)
        lengths = [self.run.length(view, axis) for axis in view.axes]
        if unknown := lengths.count(None):
            elements = self.run.elements(step) / self.run.runs(step)
            rest = max(1, elements / math.prod(filter(None, lengths))) ** (
                1 / (unknown + rank - len(lengths))
            )
            lengths = [rest if each is None else each for each in lengths]
        for axis, length in zip(view.axes, lengths, strict=True):
            most = stretches[axis.dimension].most
            stretches[axis.dimension] = Stretch(
                axis.start, length or 0, "range" if axis.start else "gathered", True, most
            )
        return (*stretches,)


def _points(view: View) -> list[Stretch]:
    stretches = []
    for span, (low, high) in zip(view.spans, view.extents, strict=True):
        extent = (high - low + 1).constant if low and high else None
        stretches.append(Stretch(span.low, most=extent or math.inf))
    return stretches


def _scalar_arguments(site: Site) -> Iterator[tuple[View, bool]]:
    for dummy, view in site.views.items():
        if view.spans and not dummy.shape and dummy.type.is_intrinsic:
            accesses = site.routine.summary.accesses.get(dummy, ())
            yield from ((view, each.is_write) for each in accesses if each.is_write or each.is_exposed)


def _added(pairs: Iterable[tuple[Stream, float]]) -> Streams:
    total: Streams = {}
    for stream, count in pairs:
        total[stream] = total.get(stream, 0) + count
    return total


def _in_a_row(parts: Iterable[Streams]) -> Streams:
    """An element that is used twice in a row is loaded once."""
    total: Streams = {}
    for stream, count in (pair for part in parts for pair in part.items()):
        if (known := total.get(stream)) is None:
            total[stream] = count
        elif all(each.form == "point" for each in stream.stretches):
            total[stream] = max(known, count)
        else:
            total[stream] = known + count
    return total


def _widened(stretch: Stretch, over: Range, trips: float, is_parallel: bool) -> Stretch:
    """Over all iterations of a loop."""
    start, size = stretch.start, stretch.size
    if start is None or start.latest < over.counter.born:
        # An inner loop has met an index array, which this loop may go through as well.
        return stretch._replace(size=size * trips) if stretch.is_opaque else stretch
    if not (parts := linear(start, over.counter)):
        size = size * trips if stretch.form == "point" else max(size, trips)
        return stretch._replace(start=None, size=size, form="gathered" if is_gathered(start) else "computed")
    slope, rest = parts
    if slope is ZERO:
        return stretch
    size = size + trips - 1 if slope.constant in (1, -1) else size * trips
    return Stretch(slope * over.low + rest, size, "range", stretch.is_spread or is_parallel, stretch.most)


def is_gathered(subscript: Poly) -> bool:
    return any(
        each.kind == "value" and each.parts and not each.what[-1].described for each in subscript.atoms()
    )


def _translated(stretch: Stretch, site: Site) -> Stretch:
    """What the routine works out by itself is taken to be the same in each call."""

    def value(own: Atom) -> Poly:
        if own.born:
            return ZERO
        if own.kind == "value" and len(own.what) == 1 and own.what[0] in site.values:
            return site.values[own.what[0]]
        return atom(own.kind, own.what, 0, tuple(part.substituted(value) for part in own.parts))

    return stretch._replace(start=stretch.start and stretch.start.substituted(value))


def _passed(own: tuple[Stretch, ...], view: View) -> list[Stretch]:
    """The stretches of a dummy argument, in the variable that is passed."""
    stretches, rank = _points(view), len(view.path[-1].shape)
    # One element stands for the rest of its array.
    dimensions = [axis.dimension for axis in view.axes] or [*range(len(stretches) - rank, len(stretches))]
    if len(own) > len(dimensions) > 0:
        last = len(dimensions) - 1
        own = (
            *own[:last],
            own[last]._replace(size=math.prod(each.size for each in own[last:]), most=math.inf),
        )
    for dimension, stretch in zip(dimensions, own, strict=False):
        outer = stretches[dimension]
        start = outer.start + stretch.start if outer.start and stretch.start else None
        most = outer.most if len(own) == len(view.axes) and stretch.size <= outer.most else stretch.most
        stretches[dimension] = stretch._replace(start=start, most=most)
    return stretches
