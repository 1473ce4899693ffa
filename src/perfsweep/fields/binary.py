"""Raw and Fortran-sequential files."""

import bisect
import functools
import math
import os
from array import array
from pathlib import Path
from typing import Any, Literal

import numpy as np

from perfsweep.config.variant import FieldRule
from perfsweep.errors import FormatError
from perfsweep.fields.arrays import Array, Block, Box, Sheet
from perfsweep.fields.handles import UNFINISHED, Handles, reading
from perfsweep.fields.precision import Precision

Order = Literal["little", "big"]
#: A record up to this long may hold text or mixed types.
_HEADER_BYTES = 256
_open = functools.partial(open, mode="rb", buffering=0)


class _Stream:
    """Pieces of a file that read as one run of bytes."""

    def __init__(self) -> None:
        self.starts, self.ends, self.records = array("q"), array("q", [0]), array("q")

    def add(self, start: int, length: int) -> None:
        self.starts.append(start)
        self.ends.append(self.ends[-1] + length)

    def read_into(self, file: Any, buffer: memoryview, position: int) -> None:
        while buffer:
            piece = bisect.bisect_right(self.ends, position) - 1
            wanted = buffer[: self.ends[piece + 1] - position]
            if not (
                count := os.preadv(file.fileno(), [wanted], self.starts[piece] + position - self.ends[piece])
            ):
                raise OSError("it ends too soon")
            buffer, position = buffer[count:], position + count


def read_binary(path: Path, name: str, rule: FieldRule, handles: Handles) -> Sheet:
    forms: list[tuple[int, Order]] = [(4, "little"), (4, "big"), (8, "little"), (8, "big")]
    file, size = handles.get(path, _open), path.stat().st_size
    broken = 0
    for width, order in forms:
        streams, end = _records(file, size, width, order)
        count = sum(len(stream.records) for stream in streams.values())
        if count and end == size:
            return Sheet(name, _sequential(path, streams, _dtype(rule, order), rule, handles))
        # Small integers in a raw file can look like markers for a while.
        if count and (not rule.type.startswith("int") or size % _dtype(rule, order).itemsize):
            broken = count + 1
    if broken:
        raise FormatError(f"is cut short or damaged in record {broken:,}", file=path, remedy=UNFINISHED)
    dtype, stream = _dtype(rule, rule.byte_order), _Stream()
    stream.add(0, size)
    shape = tuple(rule.shape[::-1]) or (size // dtype.itemsize,)
    if size % dtype.itemsize or size % (math.prod(shape) * dtype.itemsize):
        raise _misfit(path, f"has {size:,} bytes", rule)
    return Sheet(name, {"values": _array(path, stream, dtype, shape, handles)})


def _dtype(rule: FieldRule, order: Order) -> np.dtype[Any]:
    return np.dtype(rule.type).newbyteorder("<" if order == "little" else ">")


def _misfit(path: Path, what: str, rule: FieldRule) -> FormatError:
    unit = f"steps of {' x '.join(map(str, rule.shape))} {rule.type}" if rule.shape else rule.type
    remedy = f"Check `type` and `shape`. If they are right, the file is unfinished. {UNFINISHED}"
    return FormatError(f"{what}, which is no whole number of {unit} values", file=path, remedy=remedy)


def _records(file: Any, size: int, width: int, order: Order) -> tuple[dict[int, _Stream], int]:
    """By their length, and where the last whole one ends."""

    def marker(position: int) -> int:
        return int.from_bytes(os.pread(file.fileno(), width, position), order, signed=True)

    streams: dict[int, _Stream] = {}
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
                stream = streams.get(length) or streams.setdefault(length, _Stream())
                stream.records.append(number)
                for piece in pieces:
                    stream.add(*piece)
            pieces = []
    return streams, end


def _sequential(
    path: Path, streams: dict[int, _Stream], dtype: np.dtype[Any], rule: FieldRule, handles: Handles
) -> dict[str, Array]:
    """Records of one length make one variable. `shape` describes those that take the most room."""
    main = max(streams.values(), key=lambda stream: stream.ends[-1])
    step = math.prod(rule.shape) * dtype.itemsize
    arrays = {}
    for length, stream in streams.items():
        name = "values" if stream is main else f"records of {length} bytes"
        if length % dtype.itemsize and (length > _HEADER_BYTES or stream is main):
            remedy = "Check `type`. A file whose records mix types needs a `command`."
            cause = (
                f"has {length:,} bytes in record {stream.records[0]}, which is no whole number of {rule.type}"
            )
            raise FormatError(f"{cause} values", file=path, remedy=remedy)
        if rule.shape and stream is main:
            if stream.ends[-1] % step:
                raise _misfit(path, f"has {stream.ends[-1]:,} bytes in its main records", rule)
            arrays[name] = _array(path, stream, dtype, tuple(rule.shape[::-1]), handles)
        else:
            own = np.dtype(np.uint8) if length % dtype.itemsize else dtype
            about = {"is_timed": False, "noun": "record", "numbers": stream.records}
            arrays[name] = _array(path, stream, own, (length // own.itemsize,), handles, **about)
    return arrays


def _array(
    path: Path, stream: _Stream, dtype: np.dtype[Any], step: tuple[int, ...], handles: Handles, **about: Any
) -> Array:
    shape = (stream.ends[-1] // dtype.itemsize // math.prod(step), *step)
    strides = [math.prod(shape[axis + 1 :]) * dtype.itemsize for axis in range(len(shape))]

    def read(box: Box) -> Block:
        first = sum(each.start * stride for each, stride in zip(box, strides, strict=True))
        last = sum((each.stop - 1) * stride for each, stride in zip(box, strides, strict=True))
        buffer = np.empty(last - first + dtype.itemsize, np.uint8)
        with reading(path):
            stream.read_into(handles.get(path, _open), buffer.data, first)
        values = np.ndarray([each.stop - each.start for each in box], dtype, buffer, strides=strides)
        return Block(values.astype(dtype.newbyteorder("="), copy=False))

    return Array(shape, read, Precision.of(dtype), **about)
