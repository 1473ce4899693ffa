"""What a study of a trivial program costs, against an empty Snakefile and against ReFrame.

`scale` 1 is 200 variants of 5 repeats.
"""

import os
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.rows import Row
from benchmarks.studies import SNAKEMAKE, new_study, recorded_seconds, seconds_of

VARIANTS, REPEATS = 200, 5
#: Short calls are made this many times, in turn with their baseline.
TRIALS = 5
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


def rows(scale: float) -> list[Row]:
    variants, program = max(1, round(VARIANTS * scale)), shutil.which("echo")
    size = f"{variants:,} variants"
    with tempfile.TemporaryDirectory() as name:
        empty = Path(name, "empty")
        empty.mkdir()
        (empty / "Snakefile").touch()
        study = new_study(
            Path(name), CONFIG.format(program=program, numbers=list(range(variants)), repeats=REPEATS)
        )
        first = seconds_of(SNAKEMAKE, study)
        executions = len(recorded_seconds(study, "time/repeat-*"))
        assert executions == variants * REPEATS

        idle, second, added, read_again = [], [], [], 0
        for trial in range(TRIALS):
            idle.append(seconds_of(SNAKEMAKE, empty))
            second.append(seconds_of(SNAKEMAKE, study))
            with (study / "config" / "runs.yaml").open("a") as config:
                config.write(f"  added{trial}: {{<<: *sweep, parameters: {{number: {variants + trial}}}}}\n")
            outputs = list(study.glob("results/store/raw/*/*/time/*/std*.txt"))
            read_again += _reads_of(outputs, lambda: added.append(seconds_of(SNAKEMAKE, study)))
        reframe = _reframe_seconds(Path(name), variants, program)

    baseline = statistics.median(idle)
    found = [
        Row(
            f"Second call, {size}",
            statistics.median(second),
            baseline,
            "s",
            "empty Snakefile",
            2 * max(1, scale),
        ),
        Row(
            f"Adding an experiment to {size}",
            statistics.median(added),
            baseline,
            "s",
            "empty Snakefile",
            5 * max(1, scale),
        ),
        Row(
            "Raw files left unread by that",
            len(outputs) - read_again,
            len(outputs),
            "files",
            "all",
            at_least=1,
        ),
    ]
    if reframe:
        work = f"First call, {size}, for each repeat"
        note = "ours includes a warm-up for each variant, and the report"
        found.append(
            Row(work, 1e3 * first / executions, 1e3 * reframe / executions, "ms", "ReFrame", 1, note=note)
        )
    return found


def _reads_of(files: list[Path], work: Callable[[], None]) -> int:
    """Even under `relatime`, a read moves an access time that is older than the file."""
    for path in files:
        os.utime(path, ns=(0, path.stat().st_mtime_ns))
    files[0].read_bytes()
    if not files[0].stat().st_atime_ns:
        raise RuntimeError("This file system keeps no access times. Set TMPDIR to one that does.")
    os.utime(files[0], ns=(0, files[0].stat().st_mtime_ns))
    work()
    return sum(path.stat().st_atime_ns > 0 for path in files)


def _reframe_seconds(folder: Path, variants: int, program: str | None) -> float | None:
    """Its serial policy, since timed runs must not overlap."""
    if not (reframe := shutil.which("reframe", path=Path(sys.executable).parent)):
        return None
    (folder / "trivial.py").write_text(
        REFRAME_TEST.format(variants=variants, repeats=REPEATS, program=program)
    )
    options = ["--exec-policy=serial", "--prefix=reframe", "--report-file=reframe/report.json"]
    return seconds_of([reframe, "--checkpath=trivial.py", *options, "--run"], folder)
