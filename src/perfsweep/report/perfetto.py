"""Writes a trace in the JSON Trace Event Format, which Perfetto opens."""

import functools
import json
from collections.abc import Iterable, Iterator
from typing import TextIO

from perfsweep.readers.names import decode
from perfsweep.readers.records import Event

TRACK_NAMES = {"kernel": "Kernels", "transfer": "Copies", "region": "Regions"}


def write_trace(stream: TextIO, events: Iterable[Event]) -> None:
    """Times count from the first event: a double cannot hold nanoseconds since the epoch."""
    stream.write('{"displayTimeUnit":"ns","traceEvents":[')
    separator = "\n"
    for entry in _entries(events):
        stream.write(separator + entry)
        separator = ",\n"
    stream.write("\n]}\n")


def _entries(events: Iterable[Event]) -> Iterator[str]:
    tracks = _Tracks()
    origin = None
    for event in events:
        origin = event.start if origin is None else origin
        place = tracks.place(event)
        while tracks.announcements:
            yield tracks.announcements.pop(0)
        size = "" if event.bytes is None else f',"bytes":{event.bytes}'
        start, length = max(0, event.start - origin) / 1000, (event.end - event.start) / 1000
        names = _names(event.kind, event.name)
        yield f'{{"ph":"X",{place},"ts":{start:.3f},"dur":{length:.3f},{names}{size}}}}}'


@functools.lru_cache(maxsize=2**14)
def _names(kind: str, name: str) -> str:
    """Leaves `args` open."""
    label = decode(name).label if kind == "kernel" else name
    return f'"cat":"{kind}","name":{json.dumps(label)},"args":{{"symbol":{json.dumps(name)}'


class _Tracks:
    """Perfetto drops slices that partly overlap on one track, so each goes to the first that is free."""

    def __init__(self) -> None:
        #: The metadata entries that name new tracks.
        self.announcements: list[str] = []
        self._processes: dict[int | None, int] = {}
        self._count = 0
        #: For each device, kind and stream: when each of its tracks is free, and that track's pid and tid.
        self._lanes: dict[tuple[int | None, str, int | None], tuple[list[int], list[str]]] = {}

    def place(self, event: Event) -> str:
        ends, places = self._lanes.setdefault((event.device, event.kind, event.stream), ([], []))
        for lane, end in enumerate(ends):
            if end <= event.start:
                ends[lane] = event.end
                return places[lane]
        ends.append(event.end)
        places.append(self._open(event, len(ends)))
        return places[-1]

    def _open(self, event: Event, lane: int) -> str:
        if event.device not in self._processes:
            self._processes[event.device] = self._new_id()
            device = "Program" if event.device is None else f"GPU {event.device}"
            self._announce("process_name", f'"pid":{self._processes[event.device]}', device)
        place = f'"pid":{self._processes[event.device]},"tid":{self._new_id()}'
        stream = "" if event.stream is None else f", stream {event.stream}"
        number = f" ({lane})" if lane > 1 else ""
        self._announce("thread_name", place, TRACK_NAMES[event.kind] + stream + number)
        return place

    def _new_id(self) -> int:
        """Perfetto takes a thread whose id is its process's for the main thread, so no id is used twice."""
        self._count += 1
        return self._count

    def _announce(self, what: str, place: str, name: str) -> None:
        self.announcements.append(f'{{"ph":"M",{place},"name":"{what}","args":{{"name":"{name}"}}}}')
