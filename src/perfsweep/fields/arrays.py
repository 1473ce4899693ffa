"""One variable of one file, read a block at a time whatever its format."""

import dataclasses
import itertools
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perfsweep.fields.precision import Precision
from perfsweep.fields.units import Meaning

Box = tuple[slice, ...]
Values = NDArray[Any]

#: Enough to hide the cost of a call to a library.
BLOCK_POINTS = 2**17


@dataclass(frozen=True)
class Block:
    values: Values
    #: The values that stand for no value.
    fills: tuple[Any, ...] = ()
    #: Where a model wrote no tile. Nothing is compared there.
    absent: NDArray[np.bool_] | None = None
    #: The values as Decimals, if a double cannot hold them. NaN stands for all that is not finite.
    exact: Values | None = None
    #: The values as the file has them, if it does not have them as numbers.
    texts: Values | None = None

    def cut(self, take: Callable[[Values], Values]) -> "Block":
        others = (None if each is None else take(each) for each in (self.absent, self.exact, self.texts))
        return Block(take(self.values), self.fills, *others)

    def without_value(self) -> NDArray[np.bool_]:
        mask: NDArray[np.bool_] = np.isnan(self.values)
        for fill in self.fills:
            mask |= self.values == fill
        return mask

    def is_number(self) -> NDArray[np.bool_]:
        mask: NDArray[np.bool_] = np.isfinite(self.values)
        for fill in self.fills:
            mask &= self.values != fill
        return mask if self.absent is None else mask & ~self.absent

    def is_blank(self) -> NDArray[np.bool_]:
        mask: NDArray[np.bool_] = ~self.is_number() | (self.values == 0)
        return mask

    def extremes(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The lowest and the highest number in each step, or NaN if it has none."""
        numbers = np.where(self.is_number(), self.values, np.nan).reshape(len(self.values), -1)
        return np.fmin.reduce(numbers, axis=1).astype(float), np.fmax.reduce(numbers, axis=1).astype(float)

    def sizes(self) -> NDArray[np.float64]:
        """The largest magnitude in each step."""
        numbers = np.abs(np.where(self.is_number(), self.values, 0), dtype=np.float64)
        largest: NDArray[np.float64] = numbers.reshape(len(numbers), -1).max(axis=1)
        return largest


@dataclass(frozen=True)
class Array:
    #: In C's order. The first axis counts steps, and has one entry if the file has no such axis.
    shape: tuple[int, ...]
    read: Callable[[Box], Block]
    precision: Precision
    #: The names of the other axes, if they have any.
    dims: tuple[str, ...] = ()
    #: The boxes in which the file stores it.
    chunks: tuple[int, ...] | None = None
    #: Whether its steps follow each other in time. Records and rows may be anything.
    is_timed: bool = True
    #: Whether the file declares NaN to be its fill value.
    fills_with_nan: bool = False
    #: What the file calls each step, such as "line", and each step's number in those terms.
    noun: str = ""
    numbers: Sequence[int] = ()
    #: The name of the first axis. Empty if the file has no such axis.
    step_axis: str = ""
    meaning: Meaning = field(default_factory=Meaning)
    #: The variables that say where its points lie, beside those named after its axes.
    coordinates: tuple[str, ...] = ()
    #: In a text file, the words after each step's number, such as its unit.
    words: Sequence[str] = ()
    #: Whether its numbers stand for strings.
    is_text: bool = False
    #: Whether two values are either the same or unrelated, as strings and checksums are.
    is_verbatim: bool = False
    #: How the tiles lay, if its values may depend on that.
    split: str = ""
    #: Whether its tiles leave a part of the domain out.
    has_gaps: bool = False
    #: Reads a face that two tiles share from the tile that `read` passes over.
    other_copy: Callable[[Box], Block] | None = None

    @property
    def axes(self) -> tuple[str, ...]:
        return (self.step_axis, *self.dims)

    def is_axis(self, name: str) -> bool:
        """Whether, having this name, it is the coordinate of its one axis."""
        return self.dims == (own_name(name),)

    def through(self, wrap: Callable[[Callable[[Box], Block]], Callable[[Box], Block]]) -> "Array":
        """With all reading done through a wrapper."""
        other_copy = wrap(self.other_copy) if self.other_copy else None
        return dataclasses.replace(self, read=wrap(self.read), other_copy=other_copy)

    @property
    def points(self) -> int:
        """In one step."""
        return math.prod(self.shape[1:])

    def boxes(self, within: Box | None = None) -> Iterator[Box]:
        """They hold whole chunks, so that none is unpacked twice."""
        within = within or tuple(slice(0, size) for size in self.shape)
        sizes = [each.stop - each.start for each in within]
        if not all(sizes):
            return
        extents = list(map(min, sizes, self.chunks or [1] * len(sizes)))
        for axis in reversed(range(len(sizes))):
            extents[axis] = min(sizes[axis], extents[axis] * max(1, BLOCK_POINTS // math.prod(extents)))
        cuts = [
            [slice(start, min(start + extent, each.stop)) for start in range(each.start, each.stop, extent)]
            for each, extent in zip(within, extents, strict=True)
        ]
        yield from itertools.product(*cuts)

    def step(self, index: int) -> Box:
        return (slice(index, index + 1), *(slice(0, size) for size in self.shape[1:]))


@dataclass(frozen=True)
class Placement:
    """Where a tile lies along one axis of the whole domain."""

    start: int
    size: int
    whole: int
    #: The halo at either end.
    trim: tuple[int, int] = (0, 0)

    @property
    def kept(self) -> int:
        return self.size - sum(self.trim)


@dataclass
class Sheet:
    """A file, or the tiles that together make one."""

    name: str
    arrays: dict[str, Array]
    #: Its first time, if it says so.
    time: float | None = None
    #: For a tile: by axis, its place as the file declares it; and how many tiles the file says there are.
    placements: dict[str, Placement] = field(default_factory=dict)
    tiles: int = 0


def own_name(name: str) -> str:
    """Without its file and groups."""
    return re.split("[/:]", name)[-1]


def held(block: Block) -> Callable[[Box], Block]:
    return lambda box: block.cut(lambda values: values[box])
