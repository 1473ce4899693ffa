"""Compares two variables point by point, and keeps a few numbers for each step."""

import collections
import itertools
import math
import operator
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perfsweep.fields.answer import Part, Variable
from perfsweep.fields.arrays import BLOCK_POINTS, Array, Block, Box, Values
from perfsweep.fields.distance import row_distance
from perfsweep.fields.tolerance import Derived

#: So few that the passes over them stay in the second-level cache.
PIECE_POINTS = 2**16


@dataclass(frozen=True, order=True)
class Point:
    step: int
    index: tuple[int, ...]
    error: float
    allowed: float


class Tally:
    """A point may differ by its step's `atol`, plus `rtol` times the reference's value.

    A `derived` tolerance holds the small values to less.
    """

    def __init__(
        self, variable: Variable, atol: NDArray[np.float64], rtol: float = 0.0, derived: Derived | None = None
    ) -> None:
        self.variable, self.atol, self.rtol, self.derived = variable, atol, rtol, derived
        #: For each step the largest error, among the points that fail if any do, and the tolerance there.
        self.errors = np.zeros(variable.steps)
        self.allowed = np.full(variable.steps, np.nan) if rtol else atol.copy()
        self.failures = np.zeros(variable.steps, np.int64)
        #: The points with a number on one side only, in the steps in which rounding moves the mask.
        self.unmatched = np.zeros(variable.steps, np.int64)
        #: Among the points that fail.
        self.first: Point | None = None
        self.worst: Point | None = None
        #: The magnitude of the variable where it began to differ. None while it is equal.
        self.size: float | None = None

    def add(self, ours: Part, theirs: Part) -> None:
        for box, own, other in _read_ahead(ours.array, theirs.array):
            if self.size is None and _are_same(own, other):
                continue
            with np.errstate(all="ignore"):
                for row, column, pair in _pieces(own, other):
                    self._add(pair[0], pair[1], theirs.offset + box[0].start + row, _Place(box, column))

    def _add(self, own: Block, other: Block, start: int, place: "_Place") -> None:
        """The blocks have a row for each step."""
        gaps, columns = row_distance(own, other)
        rows, steps = np.arange(len(gaps)), slice(start, start + len(gaps))
        if self.derived and self.derived.unmatched[steps].any():
            columns = self._excuse_mask(gaps, steps, self.derived.unmatched[steps])
        errors, atol, failures = gaps[rows, columns], self.atol[steps], np.zeros(len(gaps), np.int64)
        least = self.derived.small.least[steps] if self.derived else atol
        count = 0
        if (errors > least).any() or errors.max() == np.inf:
            allowed = self._allowed(steps, other, place, gaps.dtype)
            failing = _failing(gaps, allowed, errors)
            count = int(np.count_nonzero(failing))
        if count:
            failures += count if len(gaps) == 1 else np.count_nonzero(failing, axis=1)
            if (failing[rows, columns] != (failures > 0)).any():
                columns = np.where(failures, np.where(failing, gaps, 0).argmax(axis=1), columns)
                errors = gaps[rows, columns]

            def point(row: int, column: int) -> Point:
                limit = np.broadcast_to(allowed, gaps.shape)[row, column]
                return Point(start + row, place.index(column), float(gaps[row, column]), float(limit))

            row = int((failures > 0).argmax())
            if not self.first or start + row <= self.first.step:
                self.first = min(filter(None, [self.first, point(row, int(failing[row].argmax()))]))
            row = int(np.where(failures, errors, 0).argmax())
            if not self.worst or errors[row] > self.worst.error:
                self.worst = point(row, int(columns[row]))
            is_worse = np.where(
                (failures > 0) == (self.failures[steps] > 0), errors > self.errors[steps], failures > 0
            )
            self.failures[steps] += failures
        else:
            is_worse = (errors > self.errors[steps]) & (self.failures[steps] == 0)
        if not is_worse.any():
            return
        if self.size is None:
            self.size = float(other.sizes()[: is_worse.argmax() + 1].max())
        self.errors[steps][is_worse] = errors[is_worse]
        if self.rtol:
            there = atol + self.rtol * np.abs(other.values[rows, columns], dtype=np.float64)
            self.allowed[steps][is_worse] = np.where(np.isinf(errors), np.nan, there)[is_worse]
        elif self.derived and count:
            self.allowed[steps][is_worse] = np.where(failures, allowed[rows, columns], atol)[is_worse]

    def _excuse_mask(self, gaps: Values, steps: slice, most: Values) -> Values:
        """Clears the gaps between a number and none, up to `most` in a step. Gives each row's new largest."""
        alone = np.isinf(gaps)
        self.unmatched[steps] += alone.sum(axis=1)
        gaps[alone & (self.unmatched[steps] <= most)[:, None]] = 0
        columns: Values = gaps.argmax(axis=1)
        return columns

    def _allowed(self, steps: slice, expected: Block, place: "_Place", dtype: np.dtype[Any]) -> Values:
        if self.derived:
            return self.derived.small.allowed(steps, expected.values, place.box, place.skipped)
        floor = self.atol[steps, None].astype(dtype)
        if not self.rtol:
            return floor
        allowed: Values = np.abs(expected.values, dtype=dtype)
        allowed *= self.rtol
        if floor[0]:
            allowed += floor
        return allowed


def _failing(gaps: Values, allowed: Values, errors: Values) -> NDArray[np.bool_]:
    failing: NDArray[np.bool_] = gaps > allowed
    if errors.max() == np.inf:
        # The tolerance is infinite in a step that cannot be judged, and where the reference is.
        failing |= np.isinf(gaps)
    return failing


def _are_same(ours: Block, theirs: Block) -> bool:
    """Numpy would compare 64-bit integers with reals as doubles."""
    is_alike = ours.fills == theirs.fills and ours.values.dtype == theirs.values.dtype and ours.exact is None
    return is_alike and np.array_equal(ours.values, theirs.values)


@dataclass(frozen=True)
class _Place:
    box: Box
    #: The points of a step in the box that come before a piece.
    skipped: int

    def index(self, column: int) -> tuple[int, ...]:
        axes = self.box[1:]
        within = np.unravel_index(self.skipped + column, [each.stop - each.start for each in axes])
        return tuple(int(at + each.start) for at, each in zip(within, axes, strict=True))


def _pieces(*blocks: Block) -> Iterator[tuple[int, int, list[Block]]]:
    """Each with its first row and column."""
    flat = [block.cut(lambda values: values.reshape(len(values), -1)) for block in blocks]
    steps, points = flat[0].values.shape
    height, width = max(1, PIECE_POINTS // points), math.ceil(points / math.ceil(points / PIECE_POINTS))
    for row, column in itertools.product(range(0, steps, height), range(0, points, width)):
        cut = operator.itemgetter((slice(row, row + height), slice(column, column + width)))
        yield row, column, [block.cut(cut) for block in flat]


def _read_ahead(ours: Array, theirs: Array) -> Iterator[tuple[Box, Block, Block]]:
    """One thread reads the next blocks while these are compared. HDF5 allows no second reader."""
    pairs = ((box, ours.read(box), theirs.read(box)) for box in theirs.boxes())
    if math.prod(theirs.shape) < 8 * BLOCK_POINTS:
        yield from pairs
        return
    with ThreadPoolExecutor(1) as reader:
        coming = collections.deque(reader.submit(next, pairs, None) for _ in range(2))
        while pair := coming.popleft().result():
            coming.append(reader.submit(next, pairs, None))
            yield pair
