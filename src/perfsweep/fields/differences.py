"""Compares two variables point by point, and keeps a few numbers for each step."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perfsweep.fields.answer import Part, Variable
from perfsweep.fields.arrays import Block, Box, Values

#: A fill value beyond this, against a number, shows in the plain difference.
_HUGE = 1e18


def distance(ours: Block, theirs: Block) -> Values:
    """Zero where neither has a value, and infinite where only one has."""
    with np.errstate(all="ignore"):
        gaps: Values = np.subtract(ours.values, theirs.values, dtype=_common(ours.values, theirs.values))
    np.abs(gaps, out=gaps)
    fills = {*ours.fills, *theirs.fills}
    is_plain = ours.fills == theirs.fills and all(abs(float(fill)) > _HUGE for fill in fills)
    if not (is_plain and gaps.max() < _HUGE / 2):
        own, other = ours.without_value(), theirs.without_value()
        np.fmax(gaps, 0, out=gaps)
        if len(fills) > 1 or ours.fills != theirs.fills:
            gaps[own & other] = 0
        gaps[own ^ other] = np.inf
    for absent in (ours.absent, theirs.absent):
        if absent is not None:
            gaps[absent] = 0
    return gaps


def _common(*sides: Values) -> np.dtype[Any]:
    """A double cannot hold every 64-bit integer."""
    widths = [each.dtype.itemsize for each in sides if each.dtype.kind != "f"]
    return np.result_type(*sides, np.longdouble if 8 in widths else np.float64 if widths else np.float32)


@dataclass(frozen=True, order=True)
class Point:
    step: int
    index: tuple[int, ...]
    error: float
    allowed: float


class Tally:
    """A point may differ by its step's `atol`, plus `rtol` times the reference's value."""

    def __init__(self, variable: Variable, atol: NDArray[np.float64], rtol: float = 0.0) -> None:
        self.variable, self.atol, self.rtol = variable, atol, rtol
        #: For each step the largest error, among the points that fail if any do, and the tolerance there.
        self.errors = np.zeros(variable.steps)
        self.allowed = np.full(variable.steps, np.nan) if rtol else atol.copy()
        self.failures = np.zeros(variable.steps, np.int64)
        #: Among the points that fail.
        self.first: Point | None = None
        self.worst: Point | None = None
        #: The magnitude of the variable where it began to differ. None while it is equal.
        self.size: float | None = None

    def add(self, ours: Part, theirs: Part) -> None:
        for box in theirs.array.boxes():
            own, other = ours.array.read(box), theirs.array.read(box)
            if self.size is None and own.fills == other.fills and np.array_equal(own.values, other.values):
                continue
            self._add(own, other, box, theirs.offset + box[0].start)

    def _add(self, own: Block, other: Block, box: Box, start: int) -> None:
        count = len(own.values)
        gaps, rows, steps = (
            distance(own, other).reshape(count, -1),
            np.arange(count),
            slice(start, start + count),
        )
        columns = gaps.argmax(axis=1)
        if not (errors := gaps[rows, columns]).any():
            return
        if self.size is None:
            self.size = float(other.sizes()[: np.flatnonzero(errors)[0] + 1].max())
        failures = np.zeros(count, np.int64)
        expected, atol = other.values.reshape(count, -1), self.atol[steps]
        if (errors > atol).any() and (failing := self._failing(gaps, errors, expected, atol)).any():
            failures = (
                np.count_nonzero(failing, axis=1) if count > 1 else np.array([np.count_nonzero(failing)])
            )
            if not failing[rows, columns][failures > 0].all():
                columns = np.where(failures, (gaps * failing).argmax(axis=1), columns)
                errors = gaps[rows, columns]

            def point(row: int, column: int) -> Point:
                within = np.unravel_index(column, own.values.shape[1:]) if own.values.ndim > 1 else ()
                index = tuple(int(at + each.start) for at, each in zip(within, box[1:], strict=True))
                allowed = atol[row] + (self.rtol * abs(float(expected[row, column])) if self.rtol else 0)
                return Point(start + row, index, float(gaps[row, column]), float(allowed))

            row = int(np.flatnonzero(failures)[0])
            self.first = min(filter(None, [self.first, point(row, int(failing[row].argmax()))]))
            row = int(np.where(failures, errors, 0).argmax())
            if not self.worst or errors[row] > self.worst.error:
                self.worst = point(row, int(columns[row]))
        fails, failed = failures > 0, self.failures[steps] > 0
        is_worse = np.where(fails == failed, errors > self.errors[steps], fails)
        self.errors[steps][is_worse] = errors[is_worse]
        self.failures[steps] += failures
        if self.rtol:
            allowed = atol + self.rtol * np.abs(expected[rows, columns], dtype=np.float64)
            self.allowed[steps][is_worse] = np.where(np.isinf(errors), np.nan, allowed)[is_worse]

    def _failing(self, gaps: Values, errors: Values, expected: Values, atol: Values) -> NDArray[np.bool_]:
        with np.errstate(all="ignore"):
            allowed = atol[:, None].astype(gaps.dtype)
            if self.rtol:
                allowed = np.abs(expected, dtype=gaps.dtype)
                allowed *= self.rtol
                if atol.any():
                    allowed += atol[:, None].astype(gaps.dtype)
        failing: NDArray[np.bool_] = gaps > allowed
        if np.isinf(errors).any():
            # The tolerance of a reference that is NaN or infinite is so too.
            failing |= np.isinf(gaps) & np.isfinite(atol)[:, None]
        return failing
