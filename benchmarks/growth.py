"""How the cost of a study grows with ten times the variants."""

import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.overhead import VARIANTS, first_call, later_calls
from benchmarks.rows import Row


def rows(scale: float) -> list[Row]:
    few = max(1, round(VARIANTS * scale))
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(1) as pool:
        # A shared machine's speed drifts by half within minutes, so both sizes get the same minutes.
        running = pool.submit(first_call, Path(name), 10 * few)
        beside = [first_call(Path(name), few)]
        while not running.done():
            beside.append(first_call(Path(name), few))
        study, first = running.result()
        small, large = later_calls(beside[0][0], few), later_calls(study, 10 * few)
    pairs = {
        # The last small study ended alone.
        "First call": (first, statistics.fmean(seconds for _, seconds in beside[:-1] or beside)),
        "Second call": (large.second, small.second),
        "Adding an experiment": (large.adding, small.adding),
    }
    return [
        Row(f"{work}, {10 * few:,} variants", *pair, "s", f"{few:,}", at_most=10)
        for work, pair in pairs.items()
    ]
