"""Compares two variables point by point, and keeps a few numbers for each step."""

import collections
import itertools
import math
import operator
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from perfsweep.fields.answer import Part, Variable
from perfsweep.fields.arrays import BLOCK_POINTS, Array, Block, Box, Values
from perfsweep.fields.distance import row_distance

#: So few that the passes over them stay in the second-level cache.
PIECE_POINTS = 2**16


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
        for box, own, other in _read_ahead(ours.array, theirs.array):
            if self.size is None and own.fills == other.fills and np.array_equal(own.values, other.values):
                continue
            with np.errstate(all="ignore"):
                for row, column, pair in _pieces(own, other):
                    self._add(pair[0], pair[1], theirs.offset + box[0].start + row, _Place(box, column))

    def _add(self, own: Block, other: Block, start: int, place: "_Place") -> None:
        """The blocks have a row for each step."""
        gaps, columns = row_distance(own, other)
        rows, steps = np.arange(len(gaps)), slice(start, start + len(gaps))
        errors, atol, failures = gaps[rows, columns], self.atol[steps], np.zeros(len(gaps), np.int64)
        if (errors > atol).any() and (
            count := np.count_nonzero(failing := self._failing(gaps, errors, other, atol))
        ):
            failures += count if len(gaps) == 1 else np.count_nonzero(failing, axis=1)
            if (failing[rows, columns] != (failures > 0)).any():
                columns = np.where(failures, np.where(failing, gaps, 0).argmax(axis=1), columns)
                errors = gaps[rows, columns]

            def point(row: int, column: int) -> Point:
                allowed = atol[row] + (self.rtol * abs(float(other.values[row, column])) if self.rtol else 0)
                return Point(start + row, place.index(column), float(gaps[row, column]), float(allowed))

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
            allowed = atol + self.rtol * np.abs(other.values[rows, columns], dtype=np.float64)
            self.allowed[steps][is_worse] = np.where(np.isinf(errors), np.nan, allowed)[is_worse]

    def _failing(self, gaps: Values, errors: Values, expected: Block, atol: Values) -> NDArray[np.bool_]:
        allowed = floor = atol[:, None].astype(gaps.dtype)
        if self.rtol:
            allowed = np.abs(expected.values, dtype=gaps.dtype)
            allowed *= self.rtol
            if atol[0]:
                allowed += floor
        failing: NDArray[np.bool_] = gaps > allowed
        if errors.max() == np.inf:
            # The tolerance of a reference that is NaN or infinite is so too.
            failing |= np.isinf(gaps) & np.isfinite(floor)
        return failing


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
