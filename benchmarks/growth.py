"""How the cost of a study grows with ten times the variants. The sizes run in turn."""

import os
import statistics
import tempfile
from pathlib import Path

from benchmarks.overhead import VARIANTS, first_call, later_calls
from benchmarks.rows import Row


def rows(scale: float) -> list[Row]:
    few = max(1, round(VARIANTS * scale))
    with tempfile.TemporaryDirectory() as name:
        # A shared machine's speed drifts, so the small study runs both before and after.
        before, many, after = (_first_call(Path(name), count) for count in (few, 10 * few, few))
        small, large = later_calls(after[0], few), later_calls(many[0], 10 * few)
    pairs = {
        "First call": (many[1], statistics.fmean([before[1], after[1]])),
        "First call's CPU time": (many[2], statistics.fmean([before[2], after[2]])),
        "Second call": (large.second, small.second),
        "Adding an experiment": (large.adding, small.adding),
    }
    return [
        Row(f"{work}, {10 * few:,} variants", *pair, "s", f"{few:,}", at_most=10)
        for work, pair in pairs.items()
    ]


def _first_call(parent: Path, variants: int) -> tuple[Path, float, float]:
    """The study, its wall time, and the CPU time of all its processes."""
    used = sum(os.times()[2:4])
    study, seconds = first_call(parent, variants)
    return study, seconds, sum(os.times()[2:4]) - used
