"""The lines of `perf stat` in its three syntaxes: a table, separated values (-x) and JSON (-j)."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from perfsweep.errors import FormatError
from perfsweep.readers.text import ended_lines


class Count(NamedTuple):
    """One line's fields, as printed. The three times below the table are counts too."""

    line: int
    #: Rises with each new header in the file.
    run: int
    value: str
    unit: str
    event: str
    #: The CPU, core, socket or thread, if counts are split.
    place: str = ""
    #: The end of the interval, under -I.
    stamp: str = ""
    #: The percentage of the run for which the event had a counter.
    share: str = ""


ELAPSED = "time elapsed"

_UNCOUNTED = r"<not (?:counted|supported)>"
_NUMBER = r"\d[\d.,'’\u202f\u00a0]{0,30}(?: \d{3}(?![^\s.,]))*(?:[.,]\d+)?"
_AGGREGATE = r"[SN]\d+(?:-[A-Z]+\d+)*"
_SINGLE = r"CPU\d+|\S{1,32}-\d+"

_TITLE = re.compile(r"\s*Performance counter stats for |# started on ")
_TABLE_ROW = re.compile(
    rf"\s*(?:(?P<stamp>\d+\.\d{{9}}) +)?(?:(?P<aggregate>{_AGGREGATE}) +\d+ +|(?P<single>{_SINGLE}) +)?"
    rf"(?P<value>{_UNCOUNTED}|{_NUMBER}) (?P<unit>[A-Za-z]*) +(?P<event>[A-Za-z]\S*)"
    r"(?: \((?P<old_unit>\w+)\))?(?: +[\w/.-]+)?\s*(?:[#(].*)?"
)
_TIME = re.compile(rf"\s*({_NUMBER})(?: \+- \S+)? seconds ({ELAPSED}|user|sys)\b")
_SHARE = re.compile(r"[(\[] ?(\d+[.,]\d+)%[)\]]$")
_TOP_DOWN = re.compile(r"# +(\d+[.,]\d+) % +(tma_\w+)")
_INTERVAL_HEADER = re.compile(r"# +time .*counts +(?:unit +)?events")


def _separated_row(delimiter: str) -> re.Pattern[str]:
    """Not split into cells: with -x, an event's terms and a decimal comma are written unquoted."""
    d = re.escape(delimiter)
    stamp = r"\d+\.\d+" if delimiter == "," else r"\d+[.,]\d+"
    return re.compile(
        rf" *(?:(?P<stamp>{stamp}|summary){d})?"
        rf"(?:(?P<aggregate>{_AGGREGATE}){d}\d+{d}|(?P<single>{_SINGLE}){d})?"
        rf"(?P<value>{_UNCOUNTED}|{_NUMBER}(?:[eE]\+?\d+)?){d}(?P<unit>[A-Za-z]*){d}"
        rf"(?P<event>\w+/[^/]*/\w*|[A-Za-z][^{d}\s]*){d}(?:[A-Za-z/][^{d}]*{d})?(?:\d+[.,]?\d*%{d})?"
        rf"\d+(?:(?:[.,]\d+)?[eE]\+?\d+|\.0)?{d}(?P<share>\d{{1,3}}(?:[.,]\d\d?(?!\d))?)(?:{d}|$)"
    )


_SEPARATED_ROWS = [_separated_row(delimiter) for delimiter in ",;\t| "]
_LINE_CHARACTERS = 1_000


def holds_counts(head: str) -> bool:
    if "Performance counter stats for " in head or '"counter-value"' in head or _INTERVAL_HEADER.search(head):
        return True
    lines = head.split("\n")
    return any(_separated(0, 0, line, spaces=False) for line in lines[:200] + lines[-50:])


def read_counts(path: Path) -> Iterator[Count]:
    run, number = 0, 0
    #: Whether a table has begun, and whether it still owes its elapsed time.
    in_table = unfinished = False
    previous = None
    for number, ended in ended_lines(path):
        line = ended[:_LINE_CHARACTERS].rstrip()
        if _TITLE.match(line):
            run, in_table = run + 1, "Performance" in line
            unfinished = in_table
        elif _INTERVAL_HEADER.match(line):
            in_table = True
        elif time := _TIME.match(line):
            in_table = unfinished = False
            yield Count(number, run, time[1], "s", time[2])
        elif in_table:
            yield from _table_counts(number, run, line)
        elif count := _json(path, number, run, line) or _separated(number, run, line, spaces=True):
            previous = count
            yield count
        elif previous and previous.line == number - 1 and _is_stump(ended):
            raise _cut_short(path, number)
    if unfinished:
        raise _cut_short(path, number)


def _is_stump(line: str) -> bool:
    """Whether a line begins like separated values and then fails to go on so."""
    begun = re.match(rf'[ "]*(?:{_UNCOUNTED}|[\d.,]{{1,30}})"?[,;\t|][A-Za-z"]{{0,9}}[,;\t|]"?[A-Za-z]', line)
    return bool(begun) or bool(re.fullmatch(r"[ \d.,;<]++[a-z ,;]*", line))


def _cut_short(path: Path, line: int) -> FormatError:
    return FormatError(
        "perf stat's output is cut short", file=path, line=line, remedy="Copy or run it again."
    )


def _table_counts(number: int, run: int, line: str) -> Iterator[Count]:
    if row := _TABLE_ROW.fullmatch(line):
        share = _SHARE.search(line)
        unit = row["unit"] or row["old_unit"] or ""
        yield Count(number, run, row["value"], unit, row["event"], *_place(row), share[1] if share else "")
    if (top_down := _TOP_DOWN.search(line)) and not (row and any(_place(row))):
        yield Count(number, run, top_down[1], "%", top_down[2])


def _separated(number: int, run: int, line: str, *, spaces: bool) -> Count | None:
    text = line[:_LINE_CHARACTERS].replace('"', "")
    for pattern in _SEPARATED_ROWS if spaces else _SEPARATED_ROWS[:-1]:
        if row := pattern.match(text):
            return Count(number, run, row["value"], row["unit"], row["event"], *_place(row), row["share"])
    return None


def _place(row: re.Match[str]) -> tuple[str, str]:
    return row["aggregate"] or row["single"] or "", row["stamp"] or ""


def _json(path: Path, number: int, run: int, line: str) -> Count | None:
    if not re.match(r'\{"(?:counter-value|interval|cpu|core|die|socket|node|thread)"', line):
        return None
    try:
        # perf writes bare numbers with the locale's decimal comma, and sometimes ends on a comma.
        fields = json.loads(re.sub(r"(?<=\d),(?=\d+[,}\"])", ".", line).replace(", }", "}"), parse_float=str)
    except (ValueError, RecursionError):
        raise _cut_short(path, number) from None
    if "counter-value" not in fields or not fields.get("event"):
        return None
    place = next(
        (str(fields[key]) for key in ("core", "die", "socket", "node", "thread") if key in fields), ""
    )
    value, unit, event, stamp, share = (
        str(fields.get(key, "")) for key in ("counter-value", "unit", "event", "interval", "pcnt-running")
    )
    return Count(
        number, run, value, unit, event, f"CPU{fields['cpu']}" if "cpu" in fields else place, stamp, share
    )
