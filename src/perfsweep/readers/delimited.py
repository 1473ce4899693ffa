"""CSV tables, also after a spreadsheet has saved them or a program has printed around them."""

import csv
import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from perfsweep import limits
from perfsweep.errors import FormatError
from perfsweep.readers.numbers import Numbers, is_number
from perfsweep.readers.text import ended_lines

#: Tells a table's header from any other row of cells.
HeaderTest = Callable[[list[str]], bool]
Row = tuple[int, list[str]]

DELIMITERS = ",;\t|"
#: The cells that decide the file's decimal mark.
_SAMPLE_CELLS = 20_000
#: A quoted cell that is still open after this many lines has lost its end.
_CELL_LINES = 50
_TOTAL_LABELS = frozenset({"total", "totals", "grand total", "sum", "summe", "ergebnis", "totale", "totaal"})
_RAGGED_REMEDY = "The file is cut short or damaged: copy or export it again."

csv.field_size_limit(limits.LINE_BYTES)


def split_cells(line: str, delimiter: str) -> list[str]:
    """One line's cells, without quotes and surrounding blanks."""
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        # A stray quote has joined several lines. The row is then refused for its width.
        cells = line.split(delimiter)
    return [cell.strip() for cell in cells]


def unpadded(cells: list[str], width: int = 0) -> list[str]:
    """Without the empty cells that a spreadsheet adds at the end, beyond `width`."""
    end = len(cells)
    while end > width and not cells[end - 1]:
        end -= 1
    return cells[:end]


def is_total_label(cell: str) -> bool:
    return cell.lower().rstrip(":") in _TOTAL_LABELS


def find_header(lines: Iterable[str], is_header: HeaderTest) -> tuple[list[str], str] | None:
    """The first header among the lines, and its delimiter."""
    for line in lines:
        for delimiter in DELIMITERS:
            if delimiter in line and is_header(cells := unpadded(split_cells(line, delimiter))):
                return cells, delimiter
    return None


def has_header(head: str, is_header: HeaderTest, clue: str) -> bool:
    """Whether the start of a file holds the table. Only lines that match the pattern `clue` are tried."""
    starts = (head.rfind("\n", 0, found.start()) + 1 for found in re.finditer(clue, head))
    lines = (head[start:].partition("\n")[0] for start in itertools.islice(starts, 20))
    return find_header(lines, is_header) is not None


class Table:
    """One table in a file. `rows()` streams it, each row as wide as the header and with its line number.

    Rows may stop early only if they have at least `shortest` cells. Repeated headers are skipped.
    """

    def __init__(self, path: Path, is_header: HeaderTest, *, shortest: int | None = None) -> None:
        self.path = path
        self.header_line, self.header, self.delimiter = self._locate(is_header)
        self.shortest = shortest or len(self.header)
        #: Doubts that reading the rows raised.
        self.warnings: list[str] = []
        self._previous: list[str] = []
        sample = itertools.islice(self.rows(), max(5, _SAMPLE_CELLS // len(self.header)))
        self.numbers = Numbers(
            path,
            {cell for _, cells in sample for cell in cells},
            assume="." if self.delimiter == "," else None,
        )

    def column(self, *names: str) -> int | None:
        """The position of the first of these columns that the table has, in any letter case."""
        header = [name.lower() for name in self.header]
        return next((header.index(name.lower()) for name in names if name.lower() in header), None)

    def rows(self) -> Iterator[Row]:
        return self.parse(itertools.islice(ended_lines(self.path), self.header_line, None))

    def dicts(self) -> Iterator[tuple[int, dict[str, str]]]:
        return ((line, dict(zip(self.header, cells, strict=True))) for line, cells in self.rows())

    def line_under_header(self) -> dict[str, str]:
        """By column, even if it looks like no row: some tools put units there."""
        lines = (line for _, line in itertools.islice(ended_lines(self.path), self.header_line, None))
        return dict(zip(self.header, split_cells(next(lines, ""), self.delimiter), strict=False))

    def parse(self, lines: Iterator[tuple[int, str]]) -> Iterator[Row]:
        """The rows among some of the file's lines."""
        width, in_other_output = len(self.header), False
        for number, line in lines:
            text = self._with_whole_cells(number, line, lines)
            cells = unpadded(split_cells(text, self.delimiter), width)
            if not any(cells) or cells == self.header or self._is_total(cells):
                continue
            # A lone number could be a row's first cell, but not in the midst of the program's output.
            is_lone = len(unpadded(cells)) == 1 < self.shortest
            if in_other_output := (in_other_output and is_lone) or self._is_other_output(cells, text):
                continue
            if not self.shortest <= len(cells) <= width:
                cause = f"the row has {len(cells)} cells where the header has {width}"
                raise FormatError(cause, file=self.path, line=number, remedy=_RAGGED_REMEDY)
            if not text.endswith(("\n", '"')):
                self._doubt_last_cell(number, cells)
            self._previous = cells
            yield number, cells + [""] * (width - len(cells))

    def _locate(self, is_header: HeaderTest) -> tuple[int, list[str], str]:
        for number, line in ended_lines(self.path):
            if found := find_header([line], is_header):
                return number, *found
        raise FormatError("the table has no header", file=self.path, remedy=_RAGGED_REMEDY)

    def _with_whole_cells(self, number: int, line: str, lines: Iterator[tuple[int, str]]) -> str:
        """The line, with those that follow if a quoted cell runs on."""
        if line.count('"') % 2 == 0 or not (line.startswith('"') or f'{self.delimiter}"' in line):
            return line
        for _, more in itertools.islice(lines, _CELL_LINES):
            line += more
            if line.count('"') % 2 == 0:
                return line
        raise FormatError("a quoted cell never ends", file=self.path, line=number, remedy=_RAGGED_REMEDY)

    def _is_total(self, cells: list[str]) -> bool:
        """A row of sums that someone added. Under a column of names, it could as well be a real row."""
        return is_total_label(cells[0]) and "name" not in self.header[0].lower()

    def _is_other_output(self, cells: list[str], text: str) -> bool:
        """Whether a line is the program's or the tool's talk, rather than a row or what is left of one."""
        filled = unpadded(cells)
        if len(filled) > max(2, self.shortest // 2):
            return False
        numeric = [is_number(cell) for cell in filled]
        if len(cells) >= self.shortest:
            return not any(numeric) and len(filled) < min(3, self.shortest)
        expected = [is_number(cell) for cell in self._previous[: len(filled)]] or numeric
        if text.endswith("\n"):
            return numeric != expected or not any(numeric)
        return numeric != expected and len(filled) == 1

    def _doubt_last_cell(self, number: int, cells: list[str]) -> None:
        last, above = cells[-1], self._previous[-1] if self._previous else ""
        if is_number(last) and len(last) < len(above):
            doubt = f"Line {number} has no line end, so its last value, {last}, may be cut short."
            self.warnings = [doubt]
