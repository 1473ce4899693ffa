"""Caliper's text reports. Headings hold spaces and cells can be empty, so columns are found by position."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from perfsweep.errors import FormatError
from perfsweep.readers.cpu.caliper.fields import make_row
from perfsweep.readers.cpu.caliper.profile import Row, build_reading
from perfsweep.readers.numbers import Numbers
from perfsweep.readers.records import Reader, Reading
from perfsweep.readers.text import ended_lines

_HEADER = re.compile(
    r"^(?:Path +(?=[^\n]{0,400}(?:[Tt]ime|duration))|Function +(?=[^\n]{0,400}Time \((?:min|s)\)))",
    re.MULTILINE,
)
_NUMBER = re.compile(r"(?<!\S)(?:-?\d+(?:[.,]\d+)?(?:e[-+]\d+)?|-?nan|inf)(?!\S)")
#: Caliper prints six decimals, which tells its rows from the program's own lines.
_TIME = re.compile(r"\d[.,]\d{6}(?!\S)")
_TEXT_COLUMNS = re.compile(r"^\w+ +(?:Kernel +)?")
_KERNEL = re.compile(r"(?<= )Kernel(?= )")
#: The heading of a column without any value, which would otherwise run into the next heading.
_KNOWN = re.compile(r"(?:.*?(?:%(?: \(\w+\))?|\)|/rank(?: \(\w+\))?|(?:Host|GPU) Time(?! \()|#Threads) )+")
_CONTINUATION = "|-"

_Line = tuple[int, str]


def _read(path: Path) -> Reading:
    reports = _reports(path)
    header, *lines = reports[-1]
    reading = build_reading(path, _rows(path, header[1], lines), {})
    if header[1].startswith("Function"):
        _as_calls(reading)
    if len(reports) > 1:
        reading.warnings.append(
            f"The file holds {len(reports)} reports. Only the last, from line {header[0]}, is read."
        )
    return reading


def _as_calls(reading: Reading) -> None:
    """mpi-report lists calls, not regions. Its nameless row is the time outside them."""
    reading.records = [record for record in reading.records if not record.counter.endswith(" with children")]
    for record in reading.records:
        if record.kind == "region":
            record.kind, record.metric = "api", record.metric.removeprefix("self_")


def _reports(path: Path) -> list[list[_Line]]:
    """Each header with the lines up to the next blank one."""
    reports: list[list[_Line]] = []
    inside = False
    for number, line in ended_lines(path):
        if _HEADER.match(line):
            reports.append([])
        inside = bool(_HEADER.match(line)) or (inside and bool(line.strip()))
        if inside:
            reports[-1].append((number, line))
    return reports


def _columns(header: str, first: int, lines: list[_Line]) -> dict[int, str]:
    """Each heading by where its numbers end: under its last letter, or in the blanks after it."""
    ends: set[int] = set()
    whole = [line for _, line in lines if line.endswith("\n")] or [line for _, line in lines]
    for line in [line for line in whole if _TIME.search(line)] or whole:
        found = {number.end() for number in _NUMBER.finditer(line, first)}
        if not _is_other_output(line, first) and not any(header[end : end + 1].strip() for end in found):
            ends |= found
    columns = {}
    for left, right in pairwise([first, *sorted(ends)]):
        heading = re.split(r"\s{2,}", header[left:right].strip())[-1]
        earlier = _KNOWN.match(heading)
        rest = heading[earlier.end() :] if earlier else heading
        if heading:
            columns[right] = rest if rest[:1].isupper() else heading
    return columns


def _is_other_output(line: str, first: int) -> bool:
    return bool(line[first - 1 : first].strip() or re.search(r"[^\d\s.,]", _NUMBER.sub("", line[first:])))


def _rows(path: Path, header: str, lines: list[_Line]) -> Iterator[Row]:
    first = len(header) - len(_TEXT_COLUMNS.sub("", header))
    columns = _columns(header, first, lines)
    kernel = _KERNEL.search(header)
    name_end = kernel.start() if kernel else first
    numbers = Numbers(
        path, [cell for _, line in lines[:200] for cell in _NUMBER.findall(line, first)], assume="."
    )
    stack: list[tuple[int, str]] = []
    for number, line in lines:
        cells = list(_NUMBER.finditer(line, first))
        if _is_other_output(line, first):
            continue
        if _NUMBER.sub("", line[first:]).strip() or not all(cell.end() in columns for cell in cells):
            if line.endswith("\n") and not _TIME.search(line):
                continue
            remedy = "Use the report as Caliper wrote it, with its spaces and to its end."
            raise FormatError(
                "the row does not line up with the header", file=path, line=number, remedy=remedy
            )
        name = line[:name_end].strip()
        if name not in (_CONTINUATION, "", "(...)"):
            indent = len(line) - len(line.lstrip())
            stack = [*(entry for entry in stack if entry[0] < indent), (indent, name)]
        fields: dict[str, object] = {columns[cell.end()]: numbers.optional(cell[0], number) for cell in cells}
        fields |= {
            "path": [each for _, each in stack] if name else [],
            "Kernel": line[name_end:first].strip(),
        }
        yield make_row(fields)


CALIPER_REPORT = Reader("Caliper text report", lambda path, head: bool(_HEADER.search(head)), _read)
