"""Operations in order of start time, however many there are: an external sort through a temporary file."""

import itertools
import tempfile
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from perfsweep.readers.traces.batches import Batch, Flags, Integers

Window = NDArray[np.void]

_ITEM = np.dtype([("start", "i8"), ("end", "i8"), ("bytes", "i8"), ("stream", "i4"), ("group", "i4")])
_BYTES_IN_MEMORY = 32 * 2**20
#: The file is indexed by the start of each block of this many operations.
_BLOCK = 1024
_BLOCKS_PER_WINDOW = 128


class _SortedRun(NamedTuple):
    offset: int
    length: int
    block_starts: Integers
    last_start: int


class Timeline:
    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115 (closed on exit)
        self._runs: list[_SortedRun] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self._file.close()

    def __bool__(self) -> bool:
        return bool(self._runs)

    def add(self, batch: Batch, group: Integers, chosen: Flags) -> None:
        if batch.start is None or not chosen.any():
            return
        rows = np.flatnonzero(chosen)
        rows = rows[np.argsort(batch.start[rows], kind="stable")]
        items = np.empty(len(rows), _ITEM)
        columns = (batch.start, batch.end, batch.bytes, batch.stream, group)
        for name, column in zip(_ITEM.names or (), columns, strict=True):
            items[name] = batch.or_unknown(column)[rows]
        starts = items["start"]
        self._runs.append(_SortedRun(self._file.tell(), len(items), starts[::_BLOCK].copy(), int(starts[-1])))
        self._file.write(items.tobytes())

    def windows(self) -> Iterator[Window]:
        """Consecutive stretches of the whole timeline, each with the fields of `_ITEM`."""
        if not self._runs:
            return
        starts = np.sort(np.concatenate([run.block_starts for run in self._runs]))
        edges = np.unique(starts[::_BLOCKS_PER_WINDOW]).tolist()
        edges.append(max(run.last_start for run in self._runs) + 1)
        for low, high in itertools.pairwise(edges):
            runs = [run for run in self._runs if run.last_start >= low and run.block_starts[0] < high]
            items = np.concatenate([self._between(run, low, high) for run in runs])
            yield items.take(np.argsort(items["start"], kind="stable"))

    def _between(self, run: _SortedRun, low: int, high: int) -> Window:
        first, last = np.searchsorted(run.block_starts, [low, high]).tolist()
        begin, end = max(first - 1, 0) * _BLOCK, min(last * _BLOCK, run.length)
        self._file.seek(run.offset + begin * _ITEM.itemsize)
        items = np.frombuffer(self._file.read((end - begin) * _ITEM.itemsize), _ITEM)
        return items[slice(*np.searchsorted(items["start"], [low, high]))]
