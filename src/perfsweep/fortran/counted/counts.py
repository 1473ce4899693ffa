"""gcov's counts of lines and branches.

A line's own count misleads: that of a `do` line holds its entries too, that of an array statement its
elements, and that of a loop's last statement may hold the loop's exits.
So branches are used where there are any.
"""

import functools
import json
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from perfsweep.fortran.source.statements import Statement
from perfsweep.readers.names import decode

#: How often a branch fell through, and how often it jumped.
Test = tuple[int, int]


class _Line(NamedTuple):
    #: The symbol of its routine.
    function: str
    times: int
    tests: list[Test]


@dataclass
class ObjectCounts:
    """Of one object file. Files have the names that the compiler gave them."""

    #: Its whole path, without the suffix.
    object: str
    #: Where the compiler ran.
    folder: str
    #: By file and number. A template that is included several times has a line for each routine.
    lines: dict[tuple[str, int], list[_Line]] = field(default_factory=lambda: defaultdict(list))
    #: The same for the lines on which routines start, with their calls.
    starts: dict[tuple[str, int], list[_Line]] = field(default_factory=lambda: defaultdict(list))

    @property
    def files(self) -> list[str]:
        return [*dict.fromkeys(file for file, _ in self.starts)]

    def calls_of(self, symbol: str) -> int:
        return sum(line.times for each in self.starts.values() for line in each if line.function == symbol)

    @functools.cached_property
    def total(self) -> int:
        """How many lines ran in all, which tells roughly how hot it is."""
        return sum(line.times for each in self.lines.values() for line in each)


@dataclass(frozen=True)
class RoutineCounts:
    whole: ObjectCounts
    name: str

    def calls(self, header: Statement) -> int:
        return max((line.times for line in self._own(self.whole.starts, header, header.last)), default=0)

    def tests(self, statement: Statement) -> list[Test]:
        return [
            test for line in self._own(self.whole.lines, statement, statement.last) for test in line.tests
        ]

    def lines(self, first: Statement, last: int = 0) -> list[int]:
        """The counts of those that have code."""
        return [line.times for line in self._own(self.whole.lines, first, last or first.last)]

    def _own(self, table: dict[tuple[str, int], list[_Line]], first: Statement, last: int) -> Iterator[_Line]:
        file = os.path.normpath(first.line.file)
        for number in range(first.line.number, last + 1):
            if found := table.get((file, number)):
                yield found[0] if len(found) == 1 else max(found, key=self._nearness)

    def _nearness(self, line: _Line) -> tuple[bool, int]:
        return decode(line.function).routine.lower() == self.name, line.times


def read_counts(path: Path) -> list[ObjectCounts]:
    """`path` holds gcov's JSON, with one object file to a line."""
    with path.open(errors="surrogateescape") as stream:
        return [_of_object(json.loads(line)) for line in stream]


def _of_object(unit: dict[str, Any]) -> ObjectCounts:
    name = os.path.normpath(Path("/", unit["data_file"].removesuffix(".gcda")))
    counts = ObjectCounts(name, unit["current_working_directory"])
    has_run = any(each["execution_count"] for entry in unit["files"] for each in entry["functions"])
    for entry in unit["files"]:
        file = os.path.normpath(entry["file"])
        for each in entry["functions"]:
            counts.starts[file, each["start_line"]].append(_Line(each["name"], each["execution_count"], []))
        # Most of a model never runs.
        for each in entry["lines"] if has_run else ():
            line = _Line(each.get("function_name", ""), each["count"], _tests(each["branches"]))
            counts.lines[file, each["line_number"]].append(line)
    return counts


def _tests(branches: list[dict[str, Any]]) -> list[Test]:
    tests = []
    for pair in zip(branches[::2], branches[1::2], strict=False):
        through, jumped = sorted(pair, key=lambda arc: not arc["fallthrough"])
        tests.append((through["count"], jumped["count"]))
    return tests
