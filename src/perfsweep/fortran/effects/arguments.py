"""Argument association: where the elements of a dummy argument lie in the variable that is passed."""

import math
from typing import NamedTuple

from perfsweep.fortran.effects.facts import Facts, at_most
from perfsweep.fortran.effects.polynomials import ONE, Poly, atom
from perfsweep.fortran.effects.regions import ANYWHERE, Span, Spans
from perfsweep.fortran.effects.views import Axis, View, is_assumed_shape
from perfsweep.fortran.names.entities import Variable


class Passed(NamedTuple):
    dummy: Variable
    #: The dummy's, in the caller's terms.
    bounds: Spans
    actual: View
    facts: Facts

    @property
    def may_be_copied(self) -> bool:
        """The compiler then reads all of the argument before the call, and writes all of it afterwards."""
        needs_contiguous = not self._keeps_shape or "contiguous" in self.dummy.attributes
        return (
            bool(self.dummy.shape and self.actual.axes) and needs_contiguous and not self.actual.is_contiguous
        )

    def spans(self, own: Spans) -> tuple[Spans, bool]:
        """Those in the variable, and whether they hold nothing more than `own` does."""
        actual = self.actual
        if not self._is_same_type:
            return self._reach, False
        if not self.dummy.shape:
            is_exact = not actual.axes or self.dummy.scope.is_elemental
            return actual.spans, actual.is_exact and is_exact and self.dummy.type.base != "character"
        if self.dummy.is_deferred and len(own) == len(actual.axes):
            return self._along(actual.axes, own)
        own = tuple(Span(a.low or b.low, a.high or b.high) for a, b in zip(own, self.bounds, strict=True))
        if axes := self._matching(own):
            return self._along(axes, own)
        size, wanted = _size(self.bounds), _size(tuple(Span(axis.lower, axis.upper) for axis in actual.axes))
        if own == self.bounds and actual.axes and size and size is wanted:
            return actual.spans, actual.is_exact
        return self._in_another_shape(own) or self._in_one_run(size) or self._reach, False

    @property
    def _keeps_shape(self) -> bool:
        return self.dummy.is_deferred or is_assumed_shape(self.dummy)

    @property
    def _is_same_type(self) -> bool:
        """Without an interface nothing checks this, and old code passes complex arrays as real ones."""
        ours, theirs = self.dummy.type, self.actual.path[-1].type
        if ours.base == theirs.base == "character":
            return self._keeps_shape or not self.dummy.shape
        return self._keeps_shape or ours[:2] == theirs[:2]

    @property
    def _sequence(self) -> tuple[Axis, ...]:
        """The elements that are passed. One element stands for the rest of its array."""
        actual = self.actual
        if actual.axes:
            return actual.axes
        dimensions = range(len(actual.spans) - len(actual.path[-1].shape), len(actual.spans))
        starts = ((d, actual.spans[d].low) for d in dimensions)
        return tuple(Axis(d, start, ONE, start or ONE, actual.extents[d].high) for d, start in starts)

    @property
    def _reach(self) -> Spans:
        """All that the routine could get at."""
        dimensions = () if self.actual.axes else [axis.dimension for axis in self._sequence]
        return tuple(ANYWHERE if d in dimensions else span for d, span in enumerate(self.actual.spans))

    def _matching(self, own: Spans) -> tuple[Axis, ...] | None:
        """The argument's axes with the dummy's bounds, if their dimensions correspond."""
        sequence, rank, actual = self._sequence, len(own), self.actual
        if rank > len(sequence) or (self._keeps_shape and rank != len(actual.axes)):
            return None
        axes = tuple(
            axis._replace(lower=low or ONE) for axis, (low, _) in zip(sequence, self.bounds, strict=False)
        )
        if self._keeps_shape:
            return axes
        for axis, bounds in zip(sequence[: rank - 1], self.bounds, strict=False):
            is_from_start = actual.axes or axis.start is actual.extents[axis.dimension].low
            if not (is_from_start and axis.length and axis.length is _size((bounds,))):
                return None
        room, used = sequence[rank - 1].length, _size((Span(self.bounds[-1].low, own[-1].high),))
        fits = rank == len(sequence) or (room and used and at_most(used, room, self.facts))
        return axes if fits else None

    def _along(self, axes: tuple[Axis, ...], own: Spans) -> tuple[Spans, bool]:
        spans, is_exact = [*self.actual.spans], self.dummy.type.base != "character"
        for axis in self.actual.axes[len(axes) :]:
            spans[axis.dimension] = Span(axis.start, axis.start)
        for axis, span in zip(axes, own, strict=True):
            moved, whole = axis.over(span), spans[axis.dimension] if self.actual.axes else ANYWHERE
            spans[axis.dimension] = Span(moved.low or whole.low, moved.high or whole.high)
            is_exact &= bool(moved.low and moved.high) and (span.is_point or axis.step.constant in (1, -1))
        return (*spans,), is_exact and self.actual.is_exact

    def _in_another_shape(self, own: Spans) -> Spans | None:
        """Its extents may differ from the argument's, but different elements of it are still different.

        So its own subscripts serve, moved by an amount that only calls with the same shapes have in common.
        """
        axes = self.actual.axes
        shape = [end for span in self.bounds for end in span][:-1]
        shape += [part for axis in axes for part in (axis.start, axis.step, axis.length)]
        known = tuple(each for each in shape if each)
        if len(axes) != len(own) or len(known) < len(shape):
            return None
        spans, shift = [*self.actual.spans], atom("layout", None, 0, known)
        for axis, span in zip(axes, own, strict=True):
            spans[axis.dimension] = Span(*(end and end + shift for end in span))
        return (*spans,)

    def _in_one_run(self, size: Poly | None) -> Spans | None:
        """A piece of a work array, which the routine sees with several dimensions."""
        sequence = self._sequence
        if len(sequence) != 1 or not size or self.actual.axes:
            return None
        start = sequence[0].start
        return (*self.actual.spans[:-1], Span(start, start and start + size - 1))


def _size(bounds: Spans) -> Poly | None:
    counts = [high - low + 1 for low, high in bounds if low and high]
    return math.prod(counts, start=ONE) if len(counts) == len(bounds) else None
