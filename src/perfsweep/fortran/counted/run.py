"""A program as it ran: its counted routines, the calls between them, and the sizes of its arrays."""

import functools
import math
from collections import defaultdict
from typing import NamedTuple

from perfsweep.fortran.counted.trips import Trips
from perfsweep.fortran.effects.polynomials import Atom, Poly, Terms
from perfsweep.fortran.effects.prover import Prover
from perfsweep.fortran.effects.tree import Loop, Piece, Routine, Site, Step
from perfsweep.fortran.effects.views import Axis, View
from perfsweep.fortran.names.code import walk_expression
from perfsweep.fortran.names.entities import Variable


class Caller(NamedTuple):
    routine: Routine
    step: Step
    site: Site


class CountedRun:
    """Counts are totals over the run."""

    def __init__(self, prover: Prover, trips: dict[Routine, Trips]) -> None:
        self.prover, self.trips = prover, trips
        self._runs = {piece: runs for each in trips.values() for piece, runs in each.runs.items() if runs}
        self._iterations = {loop: count for each in trips.values() for loop, count in each.iterations.items()}
        self._routines = {piece: routine for routine, each in trips.items() for piece in each.runs}
        self.callers: dict[Routine, list[Caller]] = defaultdict(list)
        for step in self.steps:
            for site in step.sites:
                self.callers[site.routine].append(Caller(self._routines[step], step, site))
        self.elements = functools.cache(self._elements)
        self._claimed = functools.cache(self._calls_claimed)

    @functools.cached_property
    def steps(self) -> list[Step]:
        """Those that ran."""
        return [piece for piece in self._runs if isinstance(piece, Step)]

    def routine_of(self, piece: Piece) -> Routine:
        return self._routines[piece]

    def runs(self, piece: Piece) -> float:
        return self._runs.get(piece, 0)

    def calls(self, routine: Routine) -> float:
        return self.trips[routine].calls if routine in self.trips else 0

    def iterations(self, loop: Loop) -> float:
        if loop.form == "array":
            return max(map(self.elements, loop.steps()), default=0)
        return self._iterations.get(loop, 0)

    def mean_trips(self, loop: Loop) -> float:
        return max(1, self.iterations(loop) / (self.runs(loop) or 1))

    def times(self, step: Step, site: Site) -> float:
        """How often the call was made. A binding reaches only one of its routines each time."""
        calls = self.calls(site.routine)
        return self._most_times(step, site) * min(1, calls / (self._claimed(site.routine) or 1))

    def share(self, step: Step, site: Site) -> float:
        """The part of a routine's counts that belongs to one of its callers."""
        return self.times(step, site) / (self.calls(site.routine) or 1)

    def length(self, view: View, axis: Axis) -> float | None:
        """From constants, or from a loop with the same bounds."""
        if (count := axis.length) is None:
            return None
        if not count.terms:
            return max(0, count.offset)
        known = self._values.get(count.terms)
        return None if known is None else max(1, known + count.offset)

    def likely_length(self, view: View, axis: Axis) -> float:
        """Failing that, the longest loop along that dimension of the array."""
        known = self.length(view, axis)
        return self._extents.get((view.path[-1], axis.dimension), 1) if known is None else known

    def _most_times(self, step: Step, site: Site) -> float:
        return self.elements(step) if site.is_elementwise else self.runs(step)

    def _calls_claimed(self, routine: Routine) -> float:
        return sum(self._most_times(step, site) for _, step, site in self.callers[routine])

    def _elements(self, step: Step) -> float:
        """Of its largest array expression. As many as its runs if it has none."""
        runs = self.runs(step)
        views = [use.view for use in step.uses if use.view.axes and not use.is_unseen]
        views += [view for site in step.sites if site.is_elementwise for view in site.views.values()]
        if not runs or not (
            views or any(part.rank for each in step.expressions for part in walk_expression(each))
        ):
            return runs
        counted = self.trips[self._routines[step]].elements(step.statement)
        if counted > runs:
            return counted
        sizes = (math.prod(self.likely_length(view, axis) for axis in view.axes) for view in views)
        return runs * max([1, *sizes])

    @functools.cached_property
    def _loops(self) -> dict[Atom, Loop]:
        return {loop.range.counter: loop for loop in self._iterations if loop.range and self.runs(loop)}

    @functools.cached_property
    def _values(self) -> dict[Terms, float]:
        """What the trips of loops tell of their bounds."""
        values = {}
        for loop in self._loops.values():
            if loop.range and loop.range.high:
                count: Poly = loop.range.high - loop.range.low + 1
                values[count.terms] = self.mean_trips(loop) - count.offset
        return values

    @functools.cached_property
    def _extents(self) -> dict[tuple[Variable, int], float]:
        extents: dict[tuple[Variable, int], float] = {}
        for view in (use.view for step in self.steps for use in step.uses):
            for dimension, span in enumerate(view.spans):
                for atoms, _ in span.low.terms if span.low else ():
                    if loop := self._loops.get(atoms[-1]):
                        key = view.path[-1], dimension
                        extents[key] = max(extents.get(key, 1), self.mean_trips(loop))
        return extents
