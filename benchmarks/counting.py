"""What counting its loops for a forecast costs the example."""

import statistics
import tempfile
from pathlib import Path

from benchmarks.rows import Row
from benchmarks.sampling import ARGUMENTS, CONFIG, PAIRS
from benchmarks.studies import SNAKEMAKE, new_study, seconds_of


def rows(scale: float) -> list[Row]:
    with tempfile.TemporaryDirectory() as name:
        study = new_study(Path(name), CONFIG.replace("profilers: perf", "profilers: [], forecast: [h200]"))
        seconds_of(SNAKEMAKE, study)
        built = study.glob("results/store/builds/*/*/source/shallow_water")
        binaries = sorted(built, key=lambda path: b".gcda" not in path.read_bytes())
        pairs = [[seconds_of([each, *ARGUMENTS], each.parent) for each in binaries] for _ in range(PAIRS)]
    ratio = statistics.median(counting / plain for counting, plain in pairs)
    counting, plain = next(pair for pair in pairs if pair[0] / pair[1] == ratio)
    return [Row("The example while it counts its loops", counting, plain, "s", "the timed build", 2)]
