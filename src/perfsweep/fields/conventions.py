"""What NetCDF and HDF5 files mean by their attributes and the names of their axes."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from perfsweep.fields.arrays import Array, Block, Box, Values
from perfsweep.fields.precision import Precision

ATTRIBUTES = ("_FillValue", "missing_value", "scale_factor", "add_offset", "_Unsigned")
_TIME = re.compile(r"(?i)n?t|it|kt|.*times?(_.*|\d+)?|.*steps?|iter(ation)?s?|rec(ord)?s?|days?|months?")
_SPACE = re.compile(r"(?i).*(col(umn)?|cell|point|station|obs|particle)s?")
_COORDINATE = re.compile(r"(?i)(nav_)?(lon|lat|lev|depth)(gitude|itude|el|[tuvw])?|.*_(bnds|bounds)")
#: Marks a missing value once packed integers are unpacked.
_UNPACKED_FILL = 1e300
#: A larger chunk is read in parts, unless it is compressed.
_CHUNK_POINTS = 2**22


def counts_steps(axis: str, is_unlimited: bool) -> bool:
    return bool(_TIME.fullmatch(axis)) or (is_unlimited and not _SPACE.fullmatch(axis))


def is_coordinate(name: str, array: Array) -> bool:
    """Whether it only says where or when, so that its being right shows nothing."""
    last = re.split("[/:]", name)[-1]
    if len(last) == 1:
        # A lone t or x is as often a temperature or the state.
        return array.dims == (last,)
    return array.dims == (last,) or bool(_TIME.fullmatch(last) or _COORDINATE.fullmatch(last))


@dataclass(frozen=True)
class Stored:
    """A variable as its library describes it."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    dims: tuple[str, ...]
    has_steps: bool
    attributes: Mapping[str, Any]
    chunks: tuple[int, ...] | None
    is_compressed: bool
    fetch: Callable[[Box], Any]

    def arrays(self, name: str) -> Iterator[tuple[str, Array]]:
        """None for a string, and one for each number in a complex or compound type."""
        for suffix, dtype, pick in _members(self.dtype, lambda values: values):
            yield name + suffix, self._array(dtype, pick)

    def _array(self, dtype: np.dtype[Any], pick: Callable[[Values], Values]) -> Array:
        added = () if self.has_steps else (1,)
        marks = [*self._numbers("_FillValue"), *self._numbers("missing_value")]
        with np.errstate(all="ignore"):
            cast = [(mark, np.array(mark).astype(dtype)[()]) for mark in marks if not np.isnan(mark)]
        fills = tuple(dict.fromkeys(fill for mark, fill in cast if dtype.kind == "f" or fill == mark))
        scale, offset = (*self._numbers("scale_factor"), 1)[0], (*self._numbers("add_offset"), 0)[0]
        is_unsigned = dtype.kind == "i" and str(self.attributes.get("_Unsigned")).lower() == "true"
        is_packed = (scale, offset) != (1, 0)

        def read(box: Box) -> Block:
            values = pick(np.asarray(self.fetch(box[len(added) :])))
            block = Block(values.reshape([each.stop - each.start for each in box]), fills)
            if not is_packed:
                return block
            values = block.values.astype(f"u{dtype.itemsize}") if is_unsigned else block.values
            unpacked = values.astype(np.float64) * scale + offset
            return Block(np.where(np.isin(block.values, fills), _UNPACKED_FILL, unpacked), (_UNPACKED_FILL,))

        is_whole = self.chunks and (self.is_compressed or math.prod(self.chunks) <= _CHUNK_POINTS)
        return Array(
            (*added, *self.shape),
            read,
            Precision(grain=abs(float(scale))) if is_packed and dtype.kind != "f" else Precision.of(dtype),
            self.dims[self.has_steps :],
            (*added, *self.chunks) if self.chunks and is_whole else None,
            fills_with_nan=any(map(np.isnan, marks)),
        )

    def _numbers(self, attribute: str) -> list[Any]:
        values = np.ravel(self.attributes.get(attribute, []))
        return list(values) if values.dtype.kind in "fiu" else []


def _members(
    dtype: np.dtype[Any], pick: Callable[[Values], Values]
) -> Iterator[tuple[str, np.dtype[Any], Callable[[Values], Values]]]:
    def member(name: str) -> Callable[[Values], Values]:
        return lambda values: pick(values)[name]

    if dtype.kind in "fiu":
        yield "", dtype, pick
    elif dtype.kind == "b":
        yield "", np.dtype(np.uint8), lambda values: pick(values).astype(np.uint8)
    elif dtype.kind == "c":
        part = np.zeros(0, dtype).real.dtype
        yield ".real", part, lambda values: pick(values).real
        yield ".imag", part, lambda values: pick(values).imag
    for name in dtype.names or ():
        for suffix, inner, picked in _members(dtype[name], member(name)):
            yield f".{name}{suffix}", inner, picked
