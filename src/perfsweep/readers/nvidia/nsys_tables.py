"""The tables that `nsys stats` prints, as cells, in any of its output formats."""

import html
import itertools
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from perfsweep.errors import FormatError
from perfsweep.readers.delimited import find_header, split_cells, unpadded
from perfsweep.readers.numbers import is_number
from perfsweep.readers.text import ended_lines

Lines = Iterator[tuple[int, str]]

#: One of these names a column of every report that is read.
HEADER_CLUE = re.compile(r"Total Time|Total ?\(\w*B\)|Duration ?\(\w+\)|Total +Operations")
_TITLE = re.compile(r"Statistics\b")
#: The start of another report, whose rows may be as wide but mean something else.
_NEXT_REPORT = re.compile(r'Processing \[| \*\* |"?(?:Time|Start|Duration) ?\(\S+\)"?[,;\t]')
_RULER = re.compile(r"\s*-{3,}( +-{3,})+\s*")
_HTML_CELL = re.compile(r"<t[hd][^>]*>(.*?)</t[hd]>")
#: Every report's rows have at least this many.
_FEWEST_NUMBERS = 3
_REMEDY = "The output is cut short or damaged: run `nsys stats` again, or read the SQLite export."


class Header(NamedTuple):
    names: tuple[str, ...]
    #: Tells this table from a later one with the same columns.
    line: int
    #: Old versions give the units only here.
    title: str = ""
    #: The decimal mark, if the format fixes it.
    decimal: str | None = None


class Row(NamedTuple):
    header: Header
    line: int
    cells: list[str]
    is_ended: bool = True


def is_header(cells: list[str]) -> bool:
    return len(cells) >= 5 and any(HEADER_CLUE.fullmatch(cell) or "Total Time" in cell for cell in cells)


def table_rows(path: Path) -> Iterator[Row]:
    lines = ended_lines(path)
    layout: _Columns | _Delimited | None = None
    title = previous = ""
    for number, line in lines:
        if _RULER.fullmatch(line):
            layout = _Columns(previous, line, number, title)
        elif HEADER_CLUE.search(line) and (found := find_header([_unframed(line)], is_header)):
            cells, delimiter = found
            layout = _Delimited(
                Header(tuple(cells), number, title, "." if delimiter == "," else None), delimiter
            )
        elif isinstance(layout, _Delimited) and _NEXT_REPORT.match(line):
            layout = None
        elif line.rstrip() == "[" or line.startswith('[{"'):
            yield from _json_rows(path, number, line, lines)
        elif line.lstrip().startswith("<table"):
            yield from _html_rows(path, lines)
        elif layout and (row := layout.cells(line)):
            if len(row) != len(layout.header.names):
                cause = f"the row has {len(row)} cells where the header has {len(layout.header.names)}"
                raise FormatError(cause, file=path, line=number, remedy=_REMEDY)
            yield Row(layout.header, number, row, line.endswith(("\n", " ", '"', "|")))
        elif _TITLE.search(line):
            title = line
        previous = line


def _unframed(line: str) -> str:
    """Without the bars that `--format table` puts at both ends."""
    return line.strip().strip("|") if line.lstrip().startswith("|") else line


class _Delimited:
    def __init__(self, header: Header, delimiter: str) -> None:
        self.header, self._delimiter = header, delimiter
        self._interrupted = False

    def cells(self, line: str) -> list[str] | None:
        """After an empty row only whole rows count, and the rest is taken for the program's output."""
        width = len(self.header.names)
        if self._delimiter == "|":
            cells = [cell.strip() for cell in _unframed(line).split("|", width - 1)]
        else:
            cells = unpadded(split_cells(line, self._delimiter), width)
        self._interrupted |= not any(cells)
        if len(cells) == width and sum(map(is_number, cells)) >= _FEWEST_NUMBERS:
            return cells
        if self._interrupted or not is_number(cells[0]) or (len(cells) == 1 and line.endswith("\n")):
            return None
        return cells


class _Columns:
    """A table of aligned columns under a line of dashes."""

    def __init__(self, titles: str, ruler: str, number: int, title: str) -> None:
        self._starts = [found.start() for found in re.finditer("-+", ruler)]
        names = self._aligned(titles) or re.split(r" {2,}", titles.strip())
        self.header = Header(tuple(names), number, title)
        self._open = is_header(names) or ("Total" in names and "Operations" in names)
        self._interrupted = False

    def cells(self, line: str) -> list[str] | None:
        """Ranks that share a log write into each other's tables, so after a break only aligned rows count."""
        if not self._open:
            return None
        cells = self._aligned(line)
        if cells and is_number(cells[0]) and is_number(cells[1]):
            return unpadded(cells)
        self._interrupted |= not line.strip()
        words = line.strip().split(None, len(self._starts) - 1)
        cut_short = not line.endswith("\n")
        if self._interrupted or not all(map(is_number, words[:3])) or (len(words) < 2 and not cut_short):
            return None
        return words

    def _aligned(self, line: str) -> list[str] | None:
        if any(line[start - 2 : start].strip() for start in self._starts[1:]):
            return None
        return [line[start:end].strip() for start, end in itertools.pairwise([0, *self._starts[1:], None])]


def _json_rows(path: Path, first: int, opening: str, lines: Lines) -> Iterator[Row]:
    parts = [opening]
    while not (parts[-1].rstrip().endswith("]") and parts[-1][0] != " ") and (more := next(lines, None)):
        parts.append(more[1])
    try:
        items = json.loads("".join(parts), parse_float=str, parse_int=str)
    except json.JSONDecodeError as error:
        if not HEADER_CLUE.search("".join(parts)):
            return
        raise FormatError(error.msg, file=path, line=first + error.lineno - 1, remedy=_REMEDY) from error
    for item in items:
        if isinstance(item, dict) and is_header(list(item)):
            yield Row(Header(tuple(item), first, decimal="."), first, [str(v or "") for v in item.values()])


def _html_rows(path: Path, lines: Lines) -> Iterator[Row]:
    header, cells, number = None, [], 0
    for number, line in lines:
        cells += [html.unescape(cell).strip() for cell in _HTML_CELL.findall(line)]
        if "</tr>" in line:
            if header is None:
                header = Header(tuple(cells), number)
            elif len(cells) == len(header.names):
                yield Row(header, number, cells)
            cells = []
        if "</table>" in line:
            return
    raise FormatError("the table never ends", file=path, line=number or None, remedy=_REMEDY)
