"""What NetCDF and HDF5 files mean by their attributes and the names of their axes."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from perfsweep.fields.arrays import Array, Block, Box, Values, own_name
from perfsweep.fields.precision import Precision
from perfsweep.fields.strings import plain_text, string_block
from perfsweep.fields.units import Meaning

ATTRIBUTES = (
    *("_FillValue", "missing_value", "scale_factor", "add_offset", "_Unsigned"),
    *("units", "Units", "unit", "calendar", "positive", "coordinates"),
)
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
    last = own_name(name)
    if array.is_text or array.is_axis(name) or array.axes == (last,):
        return True
    # A lone t or x is as often a temperature or the state.
    return len(last) > 1 and bool(_TIME.fullmatch(last) or _COORDINATE.fullmatch(last))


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
    is_text: bool = False

    def arrays(self, name: str) -> Iterator[tuple[str, Array]]:
        """One for each number in a complex or compound type."""
        if self.is_text:
            yield name, self._strings()
        for suffix, dtype, pick in _members(self.dtype, lambda values: values):
            yield name + suffix, self._array(dtype, pick)

    def _array(self, dtype: np.dtype[Any], pick: Callable[[Values], Values]) -> Array:
        added = () if self.has_steps else (1,)
        marks = [*self._numbers("_FillValue"), *self._numbers("missing_value")]
        with np.errstate(all="ignore"):
            cast = [(mark, np.array(mark).astype(dtype)[()]) for mark in marks if not np.isnan(mark)]
        fills = tuple(dict.fromkeys(fill for mark, fill in cast if dtype.kind == "f" or fill == mark))
        scale, offset = (*self._numbers("scale_factor"), 1)[0], (*self._numbers("add_offset"), 0)[0]
        if is_unsigned := dtype.kind == "i" and self._text("_Unsigned").lower() == "true":
            fills = tuple(fill.astype(f"u{dtype.itemsize}") for fill in fills)
        is_packed = (scale, offset) != (1, 0)

        def read(box: Box) -> Block:
            values = pick(np.asarray(self.fetch(box[len(added) :])))
            values = values.reshape([each.stop - each.start for each in box])
            if is_unsigned:
                values = values.astype(f"u{dtype.itemsize}")
            if not is_packed:
                return Block(values, fills)
            unpacked = values.astype(np.float64) * scale + offset
            return Block(np.where(np.isin(values, fills), _UNPACKED_FILL, unpacked), (_UNPACKED_FILL,))

        is_whole = self.chunks and (self.is_compressed or math.prod(self.chunks) <= _CHUNK_POINTS)
        return Array(
            (*added, *self.shape),
            read,
            Precision(grain=abs(float(scale))) if is_packed and dtype.kind != "f" else Precision.of(dtype),
            self.dims[self.has_steps :],
            (*added, *self.chunks) if self.chunks and is_whole else None,
            fills_with_nan=any(map(np.isnan, marks)),
            step_axis=self._step_axis(),
            meaning=Meaning(
                self._text("units", "Units", "unit"), self._text("calendar"), self._text("positive")
            ),
            coordinates=tuple(self._text("coordinates").split()),
        )

    def _strings(self) -> Array:
        """In an array of single characters, the last axis runs along each string."""
        is_spelled = self.dtype == "S1" and len(self.shape) > self.has_steps
        shape, dims = (self.shape[:-1], self.dims[:-1]) if is_spelled else (self.shape, self.dims)
        added = () if self.has_steps else (1,)

        def read(box: Box) -> Block:
            along = (slice(0, self.shape[-1]),) if is_spelled else ()
            strings = np.asarray(self.fetch((*box[len(added) :], *along)))
            if is_spelled:
                strings = np.ascontiguousarray(strings).view(f"S{self.shape[-1]}")
            return string_block(strings.reshape([each.stop - each.start for each in box]))

        about: dict[str, Any] = {"step_axis": self._step_axis(), "is_text": True, "is_verbatim": True}
        return Array((*added, *shape), read, Precision(), dims[self.has_steps :], **about)

    def _step_axis(self) -> str:
        return self.dims[0] if self.has_steps and self.dims else ""

    def _text(self, *attributes: str) -> str:
        """The first of these that it has."""
        given = next((self.attributes[name] for name in attributes if name in self.attributes), "")
        return " ".join(" ".join(map(plain_text, np.ravel(given))).split())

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
