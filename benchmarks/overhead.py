"""What a study of a trivial program costs, against an empty Snakefile and against ReFrame.

`scale` 1 is 200 variants of 5 repeats.
"""

import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.rows import ROUNDS, Row
from benchmarks.studies import SNAKEMAKE, new_study, recorded_seconds, seconds_of

VARIANTS, REPEATS = 200, 5
PROGRAM = shutil.which("echo")
CONFIG = """\
applications:
  trivial:
    binary: {program}
    figures: {{number: {{pattern: '(\\d+)'}}}}
experiments:
  sweep: &sweep
    application: trivial
    args: ["{{number}}"]
    parameters: {{number: {numbers}}}
    setups: cpu_serial
    repeats: {repeats}
    profilers: []
"""
REFRAME_TEST = """\
import reframe as rfm
import reframe.utility.sanity as sn


@rfm.simple_test
class Trivial(rfm.RunOnlyRegressionTest):
    valid_systems = valid_prog_environs = ["*"]
    number = parameter(range({variants}))
    repeat = parameter(range({repeats}))
    executable = "{program}"

    @run_after("init")
    def set_arguments(self):
        self.executable_opts = [str(self.number)]

    @sanity_function
    def printed(self):
        return sn.assert_found(r"\\d+", self.stdout)

    @performance_function("")
    def figure(self):
        return sn.extractsingle(r"(\\d+)", self.stdout, 1, int)
"""


class Later(NamedTuple):
    """Seconds for each kind of call on a finished study."""

    empty: float
    second: float
    adding: float
    #: Of the raw files, while experiments were added.
    share_unread: float


def rows(scale: float) -> list[Row]:
    variants = max(1, round(VARIANTS * scale))
    with tempfile.TemporaryDirectory() as name:
        study, first = first_call(Path(name), variants)
        costs, size = later_calls(study, variants), f"{variants:,} variants"
    found = [
        Row(f"Second call, {size}", costs.second, costs.empty, "s", "empty Snakefile", at_most=2),
        Row(f"Adding an experiment to {size}", costs.adding, costs.empty, "s", "empty Snakefile", at_most=5),
        Row("Raw files left unread by that", 100 * costs.share_unread, 100, "%", "all", at_least=1),
    ]
    if reframe := _reframe_seconds(variants):
        ours, theirs = (1e3 * seconds / (variants * REPEATS) for seconds in (first, reframe))
        note = "ours includes a warm-up for each variant, and the report"
        found.append(Row(f"First call, {size}, for each repeat", ours, theirs, "ms", "ReFrame", 1, note=note))
    return found


def first_call(parent: Path, variants: int) -> tuple[Path, float]:
    """A new study under `parent`, and the seconds that it took."""
    config = CONFIG.format(program=PROGRAM, numbers=list(range(variants)), repeats=REPEATS)
    study = new_study(Path(tempfile.mkdtemp(dir=parent)), config)
    seconds = seconds_of(SNAKEMAKE, study)
    assert len(recorded_seconds(study, "time/repeat-*")) == variants * REPEATS
    return study, seconds


def later_calls(study: Path, variants: int) -> Later:
    (empty := study.with_name("empty")).mkdir()
    (empty / "Snakefile").touch()
    outputs = list(study.glob("results/store/raw/*/*/time/*/std*.txt"))
    _forget_reads(outputs)
    trials = []
    for trial in range(ROUNDS):
        unchanged = [seconds_of(SNAKEMAKE, empty), seconds_of(SNAKEMAKE, study)]
        with (study / "config" / "runs.yaml").open("a") as file:
            file.write(f"  added{trial}: {{<<: *sweep, parameters: {{number: {variants + trial}}}}}\n")
        trials.append([*unchanged, seconds_of(SNAKEMAKE, study)])
    idle, second, adding = map(statistics.median, zip(*trials, strict=True))
    return Later(idle, second, adding, statistics.fmean(not p.stat().st_atime_ns for p in outputs))


def _forget_reads(files: list[Path]) -> None:
    """Even under `relatime`, a read moves an access time that is older than the file."""
    os.utime(files[0], ns=(0, files[0].stat().st_mtime_ns))
    files[0].read_bytes()
    if not files[0].stat().st_atime_ns:
        raise RuntimeError("This file system keeps no access times. Set TMPDIR to one that does.")
    for path in files:
        os.utime(path, ns=(0, path.stat().st_mtime_ns))


def _reframe_seconds(variants: int) -> float | None:
    """With its serial policy, since timed runs must not overlap."""
    if not (reframe := shutil.which("reframe", path=Path(sys.executable).parent)):
        return None
    with tempfile.TemporaryDirectory() as name:
        Path(name, "test.py").write_text(
            REFRAME_TEST.format(variants=variants, repeats=REPEATS, program=PROGRAM)
        )
        options = ["--exec-policy=serial", "--prefix=reframe", "--report-file=reframe/report.json"]
        return seconds_of([reframe, "--checkpath=test.py", *options, "--run"], Path(name))
