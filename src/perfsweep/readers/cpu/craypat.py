"""The profile by function that CrayPat's pat_report prints, of samples or of traced calls."""

import re
from collections.abc import Iterator
from pathlib import Path

from perfsweep.errors import FormatError
from perfsweep.readers.cpu.runtimes import Owner, runtime_name
from perfsweep.readers.numbers import Numbers
from perfsweep.readers.records import Kind, Reader, Reading, Record
from perfsweep.readers.text import numbered_lines

_TITLE = re.compile(r"^Table \d+: +Profile by Function", re.MULTILINE)
#: A row starts with one mark for each level of nesting.
_ROW = re.compile(r"\s*([\d|]*\|)?\s*([\d.,]+% *\|.*)")
_INTERVAL = re.compile(r"Sampling interval[^\d\n]*(\d+) *microsec")
#: CrayPat's default.
_SECONDS_PER_SAMPLE = 0.01
_GROUPS: dict[str, Owner] = {"MPI": "mpi", "MPI_SYNC": "mpi", "OMP": "openmp"}
_TOTALS = {"Total": "sampled_time", "MPI": "mpi_time", "MPI_SYNC": "mpi_time", "OMP": "openmp_wait_time"}


def _rows(path: Path) -> Iterator[tuple[int, int, str, dict[str, str]]]:
    """Line, level, name and cells of the first such table."""
    columns, is_open, has_rows = list[str](), False, False
    for number, line in numbered_lines(path):
        if not is_open:
            is_open = bool(_TITLE.match(line))
        elif not columns and "|" in line:
            columns = [cell.strip() for cell in line.split("|")[:-1]]
        elif found := _ROW.fullmatch(line):
            *cells, name = (cell.strip() for cell in found[2].split("|", len(columns)))
            if len(cells) < len(columns) or not name:
                raise FormatError(
                    "the row is cut short", file=path, line=number, remedy="Run pat_report again."
                )
            has_rows = True
            yield number, len(found[1] or ""), name, dict(zip(columns, cells, strict=True))
        elif has_rows and not line.strip():
            return


def _read(path: Path) -> Reading:
    rows, reading, numbers = list(_rows(path)), Reading("craypat"), Numbers(path, assume=".")
    if not rows:
        raise FormatError("the profile has no rows", file=path, remedy="Run pat_report again.")
    intervals = (int(found[1]) / 1e6 for _, line in numbered_lines(path) if (found := _INTERVAL.search(line)))
    if (interval := next(intervals, None)) is None and "Samp" in rows[0][3]:
        reading.warnings.append(
            "The report gives no sampling interval, so times assume CrayPat's default of 10 ms."
        )
    group = ""
    for line, level, name, cells in (row for row in rows if row[1] <= 2):
        group = name if level == 1 else group
        kind: Kind = "region" if level == 2 else "program"
        region, prefix = (name, "") if level == 2 else ("", f"{name} ")
        label = runtime_name(_GROUPS.get(group, "program")) if level == 2 else ""
        values = {
            column: numbers.optional(text.removesuffix("%"), line)
            for column, text in cells.items()
            if not column.startswith("Imb")
        }
        seconds = values.get("Time") or (values.get("Samp") or 0) * (interval or _SECONDS_PER_SAMPLE)
        metric = "self_time" if level == 2 else _TOTALS.get(name, "")
        reading.records.append(
            Record(kind, region, "Time" if metric else f"{prefix}Time", round(seconds, 9), "s", metric, label)
        )
        for column, value in values.items():
            if value is not None and column != "Time":
                scale, unit = (0.01, "fraction") if column.endswith("%") else (1, "count")
                counted = "calls" if column == "Calls" and level == 2 else ""
                reading.records.append(
                    Record(kind, region, prefix + column, round(value * scale, 9), unit, counted, label)
                )
    return reading


CRAYPAT = Reader("CrayPat report", lambda path, head: bool(_TITLE.search(head)), _read)
