"""The statistics of ROCm 7's `rocpd summary`, as CSV or as it prints them."""

import re
from collections.abc import Iterator
from pathlib import Path

from perfsweep.errors import FormatError
from perfsweep.readers.amd.stats_csv import kind_of
from perfsweep.readers.delimited import Table, has_header
from perfsweep.readers.numbers import Numbers
from perfsweep.readers.records import Reader, Reading
from perfsweep.readers.tally import Tally, subject
from perfsweep.readers.text import numbered_lines, read_head
from perfsweep.readers.traces.program import program_totals

_DURATION = "duration (nsec)"
_TEXT_HEADER = re.compile(r"(?im)^.*\bName +Calls +Duration \(nsec\)")
_TITLE = re.compile(r"(\w*SUMMARY\w*):\s*")
_ROW = re.compile(r".*?\S((?: +(?:[-+.\de]+|NaN)){2,12})")
_TIMES = {"shortest_call": "min (nsec)", "longest_call": "max (nsec)", "call_deviation": "std_dev"}

#: The table's title, the line, and the cells by their column in lower case.
_Row = tuple[str, int, dict[str, str]]


def _is_header(cells: list[str]) -> bool:
    return {"name", "calls", _DURATION} <= {cell.lower() for cell in cells}


def _printed_rows(path: Path) -> Iterator[_Row]:
    title, columns = "", list[str]()
    for number, line in numbered_lines(path):
        if found := _TITLE.fullmatch(line.lstrip()):
            title, columns = found[1].lower(), []
        elif _TEXT_HEADER.match(line):
            columns = re.findall(r"\w+(?: \(\w+\))?", line.lower().partition("name")[2])
        elif columns and (row := _ROW.fullmatch(line.strip())):
            name, *cells = row[0].rsplit(None, len(columns))
            if len(row[1].split()) < len(columns):
                raise FormatError(
                    "the row is cut short", file=path, line=number, remedy="Run `rocpd summary` again."
                )
            yield title, number, dict(zip(columns, cells, strict=True), name=name)
        else:
            columns = []


def _read(path: Path) -> Reading:
    if _TEXT_HEADER.search(read_head(path)):
        rows, numbers = list(_printed_rows(path)), Numbers(path, assume=".")
    else:
        table = Table(path, _is_header)
        rows = [(path.name, line, {k.lower(): v for k, v in row.items()}) for line, row in table.dicts()]
        numbers = table.numbers
    # The tables by rank repeat the others.
    rows = [row for row in rows if "by_rank" not in row[0]] or rows
    tally = Tally()
    for title in dict.fromkeys(title for title, _, _ in rows):
        own = [(line, row) for each, line, row in rows if each == title]
        kind = kind_of(title, [row["name"] for _, row in own])
        columns = {"time": _DURATION} | (_TIMES if kind == "kernel" else {})
        for line, row in own:
            times = {
                metric: numbers.optional(row.get(column, ""), line) for metric, column in columns.items()
            }
            seconds = {metric: time / 1e9 for metric, time in times.items() if time is not None}
            tally.add(subject(kind, row["name"]), calls=numbers.parse(row["calls"], line), **seconds)
    return Reading("rocprofv3", program_totals(tally.records()) + tally.records())


def _recognises(path: Path, head: str) -> bool:
    clue = r"\([Nn]sec\)"
    return bool(re.search(clue, head)) and (
        has_header(head, _is_header, clue) or bool(_TEXT_HEADER.search(head))
    )


ROCPD_SUMMARY = Reader("rocpd summary", _recognises, _read)
