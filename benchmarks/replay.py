"""The tuner against random search, replayed on exhaustively measured search spaces.

python -m benchmarks.replay [--seeds N] FILE.json.gz...

The files are Kernel Tuner's caches, as in github.com/AutoTuningAssociation/benchmark_hub. A trial draws one
of the recorded repeats. The tuner is told no constraint, so each invalid combination costs it a trial.
"""

import argparse
import gzip
import itertools
import json
import random
import statistics
from pathlib import Path

from perfsweep.search.tuner import Point, Tuner

BUDGET = 100


class Space:
    def __init__(self, path: Path) -> None:
        data = json.loads(gzip.decompress(path.read_bytes()))
        names = [name for name in data["tune_params_keys"] if len(data["tune_params"][name]) > 1]
        values = [data["tune_params"][name] for name in names]
        self.axes = [[*map(str, each)] for each in values]
        self.points = [*itertools.product(*(range(len(each)) for each in values))]
        self.repeats: dict[Point, list[float]] = {
            tuple(each.index(entry[name]) for name, each in zip(names, values, strict=True)): entry["times"]
            for entry in data["cache"].values()
            if isinstance(entry.get("time"), float) and entry.get("times")
        }
        self.means = {point: statistics.fmean(times) for point, times in self.repeats.items()}

    def score(self, point: Point | None) -> float:
        """1 for the optimum."""
        return min(self.means.values()) / self.means[point] if point in self.means else 0.0

    def draw(self, point: Point, count: int, chance: random.Random) -> list[float]:
        return chance.choices(self.repeats[point], k=count) if point in self.repeats else []


def tuned(space: Space, seed: int) -> float:
    chance, drawn = random.Random(seed), {}
    start = space.points[0]
    race = Tuner(space.axes, lambda _: True, seed=seed).race(start, space.draw(start, 5, chance), BUDGET)
    try:
        wanted = next(race)
        while True:
            for point, count in wanted.items():
                known = drawn.setdefault(point, [])
                known += space.draw(point, count - len(known), chance)
            wanted = race.send({point: drawn[point] for point in wanted})
    except StopIteration as end:
        return space.score(end.value)


def at_random(space: Space, seed: int) -> float:
    """It is given the true time of each of its points."""
    valid = [point for point in random.Random(seed).sample(space.points, BUDGET) if point in space.means]
    return space.score(min(valid, key=space.means.__getitem__, default=None))


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--seeds", type=int, default=21)
    arguments = parser.parse_args()
    print("| Space | Valid | Tuner | Its quartiles | Random |\n|---|---|---|---|---|")
    for path in arguments.files:
        space = Space(path)
        low, middle, high = statistics.quantiles(tuned(space, seed) for seed in range(arguments.seeds))
        plain = statistics.median(at_random(space, seed) for seed in range(301))
        name = f"{path.parent.name.removesuffix('_milo')}, {path.name.partition('.')[0]}"
        valid = f"{len(space.means):,} of {len(space.points):,}"
        print(f"| {name} | {valid} | {middle:.3f} | {low:.3f} to {high:.3f} | {plain:.3f} |", flush=True)


if __name__ == "__main__":
    main()
