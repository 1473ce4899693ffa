"""Finds likwid-perfctr's tables, drawn or as CSV, among whatever else was printed."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from perfsweep.errors import FormatError
from perfsweep.readers.delimited import split_cells, unpadded
from perfsweep.readers.numbers import is_missing, is_number
from perfsweep.readers.text import ended_lines

#: A table's header, with its delimiter. The columns are threads, GPUs, ranks or statistics.
HEADER = re.compile(
    r'^[| "]{0,200}(?:Region Info|Event[ "]*[|,;\t][ "]*Counter|Metric)[ "]*([|,;\t])[ "]*'
    r"(?:(?:HWThread|Core|GPU) ?\d|[\w.-]+:\d+:\d|Sum\b)",
    re.MULTILINE,
)

_ANNOUNCEMENT = re.compile(r'"?TABLE"?([,;\t])')
_CSV_GROUP = re.compile(r"Group (\d+) (?:Raw|Metric)(?: STAT)?")
_TEXT_GROUP = re.compile(r"(?:Region (?P<region>.+), )?Group (?P<number>\d+): *(?P<name>\S*)\s*")
#: likwid-mpirun names the region on a line of its own, and does not name the group.
_MPIRUN_REGION = re.compile(r"Region: (.+)")
_MPIRUN_GROUP = re.compile(r"Group: (\d+)\s*")
_BORDER = re.compile(r"\+-[-+]*\+")
#: A metric's name can hold a bar too, as in L3|MEM.
_BAR = re.compile(r"(?<= )\|(?= )")


class Heading(NamedTuple):
    #: Empty for the whole program.
    region: str = ""
    #: The group's name, or else its number.
    group: str = "1"


class Row(NamedTuple):
    line: int
    name: str
    #: The hardware register of an event. Empty in other tables.
    register: str
    cells: list[str]


@dataclass
class Table:
    heading: Heading
    #: Region Info, Event or Metric.
    title: str
    columns: list[str]
    delimiter: str
    #: How many rows a CSV table was announced with.
    announced: int | None = None
    rows: list[Row] = field(default_factory=list)

    @property
    def is_statistics(self) -> bool:
        return self.columns[0] == "Sum"


def read_tables(path: Path, warnings: list[str]) -> list[Table]:
    scanner = _Scanner(path)
    number, line = 0, "\n"
    for number, line in ended_lines(path):
        scanner.feed(number, line.strip(" \n"))
    scanner.close(number)
    last = scanner.tables[-1] if scanner.tables else None
    if last and last.delimiter != "|" and last.rows and last.rows[-1].line == number and line[-1].isdigit():
        warnings.append(f"Line {number} has no line end, so its last value may be cut short.")
    return scanner.tables


class _Scanner:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.tables: list[Table] = []
        self.heading = Heading()
        self.open: Table | None = None
        self.announced: int | None = None
        #: Whether a heading or a border has promised a table that has not come yet.
        self.expecting = False
        self.bordered = False
        self.mpirun_region = ""

    def feed(self, number: int, line: str) -> None:
        if _BORDER.fullmatch(line):
            self.bordered = True
            if self.open and self.open.rows:
                self.open, self.bordered = None, False
        elif header := HEADER.match(line):
            self._begin(number, line, header[1])
        elif heading := self._heading(line):
            self._end_table(number)
            self.heading, self.expecting = heading, True
        elif region := _MPIRUN_REGION.fullmatch(line):
            self.mpirun_region = region[1]
        elif self.open:
            self._row(self.open, number, line)

    def close(self, number: int) -> None:
        if self.expecting and self.tables:
            raise self._damaged("the file ends before the table that it announces", number)
        self._end_table(number)

    def _heading(self, line: str) -> Heading | None:
        if text := _TEXT_GROUP.fullmatch(line):
            return Heading(text["region"] or "", text["name"] or text["number"])
        if mpirun := _MPIRUN_GROUP.fullmatch(line):
            return Heading(self.mpirun_region, mpirun[1])
        if not (announcement := _ANNOUNCEMENT.match(line)):
            return None
        cells = unpadded(split_cells(line, announcement[1]))
        at = next((index for index, cell in enumerate(cells) if _CSV_GROUP.fullmatch(cell)), None)
        if at is None or len(cells) < at + 3 or not re.fullmatch(r"[0-9]{1,6}", cells[-1]):
            return None
        self.announced = int(cells[-1])
        return Heading(",".join(cells[1:at]).removeprefix("Region "), cells[at + 1])

    def _begin(self, number: int, line: str, delimiter: str) -> None:
        self._end_table(number)
        title, *columns = _cells(line, delimiter)
        if title == "Event":
            columns = columns[1:]
        if not columns or (delimiter == "|" and not line.endswith("|")):
            raise self._damaged("the table's header is cut short", number)
        self.open, self.expecting = Table(self.heading, title, columns, delimiter), False
        if delimiter != "|" and title != "Region Info":
            self.open.announced, self.announced = self.announced, None
        self.tables.append(self.open)

    def _row(self, table: Table, number: int, line: str) -> None:
        drawn = table.delimiter == "|"
        cells = _cells(line, table.delimiter)
        keys = 2 if table.title == "Event" else 1
        belongs = line.startswith("|") and line.endswith("|") if drawn else self._is_unfinished(table)
        # Past its announced length, or without one, a CSV table goes on while its rows look right.
        belongs = belongs or (not drawn and ": " not in line and all(map(_is_value, cells[keys:])))
        if belongs and len(cells) == keys + len(table.columns):
            table.rows.append(Row(number, cells[0], cells[1] if keys == 2 else "", cells[keys:]))
        elif line.startswith("|") if drawn else len(cells) > 1 and self._is_unfinished(table):
            cause = f"the row has {len(cells)} cells where the header has {keys + len(table.columns)}"
            raise self._damaged(cause, number)
        elif not self._is_unfinished(table):
            self.open = None

    def _is_unfinished(self, table: Table) -> bool:
        if table.delimiter == "|":
            return self.bordered or not table.rows
        return len(table.rows) < (2 if table.title == "Region Info" else table.announced or 1)

    def _end_table(self, number: int) -> None:
        table, self.open = self.open, None
        if table and self._is_unfinished(table):
            raise self._damaged("the table is cut short", number)

    def _damaged(self, cause: str, line: int) -> FormatError:
        remedy = "Copy the file again. If several processes wrote into it, part them with `-o out_%r.csv`."
        return FormatError(cause, file=self.path, line=line, remedy=remedy)


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_missing(cell)


def _cells(line: str, delimiter: str) -> list[str]:
    if delimiter == "|":
        return [cell.strip() for cell in _BAR.split(line.strip("|"))]
    return unpadded(split_cells(line, delimiter))
