"""How often the real pipeline gives a false verdict, and misses a true one, under a load that comes and goes.

python -m benchmarks.drift [PAIRS]
"""

import contextlib
import csv
import multiprocessing
import os
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.studies import SNAKEMAKE, new_study, seconds_of

#: About 50 ms. The second argument only tells the variants apart.
PROGRAM = """\
program work
  character(12) :: text
  integer :: steps, i
  real(8) :: x = 0.3d0
  call get_command_argument(1, text)
  read (text, *) steps
  do i = 1, steps
    x = 3.9d0 * x * (1 - x)
  end do
  print *, x
end program
"""
STEPS = 15_000_000
CONFIG = """\
setups: {{other: {{extends: cpu_serial}}}}
applications:
  work:
    source: work
    build: $FC $FFLAGS work.f90 -o work
    binary: work
    args: [{steps}, "{{pair}}"]
    setups: {{other: {{args: [{other}, "{{pair}}"]}}}}
experiments:
  pairs:
    application: work
    setups: [cpu_serial, other]
    parameters: {{pair: {pairs}}}
    repeats: {repeats}
    profilers: []
"""


def burn(seed: int) -> None:
    """Busy and idle in turn, each for 0.5 to 5 s."""
    chance = random.Random(seed)
    while True:
        time.sleep(chance.uniform(0.5, 5))
        end = time.monotonic() + chance.uniform(0.5, 5)
        while time.monotonic() < end:
            pass


@contextlib.contextmanager
def coming_and_going():
    """Two burners for each core."""
    count = 2 * len(os.sched_getaffinity(0))
    burners = [multiprocessing.Process(target=burn, args=(seed,), daemon=True) for seed in range(count)]
    for burner in burners:
        burner.start()
    yield
    for burner in burners:
        burner.terminate()


def speedups(pairs: int, repeats: str, slowdown: float) -> list[dict[str, str]]:
    config = CONFIG.format(
        steps=STEPS, other=round(STEPS * slowdown), pairs=list(range(pairs)), repeats=repeats
    )
    with tempfile.TemporaryDirectory() as name:
        study = new_study(Path(name), config)
        (study / "work").mkdir()
        (study / "work" / "work.f90").write_text(PROGRAM)
        with coming_and_going():
            seconds_of(SNAKEMAKE, study)
        with (study / "results" / "summary.csv").open(encoding="utf-8-sig") as file:
            return [row for row in csv.DictReader(file) if row["setup"] == "other"]


def main(pairs: int) -> None:
    for repeats in ("5", "auto"):
        for slowdown in (1.0, 1.2):
            rows = speedups(pairs, repeats, slowdown)
            slower = sum(float(row["speedup_high"]) < 1 for row in rows)
            faster = sum(float(row["speedup_low"]) > 1 for row in rows)
            times = [list(map(float, row["times_s"].split())) for row in rows]
            spread = statistics.median(max(each) / min(each) for each in times)
            print(
                f"repeats: {repeats}, work times {slowdown}:",
                f"of {len(rows)} pairs, {slower} were called slower and {faster} faster.",
                f"Mean repeats: {statistics.fmean(map(len, times)):.1f}.",
                f"Slowest repeat over fastest: {spread:.2f} in the median.",
                flush=True,
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
