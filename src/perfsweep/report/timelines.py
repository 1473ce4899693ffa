"""A Perfetto file and an overview for each GPU trace, made again only when the trace has changed."""

import contextlib
import heapq
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

from perfsweep.analysis.activity import Activity, ActivityMeter
from perfsweep.collect.run import Run
from perfsweep.errors import FormatError, StoreError
from perfsweep.readers.records import Event
from perfsweep.report.charts.chart import slug
from perfsweep.report.links import find_file
from perfsweep.report.perfetto import write_trace
from perfsweep.store.files import digest, load, replacing, save

FOLDER = "timelines"
#: rocprofv3 writes one trace as a file for each kind of event.
_PART = re.compile(r"(kernel|memory_copy|marker_api)_trace\.csv$")


@dataclass(frozen=True)
class Timeline:
    run: Run
    sources: list[str]
    #: Relative to the results folder. Empty if the trace could not be read.
    file: str = ""
    activity: Activity | None = None
    problem: str = ""


@dataclass(frozen=True)
class _Written:
    fingerprint: str
    activity: Activity


@dataclass(frozen=True)
class _Index:
    files: dict[str, _Written]


def write_timelines(runs: list[Run], folder: Path) -> list[Timeline]:
    index = folder / FOLDER / ".index.json"
    earlier: dict[str, _Written] = {}
    with contextlib.suppress(StoreError):
        earlier = load(index, _Index).files
    written: dict[str, _Written] = {}
    timelines = []
    for run in runs:
        traces = _traces(run)
        for number, sources in enumerate(traces, 1):
            name = f"{slug(run.id)}{f'.{number}' if len(traces) > 1 else ''}.json"
            files = [find_file(folder, source) for source in sources]
            try:
                written[name] = _update(files, index.with_name(name), earlier.get(name))
                timelines.append(Timeline(run, sources, f"{FOLDER}/{name}", written[name].activity))
            except FormatError as error:
                timelines.append(Timeline(run, sources, problem=str(error)))
    for name in earlier.keys() - written.keys():
        (index.parent / Path(name).name).unlink(missing_ok=True)
    if written != earlier:
        save(index, _Index(written))
    return timelines


def _traces(run: Run) -> list[list[str]]:
    parts = defaultdict(list)
    readings = (each for each in run.profile.readings if each.has_timeline and not each.counted)
    for source in dict.fromkeys(each.source for each in readings):
        parts[_PART.sub("", source)].append(source)
    return list(parts.values())


def _update(sources: list[Path], target: Path, earlier: _Written | None) -> _Written:
    fingerprint = "".join(map(_fingerprint, sources))
    # A trace that was deleted to save space leaves its timeline valid.
    deleted = not all(source.exists() for source in sources)
    if earlier and target.is_file() and (earlier.fingerprint == fingerprint or deleted):
        return earlier
    meter = ActivityMeter()
    with replacing(target) as stream:
        write_trace(stream, _metered(sources, meter))
    return _Written(fingerprint, meter.result())


def _metered(sources: list[Path], meter: ActivityMeter) -> Iterator[Event]:
    from perfsweep.readers.registry import read_events  # Loads every reader.

    for event in heapq.merge(*map(read_events, sources), key=attrgetter("start")):
        if event.end >= event.start:
            meter.add(event)
            yield event


def _fingerprint(source: Path) -> str:
    files = sorted(source.rglob("*")) if source.is_dir() else [source]
    marks = [(file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file()]
    return digest([ascii(source.resolve()), marks])
