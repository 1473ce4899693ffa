"""A variable, or a part of one, as an array of its own: a section, an argument or an associate name."""

from typing import NamedTuple

from perfsweep.fortran.effects.polynomials import ONE, Poly
from perfsweep.fortran.effects.regions import ANYWHERE, Span, Spans
from perfsweep.fortran.names.entities import Path, Variable


class Axis(NamedTuple):
    """One of its dimensions. The subscript `lower` is `start` in the variable, and each next is `step` on."""

    #: Among the spans of the whole path.
    dimension: int
    #: None where a vector gives the subscripts.
    start: Poly | None
    step: Poly
    lower: Poly
    #: None for an array of assumed size.
    upper: Poly | None

    @property
    def length(self) -> Poly | None:
        return self.upper - self.lower + 1 if self.upper else None

    def at(self, subscript: Poly | None) -> Poly | None:
        if self.start is self.lower and self.step is ONE:
            return subscript
        return self.start + self.step * (subscript - self.lower) if self.start and subscript else None

    def over(self, span: Span) -> Span:
        """Where these of its subscripts lie in the variable."""
        ends, step = (self.at(span.low), self.at(span.high)), self.step.constant
        if span.is_point or (step and step > 0):
            return Span(*ends)
        return Span(*ends[::-1]) if step else ANYWHERE


class View(NamedTuple):
    path: Path
    spans: Spans
    #: The declared bounds.
    extents: Spans
    axes: tuple[Axis, ...] = ()
    #: Whether it is all of what its spans hold.
    is_exact: bool = True
    is_contiguous: bool = True
    is_hidden: bool = False

    def component(self, variable: Variable, extents: Spans) -> "View":
        """Also for the variable at the start of a path."""
        axes = [
            Axis(len(self.spans) + place, low, ONE, low, high)
            for place, (low, high) in enumerate(extents)
            if low is not None
        ]
        # A pointer or an argument of assumed shape may be a section of another array.
        is_free = "pointer" in variable.attributes or is_assumed_shape(variable)
        is_contiguous = not self.axes and (not is_free or "contiguous" in variable.attributes)
        spans, whole = (*self.spans, *extents), (*self.extents, *extents)
        return View(
            (*self.path, variable),
            spans,
            whole,
            (*self.axes, *axes),
            self.is_exact,
            is_contiguous,
            self.is_hidden,
        )

    def descriptor(self) -> "View":
        """Of its last part."""
        length = len(self.spans) - len(self.path[-1].shape)
        path = (*self.path[:-1], self.path[-1].descriptor)
        return View(path, self.spans[:length], self.extents[:length], (), self.is_exact, True, self.is_hidden)

    def rebased(self) -> "View":
        """With subscripts that start at 1."""
        return self._replace(axes=tuple(axis._replace(lower=ONE, upper=axis.length) for axis in self.axes))

    @property
    def points(self) -> tuple[Poly, ...] | None:
        """If it is one element."""
        points = tuple(span.low for span in self.spans if span.low is not None and span.low is span.high)
        return points if len(points) == len(self.spans) else None


NOTHING = View((), (), ())


def is_assumed_shape(variable: Variable) -> bool:
    return bool(variable.shape) and variable.shape[0].endswith((":", "..")) and not variable.is_deferred
