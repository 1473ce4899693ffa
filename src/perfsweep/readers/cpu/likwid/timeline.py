"""likwid-perfctr -t: one line an interval, totalled here. Its header is often in another file."""

import glob
import re
from collections import defaultdict
from pathlib import Path

from perfsweep.errors import FormatError
from perfsweep.readers.cpu.likwid.quantities import make_record
from perfsweep.readers.numbers import Numbers, is_missing, is_number
from perfsweep.readers.records import Reading, Record
from perfsweep.readers.text import numbered_lines, read_head

_NAMES = re.compile(r"# GID([|,;])(Metrics|Event)Count.CpuCount.Total runtime \[s\].(.*)")
_CPUS = re.compile(r"# (?:HWThreads|Cores)[:,;] ?(\d.*)")
#: The group, how many quantities and how many CPUs, then the time.
_SAMPLE = re.compile(r"([1-9]\d?)([ ,;])([1-9]\d{0,2})\2([1-9]\d{0,3})\2(?=\d+[.,]\d)")


def holds_timeline(head: str) -> bool:
    if _NAMES.search(head):
        return True
    samples = [_sample(line) for line in head.strip().split("\n", 3)[:3]]
    return (
        all(sample and len(sample[3]) == 1 + sample[1] * sample[2] for sample in samples) and len(samples) > 1
    )


def add_timeline(path: Path, reading: Reading) -> None:
    headers, cpus = _headers(path)
    totals, spans, end = _totals(path)
    if not totals:
        if headers:
            reading.warnings.append(
                "This is a timeline's header. Its samples went to stderr: read that file."
            )
        return
    if not headers:
        headers, cpus = _headers_beside(path)
    if not headers:
        reading.warnings.append(
            "The timeline's names are on LIKWID's stdout. Put both streams into one file."
        )
    records = []
    for (group, index, column), (total, weighted) in totals.items():
        are_events, names = headers[group - 1] if group <= len(headers) else (False, [])
        name = names[index] if index < len(names) else f"quantity {index + 1}"
        record = make_record("", str(group), name, total, is_event=are_events)
        if record.aggregate == "mean":
            record = make_record("", str(group), name, weighted / (spans[group] or 1.0), is_event=are_events)
        record.thread = cpus[column] if column < len(cpus) else column
        records.append(record)
    reading.records += [Record("program", "", "Total runtime [s]", end, "s", "time"), *records]


def _sample(line: str) -> tuple[int, int, int, list[str]] | None:
    """The group, the numbers of quantities and CPUs, and the cells that follow them."""
    if not (start := _SAMPLE.match(line)):
        return None
    cells = line[start.end() :].rstrip(" ,;").split(start[2])
    if not all(is_number(cell) or is_missing(cell) for cell in cells[:-1]):
        return None
    return int(start[1]), int(start[3]), int(start[4]), cells


def _totals(path: Path) -> tuple[dict[tuple[int, int, int], list[float]], dict[int, float], float]:
    """By group, quantity and CPU, the plain and the time-weighted sum; each group's time; the last time."""
    totals: dict[tuple[int, int, int], list[float]] = defaultdict(lambda: [0.0, 0.0])
    spans: dict[int, float] = defaultdict(float)
    numbers, before = Numbers(path), 0.0
    for number, line in numbered_lines(path):
        if not (sample := _sample(line)):
            continue
        group, quantities, cpus, (stamp, *cells) = sample
        if len(cells) != quantities * cpus:
            cause = f"the sample has {len(cells)} values where it announces {quantities * cpus}"
            raise FormatError(
                cause, file=path, line=number, remedy="Remove that line, or copy the file again."
            )
        numbers.decimal = "," if "," in stamp else "."
        now = numbers.parse(stamp, number)
        interval, before = now - before, now
        spans[group] += interval
        for position, cell in enumerate(cells):
            if (value := numbers.optional(cell, number)) is not None:
                sums = totals[group, *divmod(position, cpus)]
                sums[0] += value
                sums[1] += value * interval
    return totals, spans, before


def _headers(path: Path) -> tuple[list[tuple[bool, list[str]]], list[int]]:
    """For each group, whether it lists events, and their names; and the CPUs."""
    head = read_head(path)
    names = [(kind == "Event", text.rstrip(mark).split(mark)) for mark, kind, text in _NAMES.findall(head)]
    cpus = _CPUS.search(head)
    return names, [int(cpu) for cpu in re.findall(r"\d{1,9}", cpus[1])] if cpus else []


def _headers_beside(path: Path) -> tuple[list[tuple[bool, list[str]]], list[int]]:
    """From a file such as run.out beside run.err."""
    siblings = sorted(path.parent.glob(f"{glob.escape(path.name.partition('.')[0])}.*"))
    found = (_headers(sibling) for sibling in siblings if sibling.is_file())
    return next((headers for headers in found if headers[0]), ([], []))
