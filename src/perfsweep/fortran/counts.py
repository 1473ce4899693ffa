"""How often each part of a routine ran, from gcov's counts of lines and branches.

A line's own count misleads: that of a `do` line holds its entries too, that of an array statement its
elements, and that of a loop's last statement may hold the loop's exits.
So branches are used where there are any.
"""

import math
from dataclasses import dataclass, field

Lines = tuple[int, int]


@dataclass
class FileCounts:
    lines: dict[int, int] = field(default_factory=dict)
    #: For each test on a line, how often it fell through and how often it jumped.
    tests: dict[int, list[tuple[int, int]]] = field(default_factory=dict)
    #: By the line on which a routine starts.
    calls: dict[int, int] = field(default_factory=dict)
    macros: dict[str, str] = field(default_factory=dict)
    promotes_reals: bool = False

    def called(self, lines: Lines) -> float:
        return next((self.calls[line] for line in range(lines[0], lines[1] + 1) if line in self.calls), 0)

    def trips(self, lines: Lines, entries: float) -> tuple[float, float] | None:
        """The entries and iterations of a loop that tests at its top. `entries` is a guess."""
        if not (tests := self._tests(lines)):
            return None
        left, iterations = sorted(max(tests, key=sum), key=lambda count: abs(count - entries))
        return left, iterations

    def taken(self, lines: Lines, guess: float | None) -> float | None:
        """How often a condition held. The compiler may have turned the test round, which a guess settles."""
        counts = [count for test in self._tests(lines) for count in test]
        if guess is None:
            return next(iter(counts), None)
        return min(counts, key=lambda count: abs(math.log((count + 1) / (guess + 1))), default=None)

    def elements(self, lines: Lines) -> float:
        """Of an array statement, in all. 0 where it became a call of memcpy or memset."""
        return max((max(test) for test in self._tests(lines)), default=0)

    def reached(self, lines: Lines, loops: bool) -> float | None:
        """How often a statement was begun. None if it has no code."""
        tests = [count for test in self._tests(lines) for count in test if count]
        counts = [self.lines[line] for line in range(lines[0], lines[1] + 1) if line in self.lines]
        return min(tests) if loops and tests else min(filter(None, counts), default=0) if counts else None

    def _tests(self, lines: Lines) -> list[tuple[int, int]]:
        return [test for line in range(lines[0], lines[1] + 1) for test in self.tests.get(line, [])]
