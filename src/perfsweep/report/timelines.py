"""A Perfetto file and an overview for each GPU trace, made again only when the trace has changed."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from perfsweep import storage
from perfsweep.analysis.activity import Activity, ActivityMeter
from perfsweep.analysis.run import Run
from perfsweep.errors import FormatError, StoreError
from perfsweep.readers.records import Event
from perfsweep.report.charts.chart import slug
from perfsweep.report.files import find_file, replacing
from perfsweep.report.perfetto import write_trace

FOLDER = "timelines"


@dataclass(frozen=True)
class Timeline:
    run: Run
    source: str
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
        earlier = storage.load(index, _Index).files
    written: dict[str, _Written] = {}
    timelines = []
    for run in runs:
        sources = dict.fromkeys(
            each.source for each in run.profile.readings if each.has_timeline and not each.counted
        )
        for number, source in enumerate(sources, 1):
            name = f"{slug(run.id)}{f'.{number}' if len(sources) > 1 else ''}.json"
            try:
                written[name] = _update(find_file(folder, source), index.with_name(name), earlier.get(name))
                timelines.append(Timeline(run, source, f"{FOLDER}/{name}", written[name].activity))
            except FormatError as error:
                timelines.append(Timeline(run, source, problem=str(error)))
    for name in earlier.keys() - written.keys():
        (index.parent / Path(name).name).unlink(missing_ok=True)
    if written != earlier:
        storage.save(index, _Index(written))
    return timelines


def _update(source: Path, target: Path, earlier: _Written | None) -> _Written:
    fingerprint = _fingerprint(source)
    # A trace that was deleted to save space leaves its timeline valid.
    if earlier and target.is_file() and (earlier.fingerprint == fingerprint or not source.exists()):
        return earlier
    meter = ActivityMeter()
    with replacing(target) as stream:
        write_trace(stream, _metered(source, meter))
    return _Written(fingerprint, meter.result())


def _metered(source: Path, meter: ActivityMeter) -> Iterator[Event]:
    from perfsweep.readers.registry import read_events  # Loads every reader.

    for event in read_events(source):
        if event.end >= event.start:
            meter.add(event)
            yield event


def _fingerprint(source: Path) -> str:
    files = sorted(source.rglob("*")) if source.is_dir() else [source]
    marks = [(file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file()]
    return storage.digest([ascii(source.resolve()), marks])
