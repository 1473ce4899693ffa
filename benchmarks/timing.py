"""Our time for a program of one second against hyperfine's."""

import json
import shutil
import statistics
import tempfile
from pathlib import Path

from benchmarks.rows import Row
from benchmarks.studies import SNAKEMAKE, new_study, recorded_seconds, seconds_of

REPEATS = 10
#: It spins on the clock, so that its own length varies less than the 1% in question.
PROGRAM = """\
program second
  integer(8) :: start, now, rate
  call system_clock(start, rate)
  now = start
  do while (now - start < rate)
    call system_clock(now)
  end do
end program
"""
CONFIG = f"""\
applications:
  second: {{source: second, build: $FC $FFLAGS second.f90 -o second, binary: second}}
experiments:
  timed: {{application: second, setups: cpu_serial, repeats: {REPEATS}, profilers: []}}
"""


def rows(scale: float) -> list[Row]:
    if not shutil.which("hyperfine"):
        return []
    with tempfile.TemporaryDirectory() as name:
        study = new_study(Path(name), CONFIG)
        (study / "second").mkdir()
        (study / "second" / "second.f90").write_text(PROGRAM)
        seconds_of(SNAKEMAKE, study)
        ours = statistics.median(recorded_seconds(study, "time/repeat-*"))
        (binary,) = study.glob("results/store/builds/*/*/source/second")
        options = ["--shell=none", "--warmup=1", f"--runs={REPEATS}", "--export-json=times.json"]
        seconds_of(["hyperfine", *options, "./second"], binary.parent)
        theirs = json.loads(binary.with_name("times.json").read_text())["results"][0]["median"]
    return [Row("Timing a 1 s program", ours, theirs, "s", "hyperfine", at_least=0.99, at_most=1.01)]
