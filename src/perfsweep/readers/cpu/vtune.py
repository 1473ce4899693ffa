"""The hotspots report of Intel VTune, as CSV or as text."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from perfsweep.errors import FormatError
from perfsweep.readers.cpu.runtimes import owner_of, runtime_name
from perfsweep.readers.cpu.samples import Routine, Worker, sample_records
from perfsweep.readers.delimited import Table, has_header
from perfsweep.readers.names import decode
from perfsweep.readers.numbers import Numbers
from perfsweep.readers.records import Reader, Reading, Record
from perfsweep.readers.text import ended_lines, read_head

_TEXT_HEADER = re.compile(r"^Function +CPU Time .*\n-{3,} +-{3,}", re.MULTILINE)
_LOOP = re.compile(r"\[Loop at line (\d{1,9}) in (.+)\]")
#: Unit and metric.
_COLUMNS = {
    "CPU Time:Effective Time": ("s", ""),
    "CPU Time:Spin Time": ("s", ""),
    "CPU Time:Overhead Time": ("s", ""),
    "Instructions Retired": ("count", "instructions"),
}


def _is_header(cells: list[str]) -> bool:
    return cells[:2] == ["Function", "CPU Time"]


def _aligned_rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    spans, names, previous = list[tuple[int, int]](), list[str](), ""
    for number, line in ended_lines(path):
        if re.match(r"-{3,} +-{3,}", line) and previous.startswith("Function "):
            spans = [found.span() for found in re.finditer("-+", line)]
            names = [previous[start:end].strip() for start, end in spans]
        elif spans and line.strip() and not line.startswith(("vtune:", "amplxe:")):
            if len(line.rstrip()) < spans[1][1]:
                raise FormatError(
                    "the row is cut short", file=path, line=number, remedy="Make the report again."
                )
            yield number, {name: line[slice(*span)].strip() for name, span in zip(names, spans, strict=True)}
        previous = line


def _read(path: Path) -> Reading:
    is_text = _TEXT_HEADER.search(read_head(path))
    rows = list(_aligned_rows(path) if is_text else Table(path, _is_header).dicts())
    numbers = Numbers(path, (row["CPU Time"].removesuffix("s") for _, row in rows), assume=".")
    times: dict[Routine, float] = defaultdict(float)
    records = []
    for line, row in rows:
        name, loop, file = row["Function"], _LOOP.fullmatch(row["Function"]), row.get("Source File", "")
        location = f"{file}:{loop[1]}" if loop and file not in ("", "[Unknown]") else ""
        routine = Routine(name, owner_of(name, row.get("Module", "")), location)
        times[routine] += numbers.parse(row["CPU Time"].removesuffix("s"), line)
        for column, (unit, metric) in _COLUMNS.items():
            if (value := numbers.optional(row.get(column, "").removesuffix("s"), line)) is not None:
                records.append(
                    Record(
                        "region",
                        name,
                        column,
                        value,
                        unit,
                        metric,
                        runtime_name(routine.owner),
                        location=location,
                    )
                )
    if not times:
        raise FormatError("the report lists no functions", file=path, remedy="Collect on a longer run.")
    records = [*sample_records("CPU Time", "s", {Worker(): times}), *records]
    for record in records:
        if loop := _LOOP.fullmatch(record.region):
            record.label = replace(decode(loop[2]), line=int(loop[1])).label
    return Reading("vtune", records)


def _recognises(path: Path, head: str) -> bool:
    return "CPU Time" in head and (
        bool(_TEXT_HEADER.search(head)) or has_header(head, _is_header, "CPU Time")
    )


VTUNE = Reader("Intel VTune hotspots", _recognises, _read)
