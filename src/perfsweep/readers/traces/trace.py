"""From a format's batches to its reading and its events."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, cast

import numpy as np

from perfsweep.phrases import listed
from perfsweep.readers.directions import TO_DEVICE, direction
from perfsweep.readers.names import decode
from perfsweep.readers.records import Event, Reader, Reading, Record
from perfsweep.readers.traces.activity import Activity, ArgumentFinder
from perfsweep.readers.traces.batches import UNKNOWN, Batch, Flags
from perfsweep.readers.traces.program import program_figure, program_totals
from perfsweep.readers.traces.timeline import Timeline
from perfsweep.readers.traces.totals import NS_PER_SECOND, Totals

NO_KERNEL = "No kernel ran on the GPU in this trace."
_ON_DEVICE = ("kernel", "transfer")


@dataclass
class Trace:
    #: The tool, with whatever the file tells besides its operations. The records are added to it.
    reading: Reading
    batches: Iterable[Batch]
    #: How long the tool recorded, in nanoseconds, where its clock starts with the recording.
    duration: int | None = None
    #: Operations of the same run from another file. They count only towards busy and idle time.
    companions: Iterable[Batch] = ()
    #: True if the file would list any kernel that had run.
    lists_kernels: bool = False


def trace_reader(
    name: str,
    recognises: Callable[[Path, str], bool],
    opened: Callable[[Path], AbstractContextManager[Trace]],
) -> Reader:
    def read(path: Path) -> Reading:
        with opened(path) as trace:
            return summarise(trace)

    def events(path: Path) -> Iterator[Event]:
        with opened(path) as trace:
            yield from ordered_events(trace)

    return Reader(name, recognises, read, events)


def summarise(trace: Trace) -> Reading:
    reading, totals = trace.reading, Totals()
    with Timeline() as timeline:
        for batch in filter(len, trace.batches):
            group, timed = totals.group_of(batch), _possible_times(batch, trace.duration)
            totals.add(batch, group, timed)
            if batch.kind in _ON_DEVICE and not reading.counted:
                timeline.add(batch, group, timed)
        own_groups = dict(totals.groups)
        reading.has_timeline = bool(timeline) and not reading.counted
        activities: dict[int | None, Activity] = {}
        if reading.has_timeline and (trace.lists_kernels or any(g.kind == "kernel" for g in own_groups)):
            for batch in filter(len, trace.companions):
                timeline.add(batch, totals.group_of(batch), _possible_times(batch, trace.duration))
            activities = _follow_devices(timeline, totals)
    totals.groups = own_groups
    records = list(totals.records())
    if not reading.counted:
        reading.records += program_totals(records) + _timeline_figures(activities, trace.duration)
    if trace.lists_kernels and not any(group.kind == "kernel" for group in own_groups):
        reading.records.append(program_figure("kernel_time", 0.0))
        reading.warnings.append(NO_KERNEL)
    reading.records += records
    reading.warnings += _mistimed_warnings(totals)
    return reading


def ordered_events(trace: Trace) -> Iterator[Event]:
    totals = Totals()
    with Timeline() as timeline:
        for batch in filter(len, trace.batches):
            if batch.kind != "api" and not trace.reading.counted:
                timeline.add(batch, totals.group_of(batch), _possible_times(batch, trace.duration))
        groups = list(totals.groups)
        for window in timeline.windows():
            for start, end, size, stream, group in window.tolist():
                kind, name, device = groups[group]
                known = (None if number == UNKNOWN else number for number in (stream, size))
                yield Event(
                    cast(Literal["kernel", "transfer", "region"], kind), name, start, end, device, *known
                )


def _possible_times(batch: Batch, run_length: int | None) -> Flags:
    if batch.start is None or batch.end is None:
        return np.zeros(len(batch), np.bool_)
    duration = batch.end - batch.start
    possible = duration >= (1 if batch.kind == "kernel" else 0)
    if run_length and batch.kind in _ON_DEVICE:
        possible &= duration <= run_length
    return possible if batch.mistimed is None else possible & ~batch.mistimed


def _follow_devices(timeline: Timeline, totals: Totals) -> dict[int | None, Activity]:
    groups = list(totals.groups)
    devices = list(dict.fromkeys(group.device for group in groups if group.kind in _ON_DEVICE))
    with_kernels = {group.device for group in groups if group.kind == "kernel"}
    if None in devices and len(with_kernels) == 1:
        # Some traces do not tell a copy's device. With one GPU at work it can only be that one.
        groups = [g._replace(device=next(iter(with_kernels))) if g.device is None else g for g in groups]
    is_kernel = np.array([group.kind == "kernel" for group in groups])
    is_upload = np.array([g.kind == "transfer" and direction(g.name) == TO_DEVICE for g in groups])
    is_gfortran = np.array([g.kind == "kernel" and decode(g.name).ordinal is not None for g in groups])
    members = {device: np.array([group.device == device for group in groups]) for device in devices}
    finders = {device: ArgumentFinder(is_upload, is_gfortran) for device in devices if is_gfortran.any()}
    activities: dict[int | None, Activity] = {}
    for window in timeline.windows():
        for device in devices:
            items = window if len(devices) == 1 else window.compress(members[device][window["group"]])
            if not len(items):
                continue
            if device not in activities:
                activities[device] = Activity(int(items["start"][0]))
            activities[device].add(items["start"], items["end"], is_kernel[items["group"]])
            if finders:
                copies = finders[device].find(items)
                totals.mark_arguments(copies["group"], copies["end"] - copies["start"])
    return activities


def _timeline_figures(activities: dict[int | None, Activity], duration: int | None) -> list[Record]:
    figures: list[tuple[str, float | None, int | None]] = [("traced_time", duration, None)]
    for device, activity in activities.items():
        if device is not None or len(activities) == 1:
            figures += [
                ("gpu_busy_time", activity.busy, device),
                ("gpu_span", activity.last_end - activity.first_start, device),
                ("launch_gap", activity.median_gap(), device),
                ("startup_time", max(activity.first_start, 0) if duration else None, device),
            ]
        if activity.kernels:
            figures += [
                ("kernel_span", activity.kernels[1] - activity.kernels[0], device),
                ("edge_transfer_time", activity.copied_before + activity.copied_after, device),
                ("closing_time", max(duration - activity.kernels[1], 0) if duration else None, device),
            ]
    return [
        program_figure(name, ns / NS_PER_SECOND, device) for name, ns, device in figures if ns is not None
    ]


def _mistimed_warnings(totals: Totals) -> list[str]:
    hit = {group: totals.sums[i] for group, i in totals.groups.items() if totals.sums[i]["mistimed"]}
    if not hit:
        return []
    count = int(sum(sums["mistimed"] for sums in hit.values()))
    names = listed((decode(group.name).label[:60] for group in hit), 4)
    outcome = (
        "They are left out of the timeline, and counted at the mean time of their other calls, if any."
        if any(sums["timed"] for sums in hit.values())
        else "Their time is not measured."
    )
    subject = "1 operation has" if count == 1 else f"{count} operations have"
    cause = "zero, rounded, out of order or longer than the run"
    return [f"{subject} impossible timestamps ({cause}): {names}. {outcome}"]
