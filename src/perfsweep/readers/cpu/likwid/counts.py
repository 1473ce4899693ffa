"""Turns likwid-perfctr's tables into records, leaving out what it printed but did not count."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from perfsweep.errors import FormatError
from perfsweep.phrases import listed
from perfsweep.readers.cpu.likwid.quantities import CALLS, RUNTIMES, make_record, quantity
from perfsweep.readers.cpu.likwid.tables import Heading, Row, Table
from perfsweep.readers.numbers import Numbers
from perfsweep.readers.records import Reading, Record

_CORE_CLOCK = re.compile(
    r"INSTR?_RETIRED|RETIRED_INSTRUCTIONS|CPU_CLK_UNHALTED_CORE|CPU_CLOCKS_UNHALTED|CPU_CYCLES"
)
_MEMORY_REGISTER = re.compile(r"MBOX|DFC|UMC|SCF")
_COLUMN = re.compile(
    r"(?:HWThread|Core) ?(?P<cpu>\d{1,9})|GPU ?(?P<gpu>\d{1,9})|.*:(?P<rank>\d{1,9}):(?P<on>\d{1,9})"
)
#: A counter that wrapped around is printed near 2**64.
_OVERFLOW = 2.0**62


@dataclass
class _Column:
    """What one group counted in one region on one thread. None where LIKWID printed no number."""

    events: dict[str, float | None] = field(default_factory=dict)
    metrics: dict[str, float | None] = field(default_factory=dict)
    memory_events: set[str] = field(default_factory=set)
    titles: set[str] = field(default_factory=set)


#: The columns of one run's tables under one heading.
_Block = dict[str, _Column]


def add_counts(path: Path, tables: list[Table], reading: Reading) -> None:
    cells = {cell for table in tables[:200] for row in table.rows for cell in row.cells}
    numbers = Numbers(path, cells, assume=".")
    split = {table.heading for table in tables if not table.is_statistics}
    runs: dict[Heading, list[_Block]] = defaultdict(lambda: [{}])
    for table in tables:
        if not (table.is_statistics and table.heading in split):
            _add_table(runs[table.heading], _totalled(table) if table.is_statistics else table, numbers)
    doubts: dict[str, dict[str, None]] = defaultdict(dict)
    current: list[Record] = []
    for heading, blocks in runs.items():
        current += _records(heading, blocks[-1], doubts)
        for number, block in enumerate(blocks[:-1], 1):
            for record in _records(heading, block, defaultdict(dict)):
                record.counter = f"run {number}: {record.counter}"
                reading.records.append(record)
    names = {row.name.removesuffix(" STAT") for table in tables for row in table.rows if row.register}
    events = [
        record for record in current if record.counter in names and record.counter not in RUNTIMES + CALLS
    ]
    if names and not any(record.value or record.device is not None for record in events):
        remedy = (
            "Virtual machines and containers often have no counters. Else ask the site for access to them."
        )
        raise FormatError("LIKWID counted nothing: every event is 0 or missing", file=path, remedy=remedy)
    reading.records += current + _mark_times(current)
    reading.warnings += [f"{doubt}: {listed(names, 9)}." for doubt, names in doubts.items()]
    if (most := max(map(len, runs.values()))) > 1:
        reading.warnings.append(
            f"The file holds {most} runs. The last is used; earlier ones are kept as `run N: counter`. "
            "To use them all, save each in its own file."
        )


def _mark_times(records: list[Record]) -> list[Record]:
    """Names each thread's time and calls. Groups take turns, so with several, their sums are returned."""
    found: dict[tuple[str, str, int | None, int | None, int | None], dict[str, Record]] = defaultdict(dict)
    for record in records:
        if record.counter in RUNTIMES + CALLS:
            metric = "time" if record.counter in RUNTIMES else "calls"
            found[metric, record.region, record.rank, record.thread, record.device].setdefault(
                record.detail, record
            )
    sums = []
    for (metric, *_), by_group in found.items():
        first, *others = by_group.values()
        if others:
            for record in by_group.values():
                record.metric = "pass_time" if metric == "time" else ""
            total = sum(record.value or 0.0 for record in by_group.values())
            first = Record(
                first.kind, first.region, f"{metric} in all groups", total, first.unit, label=first.label
            )
            first.rank, first.thread, first.device = others[0].rank, others[0].thread, others[0].device
            sums.append(first)
        first.metric = metric
    return sums


def _totalled(statistics: Table) -> Table:
    """One column for all threads, for a file from which the threads' own tables were removed."""
    rows = []
    for row in statistics.rows:
        name = row.name.removesuffix(" STAT")
        _, unit, is_total = quantity(name, is_event=bool(row.register))
        adds_up = is_total or unit.endswith("/s") or unit == "W"
        column = "Max" if unit == "s" or name in CALLS else "Sum" if adds_up else "Avg"
        cell = dict(zip(statistics.columns, row.cells, strict=True)).get(column, "-")
        rows.append(Row(row.line, name, row.register, [cell]))
    return Table(statistics.heading, statistics.title, ["all threads"], statistics.delimiter, rows=rows)


def _add_table(blocks: list[_Block], table: Table, numbers: Numbers) -> None:
    if any(name in blocks[-1] and table.title in blocks[-1][name].titles for name in table.columns):
        blocks.append({})
    for index, name in enumerate(table.columns):
        column = blocks[-1].setdefault(name, _Column())
        column.titles.add(table.title)
        for row in table.rows:
            value = None if row.cells[index] == "nil" else numbers.optional(row.cells[index], row.line)
            if not row.register or row.name in RUNTIMES + CALLS:
                column.metrics.setdefault(row.name, value)
                continue
            # An event is listed once for each memory channel or cache slice that counts it.
            known = [each for each in (column.events.get(row.name), value) if each is not None]
            column.events[row.name] = sum(known) if known else None
            if _MEMORY_REGISTER.match(row.register):
                column.memory_events.add(row.name)


def _records(heading: Heading, block: _Block, doubts: dict[str, dict[str, None]]) -> Iterator[Record]:
    memory = [column.events[name] for column in block.values() for name in column.memory_events]
    no_memory = bool(memory) and not any(memory)
    if no_memory:
        doubts["The memory counters were not readable, so memory traffic is not measured in group"][
            heading.group
        ] = None
    if (
        all(
            any(column.metrics.get(name) == 0 for name in RUNTIMES) and not any(column.events.values())
            for column in block.values()
        )
        and heading.group
        and not heading.region
    ):
        doubts["Not counted, because the run ended before the turn of group"][heading.group] = None
        return
    for name, column in block.items():
        place = _COLUMN.fullmatch(name)
        for counter, value in _counted(name, column, no_memory, doubts).items():
            record = make_record(*heading, counter, value, is_event=counter in column.events)
            if place:
                record.rank, record.device = (
                    int(place[key]) if place[key] else None for key in ("rank", "gpu")
                )
                record.thread = None if place["gpu"] else int(place["cpu"] or place["on"])
            yield record


def _counted(
    name: str, column: _Column, no_memory: bool, doubts: dict[str, dict[str, None]]
) -> dict[str, float]:
    """LIKWID prints 0 for a thread that it did not count, and computes metrics from whatever it has."""
    events = {
        event: value for event, value in column.events.items() if value is not None and value < _OVERFLOW
    }
    metrics = {metric: value for metric, value in column.metrics.items() if value is not None}
    # GPU markers can fail to time a region, and then print 0.
    metrics = {metric: value for metric, value in metrics.items() if value or metric not in RUNTIMES}
    clocks = [value for event, value in events.items() if _CORE_CLOCK.match(event)]
    absent = any(metrics.get(calls) == 0 for calls in CALLS)
    if absent or (clocks and not any(clocks)):
        doubts["Not counted, because the program did not run there or the counters were denied"][name] = None
        # A socket's counters can still be booked to this thread.
        return {counter: value for counter, value in (metrics | events).items() if value}
    if any(value and value >= _OVERFLOW for value in column.events.values()):
        doubts["A counter overflowed, so the metrics are left out on"][name] = None
        metrics = {metric: value for metric, value in metrics.items() if metric in RUNTIMES + CALLS}
    if unread := [event for event, value in column.events.items() if value is None]:
        doubts["Not readable on some or all threads, and so not measured"] |= dict.fromkeys(unread)
        metrics = {metric: value for metric, value in metrics.items() if value}
    if no_memory:
        events = {event: value for event, value in events.items() if event not in column.memory_events}
        metrics = {metric: value for metric, value in metrics.items() if value or not _is_traffic(metric)}
    return metrics | events


def _is_traffic(metric: str) -> bool:
    return bool(re.search(r"bandwidth|volume|intensity", metric))
