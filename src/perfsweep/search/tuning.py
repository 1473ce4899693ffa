"""Searches an experiment's combinations within its budget, and has the winner timed afresh."""

import math
import zlib
from collections import defaultdict

from perfsweep.analysis.searches import costs_of
from perfsweep.config.expand import Experiment
from perfsweep.config.placeholders import fill_command
from perfsweep.config.roles import Role
from perfsweep.config.variant import Variant
from perfsweep.search.steps import Runs, Search, candidate
from perfsweep.search.tuner import Point, Tuner

#: A trial is stopped once it has run this many times as long as the best so far, and these seconds more.
PATIENCE, GRACE, GPU_GRACE = 4, 5.0, 60.0


def budgets(variants: list[Variant]) -> dict[str, int]:
    """By the id of each search's start. A case's setups share its budget, and a small space frees some."""
    cases = defaultdict(list)
    for variant in variants:
        if variant.search.space and not variant.skipped:
            cases[variant.relations.case].append(
                (variant.search.space.size, variant.id, variant.search.space.budget)
            )
    shares = {}
    for case, starts in cases.items():
        left = starts[0][2] - sum(
            v.relations.case == case and not (v.search.space or v.skipped or v.relations.origin)
            for v in variants
        )
        for taken, (size, name, _) in enumerate(sorted(starts)):
            shares[name] = max(1, min(size, left // (len(starts) - taken)))
            left -= shares[name]
    return shares


class Tuning:
    def __init__(self, experiment: Experiment, default: Variant) -> None:
        assert default.search.space
        self.experiment, self.default, self.axes = experiment, default, default.search.space.axes
        self.start = tuple(values.index(default.choice[name]) for name, values in self.axes.items())

    def search(self, budget: int, runs: Runs) -> Search[None]:
        first = runs[self.default.id]
        if first.status == "pending":
            return
        seed = zlib.crc32(ascii(self.default.id).encode())
        tuner = Tuner([*self.axes.values()], self._allows, self.build_axes(), seed)
        race = tuner.race(self.start, costs_of(first), budget)
        quickest = min(first.timed.times) if first.status == "ok" else math.inf
        # A trial keeps the time limit that it first had, so that a later repeat is not held to a newer best.
        limits: dict[Point, float] = {}
        try:
            wanted = next(race)
            while True:
                limits = dict.fromkeys(wanted, self._limit(quickest)) | limits
                trials = {point: self._trial(point, count, limits[point]) for point, count in wanted.items()}
                runs = yield [*trials.values()]
                timed = {point: runs[trial.id] for point, trial in trials.items()}
                quickest = min(
                    [quickest, *(min(run.timed.times) for run in timed.values() if run.status == "ok")]
                )
                wanted = race.send({point: costs_of(run) for point, run in timed.items()})
        except StopIteration as end:
            winner = end.value
        if winner != self.start:
            yield [self._variant(winner)]

    def build_axes(self) -> list[int]:
        """Those whose values need different builds."""

        def build(point: Point) -> object:
            variant = self._variant(point)
            values = variant.placeholders | {"binary": "", "flags": ""}
            return variant.compiler, variant.recipe, fill_command(variant.recipe.command, values)

        start = self.start
        moved = ((*start[:axis], int(not start[axis]), *start[axis + 1 :]) for axis in range(len(start)))
        return [axis for axis, point in enumerate(moved) if build(point) != build(start)]

    def _limit(self, quickest: float) -> float:
        if self.default.scoring.rank_by or self.default.scoring.scaling == "weak":
            return self.default.invocation.timeout
        patience = PATIENCE * quickest + (GPU_GRACE if self.default.gpu else GRACE)
        return (
            math.ceil(patience)
            if patience < self.default.invocation.timeout
            else self.default.invocation.timeout
        )

    def _choice(self, point: Point) -> dict[str, str]:
        own = {name: values[index] for (name, values), index in zip(self.axes.items(), point, strict=True)}
        return self.default.choice | own

    def _allows(self, point: Point) -> bool:
        return self.experiment.constraints.allow(self._choice(point), self.default.setup)

    def _variant(self, point: Point) -> Variant:
        variant = self.experiment.variant(self.default.setup, self._choice(point), self.default.revision)
        variant.relations.origin = self.default.id
        return variant

    def _trial(self, point: Point, repeats: int, timeout: float) -> Variant:
        trial = candidate(self._variant(point), Role.TRIAL, repeats, timing_label="trial")
        # On a GPU the warm-up is the proof that it is used.
        trial.schedule.warmup, trial.invocation.timeout = int(trial.gpu), timeout
        return trial
