"""Reads a box of numbers straight from the bytes of a file."""

import bisect
import functools
import os
from array import array
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from perfsweep.fields.arrays import BLOCK_POINTS, Box, Values
from perfsweep.fields.handles import Handles, reading

open_bytes = functools.partial(open, mode="rb", buffering=0)


class Stream:
    """Pieces of a file that read as one run of bytes."""

    def __init__(self, path: Path, handles: Handles) -> None:
        self.path, self.handles = path, handles
        self.starts, self.ends = array("q"), array("q", [0])

    @property
    def size(self) -> int:
        return self.ends[-1]

    def add(self, start: int, length: int) -> "Stream":
        self.starts.append(start)
        self.ends.append(self.size + length)
        return self

    def read(self, box: Box, dtype: np.dtype[Any], strides: Sequence[int]) -> Values:
        """In this machine's byte order."""
        shape, first, length = [], 0, dtype.itemsize
        for each, stride in zip(box, strides, strict=True):
            shape.append(each.stop - each.start)
            first, length = first + each.start * stride, length + (shape[-1] - 1) * stride
        if length > 4 * BLOCK_POINTS * dtype.itemsize and shape[0] > 1:
            # Much else may lie between its steps.
            steps = range(box[0].start, box[0].stop)
            return np.concatenate([self.read((slice(at, at + 1), *box[1:]), dtype, strides) for at in steps])
        buffer = np.empty(length, np.uint8)
        with reading(self.path):
            self._fill(buffer.data, first)
        return np.ndarray(shape, dtype, buffer, strides=strides).astype(dtype.newbyteorder("="), copy=False)

    def _fill(self, buffer: memoryview, position: int) -> None:
        file = self.handles.get(self.path, open_bytes).fileno()
        while buffer:
            piece = bisect.bisect_right(self.ends, position) - 1
            start = self.starts[piece] + position - self.ends[piece]
            if not (count := os.preadv(file, [buffer[: self.ends[piece + 1] - position]], start)):
                raise OSError("it ends too soon")
            buffer, position = buffer[count:], position + count
