"""The tables of a model's own timers, as knowledge/timers.yaml describes them."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from perfsweep.errors import ConfigError, FormatError
from perfsweep.knowledge.library import Knowledge
from perfsweep.readers.numbers import Numbers
from perfsweep.readers.records import Kind, Reader, Reading, Record
from perfsweep.readers.text import numbered_lines

_METRICS = ("time", "self_time", "calls")
_NO_FIGURES = ("name", "indent", "rank", "thread")
#: No table's row is longer, and a pattern may be slow on one that is.
_LINE_CHARACTERS = 600


@dataclass
class _Row:
    kind: Kind
    line: int
    cells: dict[str, str]
    figures: dict[str, float] = field(default_factory=dict)

    @property
    def key(self) -> tuple[object, ...]:
        return (
            self.kind,
            *map(self.cells.get, ("name", "rank", "thread")),
            self.kind == "program" and (*self.figures,),
        )


@dataclass(frozen=True)
class Timer:
    tool: str
    starts: str
    row: str
    files: list[str] = field(default_factory=lambda: ["stdout"])
    ends: str = "(?!)"
    context: list[str] = field(default_factory=list)
    program: list[str] = field(default_factory=list)
    counts: list[str] = field(default_factory=list)
    seconds: float = 1.0
    counts_from: int = 0
    keep: str = "first"

    @property
    def reader(self) -> Reader:
        return Reader(f"{self.tool} timers", lambda path, head: self.is_in(head), self.read)

    def is_in(self, text: str) -> bool:
        return any(
            map(re.compile(self.starts).search, (line[:_LINE_CHARACTERS] for line in text.splitlines()))
        )

    def read(self, path: Path) -> Reading:
        rows, numbers = list(self._rows(path)), Numbers(path, assume=".")
        if not any(row.kind == "region" for row in rows):
            remedy = "Check that the model ran to its end, and that the file is whole."
            raise FormatError(f"no row follows the heading of {self.tool}'s timers", file=path, remedy=remedy)
        for row in rows:
            for name, text in row.cells.items():
                if name not in _NO_FIGURES:
                    row.figures[name] = numbers.parse(text, row.line) * (
                        1 if self._is_count(name) else self.seconds
                    )
        _add_own_times(rows)
        kept = {row.key: row for row in (rows if self.keep == "last" else reversed(rows))}
        return Reading(
            self.tool,
            [each for row in rows for each in self._records(row, self.keep == "all" or kept[row.key] is row)],
        )

    def _is_count(self, group: str) -> bool:
        return group == "calls" or group in self.counts

    def _rows(self, path: Path) -> Iterator[_Row]:
        worker, is_open = dict[str, str](), False
        for number, whole in numbered_lines(path):
            line = whole[:_LINE_CHARACTERS]
            if re.search(self.starts, line) or re.search(self.ends, line):
                is_open = not re.search(self.ends, line)
            elif is_open and (cells := _cells(self.row, line)):
                yield _Row("region", number, worker | cells)
            else:
                worker |= {name: text for each in self.context for name, text in _cells(each, line).items()}
                rank = {name: text for name, text in worker.items() if name == "rank"}
                yield from (
                    _Row("program", number, rank | cells)
                    for each in self.program
                    if (cells := _cells(each, line))
                )

    def _records(self, row: _Row, counts: bool) -> Iterator[Record]:
        rank, thread = (
            max(0, int(row.cells[name]) - self.counts_from) if row.cells.get(name, "").isdecimal() else None
            for name in ("rank", "thread")
        )
        name = row.cells.get("name", "").strip()
        for group, value in row.figures.items():
            unit = "" if group.startswith("percent") else "count" if self._is_count(group) else "s"
            metric = group if counts and group in _METRICS else ""
            counter = group if counts else f"line {row.line}: {group}"
            yield Record(row.kind, name, counter, value, unit, metric, name, rank, thread)


def load_timers(knowledge: Knowledge) -> list[Timer]:
    timers = [Timer(name, **entry) for name, entry in knowledge.topic("timers").items()]
    for timer in timers:
        try:
            for pattern in (timer.starts, timer.ends):
                re.compile(pattern)
            groups, *_ = (
                set(_verbose(each).groupindex) for each in (timer.row, *timer.context, *timer.program)
            )
        except re.error as error:
            raise _mistake(knowledge, timer, f"a bad regular expression ({error})") from error
        if "name" not in groups or groups.isdisjoint(("time", "self_time")):
            raise _mistake(knowledge, timer, "a `row` without the groups `name` and `time` or `self_time`")
    return timers


def _mistake(knowledge: Knowledge, timer: Timer, what: str) -> ConfigError:
    remedy = r"Write groups as in (?P<name>\S+)\s+(?P<time>\S+), in single quotes."
    return knowledge.error("timers", timer.tool, f"the timer {timer.tool} has {what}", remedy)


@functools.cache
def _verbose(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.VERBOSE)


def _cells(pattern: str, line: str) -> dict[str, str]:
    found = _verbose(pattern).search(line)
    return {name: text for name, text in found.groupdict().items() if text is not None} if found else {}


def _add_own_times(rows: list[_Row]) -> None:
    """Where rows are nested, a timer's own time is what those inside it leave."""
    nested = [
        row
        for row in rows
        if "indent" in row.cells and "time" in row.figures and "self_time" not in row.figures
    ]
    if len({len(row.cells["indent"]) for row in nested}) < 2:
        return
    parents: list[_Row] = []
    for row in nested:
        parents = [each for each in parents if len(each.cells["indent"]) < len(row.cells["indent"])]
        row.figures["self_time"] = row.figures["time"]
        for parent in parents[-1:]:
            parent.figures["self_time"] = max(
                0.0, round(parent.figures["self_time"] - row.figures["time"], 9)
            )
        parents.append(row)
