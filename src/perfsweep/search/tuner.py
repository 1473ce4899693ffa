"""Finds the best combination of settings within a budget. It knows only indices and costs."""

import itertools
import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Sequence

import numpy as np
from scipy.special import ndtr

from perfsweep.search.model import Floats, Model, Points, distances

#: The index of its value on each axis.
Point = tuple[int, ...]
#: For each point that was asked for, the costs of all its repeats so far. None of them if it failed.
Costs = dict[Point, list[float]]

FIRST_ROUND, LATER_ROUNDS = 8, 4
#: The leaders are timed again, up to this often, unless they are this much slower than the best.
MOST_REPEATS, FINALISTS, CLEAR_LOSS = 3, 4, 1.15
#: What a candidate's promise counts for if it needs a build of its own.
BUILD_HANDICAP = 1 / 3
_RANDOM_CANDIDATES, _DRAWS = 1500, 100_000


class Tuner:
    """`builds` lists the axes whose values each need a build."""

    def __init__(
        self,
        axes: Sequence[Sequence[str]],
        allows: Callable[[Point], bool],
        builds: Sequence[int] = (),
        seed: int = 0,
    ) -> None:
        self.sizes, self.tables = [len(values) for values in axes], distances(axes)
        self.allows, self.builds, self.random = allows, list(builds), np.random.default_rng(seed)
        #: The round and the logarithm of each repeat's cost.
        self.seen: dict[Point, list[tuple[int, float]]] = {}
        self.rounds = 0

    def race(
        self, start: Point, costs: list[float], budget: int
    ) -> Generator[dict[Point, int], Costs, Point]:
        """Yields the repeats that each point should have by the end of a round. `start` has been timed."""
        self._note({start: [statistics.median(costs)] if costs else []})
        while fresh := self._propose(
            min(budget - len(self.seen), LATER_ROUNDS if self.rounds > 1 else FIRST_ROUND)
        ):
            # The leader runs in every round, which shows how the machine's speed has changed.
            leader = [point for point in self._ranked()[:2] if point != start][:1]
            self._note((yield {point: len(self.seen.get(point, [])) + 1 for point in (*fresh, *leader)}))
        for _ in range(MOST_REPEATS - 1):
            if len(finalists := self._finalists(start)) > 1:
                self._note((yield {point: len(self.seen[point]) + 1 for point in finalists}))
        # The start is timed beside the winner afterwards, so only a clear loss spares that.
        return next(iter(self._finalists(start)), start)

    def _note(self, costs: Costs) -> None:
        for point, values in costs.items():
            known = self.seen.setdefault(point, [])
            if values:
                known += [(self.rounds, math.log(each)) for each in values[len(known) :]]
            else:
                known.clear()
        self.rounds += 1

    def _levels(self) -> dict[Point, float]:
        """Each good point's logarithmic cost, less what its rounds added to all of their points."""
        good = {point: repeats for point, repeats in self.seen.items() if repeats}
        drift: dict[int, float] = defaultdict(float)
        for _ in range(8):
            levels = {point: statistics.fmean(y - drift[r] for r, y in each) for point, each in good.items()}
            rests = defaultdict(list)
            for point, repeats in good.items():
                for number, value in repeats if len(repeats) > 1 else []:
                    rests[number].append(value - levels[point])
            # One repeat's noise looks the same as drift, so a round is corrected only in part.
            drift.update({number: sum(each) / (len(each) + 0.5) for number, each in rests.items()})
        return levels

    def _ranked(self) -> list[Point]:
        levels = self._levels()
        return sorted(levels, key=levels.__getitem__)

    def _finalists(self, start: Point) -> list[Point]:
        levels = self._levels()
        limit = min(levels.values(), default=0) + math.log(CLEAR_LOSS)
        return [point for point in self._ranked() if point != start and levels[point] <= limit][:FINALISTS]

    def _propose(self, count: int) -> list[Point]:
        if count <= 0:
            return []
        levels = self._levels()
        if len(levels) < FIRST_ROUND / 2:
            return self._spread(count)
        pool = self._pool()
        if not len(pool):
            return []
        logarithms = np.array([*levels.values()])
        # As speeds, the many slow combinations look alike, and the model attends to the fast ones.
        model = Model(self.tables, np.array([*levels]), np.exp(logarithms.min() - logarithms))
        promise = _expected_gain(*model.predict(pool)) * self._chance(pool)
        chosen: list[Point] = []
        while len(chosen) < count and promise.any():
            built = {self._build(point) for point in (*self.seen, *chosen)}
            handicap = [1 if tuple(row) in built else BUILD_HANDICAP for row in pool[:, self.builds].tolist()]
            for index in np.argsort(-promise * handicap, kind="stable")[: np.count_nonzero(promise)]:
                promise[index] = 0
                if self.allows(point := tuple(pool[index].tolist())):
                    chosen.append(point)
                    promise *= 1.001 - model.likeness(pool[[index]], pool)[0]
                    break
        return chosen or self._spread(count)

    def _chance(self, pool: Points) -> Floats | float:
        """That a candidate builds, runs and gives the right answer."""
        if all(self.seen.values()):
            return 1.0
        worked = np.array([float(bool(repeats)) for repeats in self.seen.values()])
        mean, deviation = Model(self.tables, np.array([*self.seen]), worked).predict(pool)
        chance: Floats = ndtr((mean - 0.5) / deviation) + 1e-6
        return chance

    def _spread(self, count: int) -> list[Point]:
        """Random points, each with as many values as possible that have not been tried."""
        offered = list(itertools.islice(filter(self.allows, self._unseen(_DRAWS)), 25 * count))
        chosen: list[Point] = []

        def wear(point: Point) -> float:
            earlier = [*self.seen, *chosen]
            needs_build = self._build(point) not in map(self._build, earlier)
            uses = (sum(other[axis] == index for other in earlier) for axis, index in enumerate(point))
            return sum(use * size for use, size in zip(uses, self.sizes, strict=True)) + needs_build * len(
                earlier
            )

        while offered and len(chosen) < count:
            chosen.append(min(offered, key=wear))
            offered.remove(chosen[-1])
        return chosen

    def _pool(self) -> Points:
        """Random points, and those that differ from a leader on one axis, or from the best on two."""
        leaders = self._ranked()[:5]
        near = [each for point in leaders for each in self._neighbours(point)]
        steps = [*self._neighbours(leaders[0])]
        for index in self.random.permutation(len(steps))[:40]:
            near += self._neighbours(steps[index])
        points = dict.fromkeys([*near, *self._unseen(_RANDOM_CANDIDATES)])
        return np.array([point for point in points if point not in self.seen], dtype=np.intp)

    def _neighbours(self, point: Point) -> Iterator[Point]:
        for axis, size in enumerate(self.sizes):
            yield from ((*point[:axis], index, *point[axis + 1 :]) for index in range(size))

    def _unseen(self, most: int) -> Iterator[Point]:
        if math.prod(self.sizes) <= most:
            rows = self.random.permutation(np.array([*itertools.product(*map(range, self.sizes))]))
        else:
            rows = self.random.integers(self.sizes, size=(most, len(self.sizes)))
        return (point for point in dict.fromkeys(map(tuple, rows.tolist())) if point not in self.seen)

    def _build(self, point: Point) -> Point:
        return tuple(point[axis] for axis in self.builds)


def _expected_gain(mean: Floats, deviation: Floats) -> Floats:
    """Over the best speed so far, which is 1."""
    lead = (mean - 1) / deviation
    gain: Floats = deviation * (lead * ndtr(lead) + np.exp(-(lead**2) / 2) / math.sqrt(2 * math.pi))
    return np.maximum(gain, 0) + 1e-12
