"""How the cost of a study grows with ten times the variants."""

from benchmarks.overhead import VARIANTS, measure
from benchmarks.rows import Row

CALLS = {"first": "First call", "second": "Second call", "adding": "Adding an experiment"}


def rows(scale: float) -> list[Row]:
    variants = max(1, round(VARIANTS * scale))
    small, large = measure(variants)._asdict(), measure(10 * variants)._asdict()
    return [
        Row(f"{work}, {10 * variants:,} variants", large[call], small[call], "s", f"{variants:,}", at_most=10)
        for call, work in CALLS.items()
    ]
