"""How often each statement of a routine ran, and how many iterations each loop made."""

import itertools
import math
from collections.abc import Iterable

from perfsweep.fortran.counted.counts import RoutineCounts, Test
from perfsweep.fortran.effects.iterations import leaving_jumps
from perfsweep.fortran.effects.tree import Arm, Block, Fork, Loop, Piece, Routine, Step
from perfsweep.fortran.names.code import Landing, Region
from perfsweep.fortran.source.lines import Line
from perfsweep.fortran.source.statements import Statement


class Trips:
    """All are totals over the run."""

    def __init__(self, routine: Routine, counts: RoutineCounts, calls: float) -> None:
        self.counts, self.calls = counts, calls
        #: How often each was begun. One that never was may be missing.
        self.runs: dict[Piece, float] = {}
        #: Of each loop that is no array syntax.
        self.iterations: dict[Loop, float] = {}
        #: The tests of each line that no loop has claimed yet. A macro may open several loops on one.
        self._unclaimed: dict[Line, list[Test]] = {}
        self._block(routine.body, calls)

    def elements(self, statement: Statement) -> float:
        """Of array syntax. 0 where a library does the work, as `memset` or `matmul`."""
        return max((max(test) for test in self.counts.tests(statement)), default=0)

    def _block(self, block: Block, runs: float) -> None:
        has_jumped = False
        for place, piece in enumerate(block.pieces):
            if isinstance(piece.action, Landing):
                runs = self._begun(itertools.islice(block.pieces, place + 1, None), runs)
            elif has_jumped:
                runs = min(runs, self._begun(itertools.islice(block.pieces, place, None), runs))
            has_jumped = bool(piece.effects.jumps)
            if runs:
                self._piece(piece, runs)

    def _piece(self, piece: Piece, runs: float) -> None:
        self.runs[piece] = runs
        if isinstance(piece, Loop) and piece.form == "array":
            self.runs |= dict.fromkeys(piece.walk(), runs)
        elif isinstance(piece, Loop):
            self.runs[piece], self.iterations[piece] = self._loop(piece, runs)
            if piece.head:
                self.runs[piece.head] = self.runs[piece]
            self._block(piece.body, self.iterations[piece])
        elif isinstance(piece, Fork):
            self._fork(piece, runs)

    def _loop(self, loop: Loop, entries: float) -> tuple[float, float]:
        """Its entries and iterations. `entries` is a guess."""
        line = loop.statement.line
        tests = self._unclaimed.setdefault(line, self.counts.tests(loop.statement))
        inner = next(iter(loop.body.pieces), None)
        holds_neighbour = isinstance(inner, Loop) and inner.form != "array" and inner.statement.line == line
        # With any other step, gfortran tests at the bottom, and once more before the loop.
        is_top_tested = loop.form != "do" or not (loop.range and loop.range.stride)
        is_plain = loop.index and not leaving_jumps(loop) and (is_top_tested or holds_neighbour)
        if not (is_plain and tests):
            return entries, self._iterations_without_tests(loop, entries)
        fitting = [test for test in tests if entries in test and (is_top_tested or all(test))]
        test = min(fitting, key=sum) if fitting and holds_neighbour else max(fitting or tests, key=sum)
        tests.remove(test)
        exits, others = sorted(test, key=lambda count: abs(count - entries))
        return exits, others if is_top_tested else exits + others

    def _iterations_without_tests(self, loop: Loop, entries: float) -> float:
        pieces = loop.body.pieces
        if pieces and isinstance(test := pieces[0], Fork) and test.statement is loop.statement:
            pieces = test.arms[0].block.pieces if test.arms else []
        return self._begun(pieces, entries)

    def _fork(self, fork: Fork, runs: float) -> None:
        if fork.head:
            self.runs[fork.head] = runs
        owner = fork.block.owner
        is_while = isinstance(owner, Loop) and owner.form == "while" and owner.statement is fork.statement
        is_sure = is_while or isinstance(fork.action, Region) or (fork.is_exhaustive and len(fork.arms) == 1)
        for arm in fork.arms:
            if arm.test:
                self.runs[arm.test] = runs
            taken = runs if is_sure else min(runs, self._taken(arm, runs))
            self._block(arm.block, taken)
            runs -= taken

    def _taken(self, arm: Arm, left: float) -> float:
        pieces, tests = arm.block.pieces, self.counts.tests(arm.statement) if arm.test else []
        if pieces and pieces[0].statement.line.number <= arm.statement.last and _is_beside(pieces[0], arm):
            # An optimiser tests the terms of a condition one by one.
            terms = 1 if ".or." in arm.statement.text else 1 + arm.statement.text.count(".and.")
            return min((through for through, _ in tests[:terms]), default=left)
        guess = self._begun(pieces, -1)
        if guess < 0:
            return tests[0][0] if tests else 0
        # The compiler may have turned the test round, which the guess settles.
        counts = [count for test in tests for count in test] if guess else []
        return min(counts, key=lambda count: abs(math.log((count + 1) / (guess + 1))), default=guess)

    def _begun(self, pieces: Iterable[Piece], otherwise: float) -> float:
        """By the first of them that has code."""
        for piece in pieces:
            if isinstance(piece.action, Landing):
                continue
            has_loop = isinstance(piece, Loop) or (isinstance(piece, Step) and _has_sections(piece))
            tests = self.counts.tests(piece.statement) if has_loop else []
            if counts := [count for test in tests for count in test] or self.counts.lines(piece.statement):
                return min(filter(None, counts), default=0)
            if isinstance(piece.action, Region) and (inner := self._begun(piece.inner()[1:], -1)) >= 0:
                return inner
        return otherwise


def _is_beside(piece: Piece, arm: Arm) -> bool:
    return piece.statement.line.file == arm.statement.line.file


def _has_sections(step: Step) -> bool:
    return any(use.view.axes and not use.is_unseen for use in step.uses)
