"""When a GPU was busy, from one pass over a trace in constant memory."""

from dataclasses import dataclass

from perfsweep.readers.records import Event

MOST_BINS = 400


@dataclass(frozen=True)
class Activity:
    """Seconds. Each list holds, for equal bins from the first operation on, the time that was covered."""

    span: float
    bin_width: float
    kernels: list[float]
    copies: list[float]
    #: Kernels or copies.
    busy: list[float]


class ActivityMeter:
    """Takes events in order of start time. Time that several cover counts once."""

    def __init__(self) -> None:
        self._origin: int | None = None
        self._width = 1
        self._bins = {lane: [0] * MOST_BINS for lane in ("kernel", "transfer", "busy")}
        self._covered = dict.fromkeys(self._bins, 0)

    def add(self, event: Event) -> None:
        if event.kind == "region":
            return
        if self._origin is None:
            self._origin = event.start
        start, end = event.start - self._origin, event.end - self._origin
        while end > self._width * MOST_BINS:
            self._widen()
        self._cover(event.kind, start, end)
        self._cover("busy", start, end)

    def result(self) -> Activity:
        span = self._covered["busy"]
        used = -(-span // self._width)
        kernels, copies, busy = ([time / 1e9 for time in bins[:used]] for bins in self._bins.values())
        return Activity(span / 1e9, self._width / 1e9, kernels, copies, busy)

    def _widen(self) -> None:
        self._width *= 2
        for bins in self._bins.values():
            bins[:] = [*map(sum, zip(bins[::2], bins[1::2], strict=True)), *[0] * (MOST_BINS // 2)]

    def _cover(self, lane: str, start: int, end: int) -> None:
        start = max(start, self._covered[lane])
        while start < end:
            index = start // self._width
            stop = min(end, (index + 1) * self._width)
            self._bins[lane][index] += stop - start
            self._covered[lane] = start = stop
