"""Intel Advisor's survey, as CSV or as text: time, flops and vectorisation of each loop and function."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from perfsweep.errors import FormatError
from perfsweep.readers.delimited import Table, has_header
from perfsweep.readers.names import decode
from perfsweep.readers.numbers import Numbers
from perfsweep.readers.records import Reader, Reading, Record
from perfsweep.readers.text import numbered_lines, read_head

_NAME = "Function Call Sites and Loops"
_CHILD = ("[child]-", "-[")
_TEXT_HEADER = re.compile(rf"^ *ID +{_NAME} +.*Self Time", re.MULTILINE)
_WORDS = re.compile(r"\S+(?: \S+)*")
_PLACE = re.compile(r"\[loop in (?P<routine>.+?)(?: at (?P<location>\S+:(?P<line>\d{1,9})))?\]")
_RANK = re.compile(r"MPI rank: ?(\d{1,9})")
_TIMES = {"Total Time": "time", "Self Time": "self_time", "Elapsed Time": "", "Self Elapsed Time": ""}
#: Scale and unit. Later versions put "Self" before these names.
_TOTALS = {"GFLOP": (1e9, "flop"), "L1 GB": (1e9, "bytes"), "Memory (GB)": (1e9, "bytes")}
_RATES = {"GFLOPS": (1e9, "flop/s"), "AI": (1.0, "flop/bytes"), "L1 GB/s": (1e9, "bytes/s")}

_Row = tuple[int, dict[str, str]]


def _is_header(cells: list[str]) -> bool:
    return _NAME in cells and "Self Time" in cells


def _read(path: Path) -> Reading:
    table = None if _TEXT_HEADER.search(read_head(path)) else Table(path, _is_header)
    rows = list(table.dicts() if table else _aligned_rows(path))
    # A spreadsheet gives numbers its own decimal mark, but leaves the times, which end in s, as text.
    times = Numbers(path, [row["Self Time"].removesuffix("s") for _, row in rows], assume=".")
    rank = _RANK.search(read_head(path))
    records = []
    for parent, *parts in _families(rows):
        name = parent[1][_NAME]
        place = _PLACE.fullmatch(name)
        symbol = decode(place["routine"] if place else name)
        if place and place["line"]:
            symbol = replace(symbol, line=int(place["line"]))
        for record in (
            *_values(parent, parts, times, table.numbers if table else times),
            *_verdicts(parent[1]),
        ):
            record.region, record.label = name, symbol.label
            record.location = parent[1].get("Source Location") or (place and place["location"]) or ""
            record.rank = int(rank[1]) if rank else None
            records.append(record)
    if not records:
        raise FormatError(
            "the survey lists no loops", file=path, remedy="Run the survey on a longer problem."
        )
    return Reading("advisor", records, warnings=table.warnings if table else [])


def _aligned_rows(path: Path) -> Iterator[_Row]:
    """Titles are centred over their columns, so a cell belongs to the one that it lies nearest to."""
    titles: dict[str, float] = {}
    for number, line in numbered_lines(path):
        words = {(found.start() + found.end()) / 2: found[0] for found in _WORDS.finditer(line)}
        if _TEXT_HEADER.match(line):
            titles = {
                text.replace("Vectorization", "Vectorization?"): middle for middle, text in words.items()
            }
        elif titles and len(words) >= 4 and line.split()[0].isdecimal():
            _, (_, name), *cells = words.items()
            others = list(titles)[2:]
            placed = {
                min(others, key=lambda title: abs(titles[title] - middle)): text for middle, text in cells
            }
            yield number, dict.fromkeys([*titles, "Self Time"], "") | placed | {_NAME: name}


def _families(rows: list[_Row]) -> list[list[_Row]]:
    """Each loop, with the rows that split it into body, peel and remainder."""
    families: list[list[_Row]] = []
    for row in rows:
        if not row[1][_NAME].startswith(_CHILD):
            families.append([row])
        elif families:
            families[-1].append(row)
    return families


def _values(parent: _Row, parts: list[_Row], times: Numbers, others: Numbers) -> Iterator[Record]:
    def cell(row: _Row, column: str) -> float | None:
        text = row[1][column].removesuffix("s")
        numbers = times if column in _TIMES else others
        return None if text.startswith("<") else numbers.optional(text, row[0])

    for column in parent[1]:
        plain = column.removeprefix("Self ")
        if column in _TIMES and (seconds := cell(parent, column)) is not None:
            yield Record("region", "", column, seconds, "s", _TIMES[column])
        elif plain in _TOTALS:
            # Flops and bytes can be filled in on the parts alone.
            rows = [parent] if cell(parent, column) is not None else parts
            if known := [value for row in rows if (value := cell(row, column)) is not None]:
                yield Record("region", "", column, sum(known) * _TOTALS[plain][0], _TOTALS[plain][1])
        elif plain in _RATES and (rate := cell(parent, column)) is not None:
            yield Record("region", "", column, rate * _RATES[plain][0], _RATES[plain][1], aggregate="mean")


def _verdicts(row: dict[str, str]) -> Iterator[Record]:
    kind, reason = row.get("Type", ""), row.get("Why No Vectorization?", "")
    if kind.startswith("Vectorized"):
        yield Record("remark", "", "Type", None, metric="vectorised", detail=kind)
    elif reason:
        remark_class = "other" if "already vectorized" in reason else "not_vectorised"
        yield Record("remark", "", "Why No Vectorization?", None, metric=remark_class, detail=reason)


def _recognises(path: Path, head: str) -> bool:
    return _NAME in head and (has_header(head, _is_header, _NAME) or bool(_TEXT_HEADER.search(head)))


ADVISOR = Reader("Intel Advisor survey", _recognises, _read)
