"""Raw and Fortran-sequential files."""

import math
import os
from array import array
from pathlib import Path
from typing import Any, Literal

import numpy as np

from perfsweep.config.answer_rules import FieldRule
from perfsweep.errors import FormatError
from perfsweep.fields.arrays import Array, Block, Sheet
from perfsweep.fields.direct import Stream, open_bytes
from perfsweep.fields.handles import UNFINISHED, Handles
from perfsweep.fields.precision import Precision

Order = Literal["little", "big"]
#: The bytes and order of record markers.
_FORMS: list[tuple[int, Order]] = [(4, "little"), (4, "big"), (8, "little"), (8, "big")]
#: A record up to this long may hold text or mixed types.
_HEADER_BYTES = 256


class _Records(Stream):
    """All records of one length."""

    def __init__(self, path: Path, handles: Handles) -> None:
        super().__init__(path, handles)
        self.numbers = array("q")


def read_binary(path: Path, name: str, rule: FieldRule, handles: Handles) -> Sheet:
    size, dtype, broken = path.stat().st_size, _dtype(rule, rule.byte_order), 0
    for width, order in _FORMS:
        streams, end = _records(path, handles, width, order)
        count = sum(len(stream.numbers) for stream in streams.values())
        if count and end == size:
            return Sheet(name, _sequential(streams, _dtype(rule, order), rule))
        # Small integers in a raw file can look like markers for a while.
        if count and (dtype.kind == "f" or size % dtype.itemsize):
            broken = count + 1
    if broken:
        raise FormatError(f"is cut short or damaged in record {broken:,}", file=path, remedy=UNFINISHED)
    shape = tuple(rule.shape[::-1]) or (size // dtype.itemsize,)
    if size % dtype.itemsize or size % (math.prod(shape) * dtype.itemsize):
        raise _misfit(path, f"has {size:,} bytes", rule)
    return Sheet(name, {"the field": _array(Stream(path, handles).add(0, size), dtype, shape)})


def _dtype(rule: FieldRule, order: Order) -> np.dtype[Any]:
    return np.dtype(rule.type).newbyteorder("<" if order == "little" else ">")


def _misfit(path: Path, what: str, rule: FieldRule) -> FormatError:
    unit = f"steps of {' x '.join(map(str, rule.shape))} {rule.type}" if rule.shape else rule.type
    remedy = f"Check `type` and `shape`. If they are right, the file is unfinished. {UNFINISHED}"
    return FormatError(f"{what}, which is no whole number of {unit} values", file=path, remedy=remedy)


def _records(path: Path, handles: Handles, width: int, order: Order) -> tuple[dict[int, _Records], int]:
    """By their length, and where the last whole one ends."""
    file, size = handles.get(path, open_bytes).fileno(), path.stat().st_size

    def marker(position: int) -> int:
        return int.from_bytes(os.pread(file, width, position), order, signed=True)

    streams: dict[int, _Records] = {}
    position = end = number = 0
    pieces = []
    # A raw file that starts with zeros would read as empty records.
    while position < size and ((head := marker(position)) or position):
        following = position + abs(head) + 2 * width
        if following > size or abs(marker(following - width)) != abs(head):
            break
        pieces.append((position + width, abs(head)))
        position = following
        # A negative marker says that another subrecord follows.
        if head >= 0:
            number, end = number + 1, position
            if length := sum(length for _, length in pieces):
                stream = streams.get(length) or streams.setdefault(length, _Records(path, handles))
                stream.numbers.append(number)
                for piece in pieces:
                    stream.add(*piece)
            pieces = []
    return streams, end


def _sequential(streams: dict[int, _Records], dtype: np.dtype[Any], rule: FieldRule) -> dict[str, Array]:
    """Records of one length make one variable. `shape` describes those that take the most room."""
    main, arrays = max(streams.values(), key=lambda stream: stream.size), {}
    for length, stream in streams.items():
        name = "the field" if stream is main else f"the record of {length} bytes"
        if length % dtype.itemsize and (length > _HEADER_BYTES or stream is main):
            cause = (
                f"has {length:,} bytes in record {stream.numbers[0]}, which do not make {rule.type} values"
            )
            remedy = "Check `type`. A file whose records mix types needs a `command`."
            raise FormatError(cause, file=stream.path, remedy=remedy)
        if rule.shape and stream is main:
            if stream.size % (math.prod(rule.shape) * dtype.itemsize):
                raise _misfit(stream.path, f"has {stream.size:,} bytes in its main records", rule)
            arrays[name] = _array(stream, dtype, tuple(rule.shape[::-1]))
        else:
            own = dtype if stream is main or length > _HEADER_BYTES else _header_type(stream, length, dtype)
            about = {"is_timed": False, "noun": "record", "numbers": stream.numbers}
            arrays[name] = _array(stream, own, (length // own.itemsize,), is_verbatim=own != dtype, **about)
    return arrays


def _header_type(stream: Stream, length: int, dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Bytes, unless these short records can hold the given type. Small integers read as denormal reals."""
    if length % dtype.itemsize:
        return np.dtype(np.uint8)
    if dtype.kind == "f":
        sizes = np.abs(stream.read((slice(0, stream.size // dtype.itemsize),), dtype, [dtype.itemsize]))
        if ((sizes > 0) & (sizes < np.finfo(dtype).tiny)).any():
            return np.dtype(np.uint8)
    return dtype


def _array(stream: Stream, dtype: np.dtype[Any], step: tuple[int, ...], **about: Any) -> Array:
    shape = (stream.size // dtype.itemsize // math.prod(step), *step)
    strides = [math.prod(shape[axis + 1 :]) * dtype.itemsize for axis in range(len(shape))]
    return Array(shape, lambda box: Block(stream.read(box, dtype, strides)), Precision.of(dtype), **about)
