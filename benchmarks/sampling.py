"""What sampling with call stacks costs the example, in time and on disk."""

import re
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

from benchmarks.rows import Row
from benchmarks.studies import SNAKEMAKE, new_study, seconds_of
from perfsweep.hardware import Hardware
from perfsweep.knowledge.library import Knowledge
from perfsweep.profilers.interface import Request
from perfsweep.profilers.perf import PERF

PAIRS = 15
ARGUMENTS = ["--size", "320"]
CONFIG = f"""\
applications:
  model: {{source: examples/shallow_water, build: make, binary: shallow_water, inputs: namelist.nml}}
experiments:
  one:
    {{application: model, args: {ARGUMENTS}, setups: cpu_serial, profilers: perf, ceilings: false}}
"""


def rows(scale: float) -> list[Row]:
    if not shutil.which("perf"):
        return []
    with tempfile.TemporaryDirectory() as name:
        study = new_study(Path(name), CONFIG)
        seconds_of(SNAKEMAKE, study)
        (binary,) = study.glob("results/store/builds/*/*/source/shallow_water")
        plain = [str(binary), *ARGUMENTS]
        sampled = PERF.passes(Request(plain, name, Hardware(), Knowledge()))[0].command
        pairs = [[_loop_seconds(each, binary.parent) for each in (sampled, plain)] for _ in range(PAIRS)]
        ratio = statistics.median(ours / theirs for ours, theirs in pairs)
        ours, theirs = next(pair for pair in pairs if pair[0] / pair[1] == ratio)
        kept = sum(
            path.stat().st_size for path in study.glob("results/store/raw/*/*/perf-*/samples.*/**/*.gz")
        )
    note = f"{kept / 1e3:.0f} kB of samples are kept"
    return [
        Row("The example's time loop while it is sampled", ours, theirs, "s", "unsampled", 1.1, note=note)
    ]


def _loop_seconds(command: list[str], folder: Path) -> float:
    printed = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    return float(re.findall(r"loop time =\s*(\S+)", printed)[0])
