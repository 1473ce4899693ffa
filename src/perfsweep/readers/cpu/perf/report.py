"""`perf report --stdio`: each symbol's share of an event's total."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from perfsweep.errors import FormatError
from perfsweep.readers.cpu.perf.threads import Samples, Task
from perfsweep.readers.cpu.runtimes import owner_of
from perfsweep.readers.numbers import Numbers
from perfsweep.readers.records import Reading
from perfsweep.readers.text import numbered_lines

REPORT_CLUE = re.compile(r"^# Samples: [^\n]{1,20} of events? '", re.MULTILINE)

_EVENT = re.compile(r"# Samples: .* of events? '(?:[^{']*\{ *)?([^' ]+?),?[' ]")
_TOTAL = re.compile(r"# Event count \(approx\.\): (\d{1,20})")
_HEADER = re.compile(r"# +(?:Overhead|Children)( |\W)")
_ROW = re.compile(r" *\d{1,3}[.,]\d+%")
_LOST = re.compile(r"# Total Lost Samples: [1-9]")
_SHARES = ("Overhead", "Children", "Self", "sys", "usr")
#: Rounding to two decimals loses a little in every row.
_COMPLETE = 0.9


@dataclass
class _Section:
    """One event's table."""

    event: str
    total: float | None = None
    columns: list[str] = field(default_factory=list)
    separator: str = " "
    rows: list[tuple[int, str]] = field(default_factory=list)


def add_report(path: Path, reading: Reading) -> None:
    """Adds the last table of each event."""
    for section in {section.event: section for section in _sections(path, reading.warnings)}.values():
        if not section.rows:
            continue
        if section.total is None:
            remedy = "Keep the lines that start with # when saving the report."
            raise FormatError(
                "the event's total is missing", file=path, line=section.rows[0][0], remedy=remedy
            )
        samples, covered = Samples(section.event), 0.0
        for share, row in _rows(path, section):
            covered += share
            if share:
                _add(samples, row, share * section.total)
        if covered:
            samples.add_to(reading)
        if covered < _COMPLETE:
            reading.warnings.append(
                f"The report ends at line {section.rows[-1][0]} with {covered:.0%} of {section.event}: "
                "it was filtered or cut short, so its totals are too low."
            )


def _add(samples: Samples, row: dict[str, str], period: float) -> None:
    thread = re.match(r"(\d{1,9}):(.*)", row.get("Pid:Command") or row.get("Tid:Command", ""))
    library = row.get("Shared Object", "")
    symbol = re.sub(r"^\[.\] ", "", row.get("Symbol", ""))
    command = thread[2] if thread else row.get("Command", "")
    task = Task(None, int(thread[1]) if thread else None)
    samples.add(task, command, (symbol, library), owner_of(symbol, library), period)


def _sections(path: Path, warnings: list[str]) -> list[_Section]:
    sections: list[_Section] = []
    for number, line in numbered_lines(path):
        if _LOST.match(line):
            warnings.append(f"Line {number}: perf lost samples, so totals are too low. Lower the frequency.")
        elif event := _EVENT.match(line):
            sections.append(_Section(event[1]))
        elif not sections:
            continue
        elif total := _TOTAL.match(line):
            sections[-1].total = float(total[1])
        elif header := _HEADER.match(line):
            sections[-1].separator = header[1]
            sections[-1].columns = _cells(line[1:], header[1])
        elif sections[-1].columns and _ROW.match(line):
            sections[-1].rows.append((number, line))
    return sections


def _cells(line: str, separator: str) -> list[str]:
    cells = re.split(r"\s{2,}", line.strip()) if separator == " " else line.split(separator)
    return [cell.strip() for cell in cells]


def _rows(path: Path, section: _Section) -> Iterator[tuple[float, dict[str, str]]]:
    shares = [name for name in section.columns if name in _SHARES]
    others = [name for name in section.columns if name not in _SHARES and "IPC" not in name]
    numbers = Numbers(path, [line.partition("%")[0] for _, line in section.rows[:100]], assume=".")
    for number, line in section.rows:
        cells = _cells(line, section.separator)
        percentages = [cell[:-1] for cell in cells if cell.endswith("%")]
        rest = [cell for cell in cells if not cell.endswith("%")]
        if len(rest) < len(others) or not 0 < len(shares) <= len(percentages):
            remedy = "Export it again with `perf report --stdio`."
            raise FormatError(
                "the row lacks some of the header's columns", file=path, line=number, remedy=remedy
            )
        # A group of events has one percentage for each in every column, the leader's first.
        own = shares.index("Self") * (len(percentages) // len(shares)) if "Self" in shares else 0
        yield numbers.parse(percentages[own], number) / 100, dict(zip(others, rest, strict=False))
