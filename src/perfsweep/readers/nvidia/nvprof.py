"""The summary of nvprof, the profiler for GPUs before Ampere, as text or CSV."""

import re
from collections.abc import Iterator
from pathlib import Path

from perfsweep.errors import FormatError
from perfsweep.readers.delimited import Table, has_header
from perfsweep.readers.numbers import Numbers
from perfsweep.readers.records import Kind, Reader, Reading
from perfsweep.readers.tally import Tally, subject
from perfsweep.readers.text import numbered_lines
from perfsweep.readers.traces.program import program_totals
from perfsweep.readers.units import to_base

#: Section, name, calls and seconds.
_Row = tuple[str, str, float, float]

_TITLES = re.compile(r"Time\(%\) +Time +Calls.* Name")
_TIME = r"[\d.,]+(?:e[-+]\d+)?[num]?s"
_ROW = re.compile(
    rf"(?P<time>[\d.,]+(?:e[-+]\d+)?)(?P<unit>[num]?s) +"
    rf"(?P<calls>\d+(?: +\d+)?)(?: +{_TIME})+ +(?P<name>\S.*)"
)
_ROW_START = re.compile(r"\s*(?:(?P<section>[A-Za-z][\w ()]*):\s+)?[\d.,]+% +")
_ON_GPU = "GPU activities"


def _is_csv_header(cells: list[str]) -> bool:
    return {"Time(%)", "Time", "Calls", "Name"} <= set(cells)


def _text_rows(path: Path) -> Iterator[_Row]:
    numbers, section, in_table = Numbers(path, assume="."), _ON_GPU, False
    for number, line in numbered_lines(path):
        if heading := re.match(r"\s*==\d+== (Profiling result|API calls|NVTX result)", line):
            section, in_table = _ON_GPU if heading[1] == "Profiling result" else heading[1], False
        elif _TITLES.search(line):
            # Each NVTX range repeats its share of the kernels.
            in_table = section != "NVTX result"
        elif in_table and (start := _ROW_START.match(line)):
            if not (row := _ROW.match(line, start.end())):
                remedy = "The output is cut short or damaged: copy it again."
                raise FormatError("the row is incomplete", file=path, line=number, remedy=remedy)
            section = start["section"] or section
            seconds, _ = to_base(numbers.parse(row["time"].replace(",", "."), number), row["unit"])
            yield section, row["name"].strip(), sum(map(int, row["calls"].split())), seconds


def _csv_rows(path: Path) -> Iterator[_Row]:
    table = Table(path, _is_csv_header)
    unit = table.line_under_header().get("Time", "")
    for line, row in table.dicts():
        if row["Name"]:
            calls, time = (table.numbers.parse(row[name], line) for name in ("Calls", "Time"))
            yield row.get("Type", _ON_GPU), row["Name"], calls, to_base(time, unit)[0]


def _read(path: Path) -> Reading:
    is_text = any(_TITLES.search(line) for _, line in numbered_lines(path))
    tally = Tally()
    for section, name, calls, seconds in _text_rows(path) if is_text else _csv_rows(path):
        kind: Kind = "api" if section != _ON_GPU else "transfer" if name.startswith("[CUDA ") else "kernel"
        tally.add(subject(kind, name), calls=calls, time=seconds)
    if not (records := tally.records()):
        raise FormatError(
            "nvprof's table has no rows", file=path, remedy="Check that the program used the GPU."
        )
    return Reading("nvprof", program_totals(records) + records)


def _recognises(path: Path, head: str) -> bool:
    return bool(_TITLES.search(head)) or has_header(head, _is_csv_header, r"Time\(%\)")


NVPROF = Reader("nvprof summary", _recognises, _read)
