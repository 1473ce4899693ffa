"""What one device did over time: how long it was busy, how long it waited, which copies were arguments."""

import numpy as np

from perfsweep.readers.traces.batches import Flags, Integers
from perfsweep.readers.traces.timeline import Window

#: gfortran sends a launch's scalars and addresses in up to two copies, just before the kernel.
_ARGUMENT_COPIES = 2
_ARGUMENT_BYTES = 4096
#: Gaps are kept in a histogram whose bins are 1% wide.
_BINS_PER_E_FOLD = 100
_BINS = 44 * _BINS_PER_E_FOLD


class Activity:
    """Takes one device's operations in order of start time. Times are nanoseconds."""

    def __init__(self, first_start: int) -> None:
        self.first_start = first_start
        self.last_end = first_start
        #: The union of the operations' intervals.
        self.busy = 0
        #: From the start of the first kernel to the end of the last, and the copies' time before and after.
        self.kernels: tuple[int, int] | None = None
        self.copied_before = self.copied_after = 0
        #: The idle time that had passed when the latest kernel started.
        self._idle_at_kernel = np.zeros(0, np.int64)
        self._gap_counts, self._gap_sums = np.zeros(_BINS), np.zeros(_BINS)

    def add(self, start: Integers, end: Integers, is_kernel: Flags) -> None:
        self._add_edges(start, end, is_kernel)
        reach = np.maximum.accumulate(np.concatenate([[self.last_end], end]))
        idle_before = self.last_end - self.first_start - self.busy
        idle = idle_before + np.cumsum(np.maximum(start - reach[:-1], 0))
        self.last_end = int(reach[-1])
        self.busy = self.last_end - self.first_start - int(idle[-1])
        at_kernels = np.concatenate([self._idle_at_kernel, idle[is_kernel]])
        self._idle_at_kernel = at_kernels[-1:]
        gaps = np.diff(at_kernels)
        bins = (np.log1p(gaps) * _BINS_PER_E_FOLD).astype(np.int64)
        self._gap_counts += np.bincount(bins, minlength=_BINS)
        self._gap_sums += np.bincount(bins, gaps, _BINS)

    def _add_edges(self, start: Integers, end: Integers, is_kernel: Flags) -> None:
        rows, times = np.flatnonzero(is_kernel), end - start
        if self.kernels is None:
            self.copied_before += int(times[: rows[0] if len(rows) else None].sum())
        if len(rows):
            first, last = self.kernels or (int(start[rows[0]]), 0)
            self.kernels = first, max(last, int(end[rows].max()))
            self.copied_after = int(times[rows[-1] + 1 :].sum())
        elif self.kernels:
            self.copied_after += int(times.sum())

    def median_gap(self) -> float | None:
        """The idle time between one kernel and the next, to within 1%."""
        below = np.cumsum(self._gap_counts)
        if not below[-1]:
            return None
        middle = np.searchsorted(below, below[-1] / 2)
        return float(self._gap_sums[middle] / self._gap_counts[middle])


class ArgumentFinder:
    """Picks gfortran's argument copies from one device's operations, taken in order of start time."""

    def __init__(self, is_upload: Flags, is_gfortran_kernel: Flags) -> None:
        """The flags have one item for each group of operations."""
        self._is_upload, self._is_gfortran_kernel = is_upload, is_gfortran_kernel
        self._tail: Window | None = None

    def find(self, window: Window) -> Window:
        carried = 0 if self._tail is None else len(self._tail)
        items = window if self._tail is None else np.concatenate([self._tail, window])
        self._tail = items[-_ARGUMENT_COPIES:]
        tiny = self._is_upload[items["group"]] & (items["bytes"] >= 0) & (items["bytes"] <= _ARGUMENT_BYTES)
        rows = np.flatnonzero(self._is_gfortran_kernel[window["group"]]) + carried
        found = []
        for _ in range(_ARGUMENT_COPIES):
            rows = rows[rows > 0] - 1
            rows = rows[tiny[rows]]
            found.append(rows)
        return items.take(np.concatenate(found))
