"""What it costs a program to have its files noted, as the first repeat has with `warmup: 0`."""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.rows import Row
from perfsweep.execute.watching import NOTES, notes_in_memory, watching
from perfsweep.store.layout import Store

FILES, PAIRS = 100, 300


def rows(scale: float) -> list[Row]:
    """The program does nothing but read the files, so this is the whole cost of a run of any length."""
    with tempfile.TemporaryDirectory() as name, notes_in_memory() as notes:
        files = [Path(name, str(number)) for number in range(FILES)]
        for path in files:
            path.touch()
        plain = dict(os.environ)
        watched = plain | watching(Store(Path(name)), plain) | {NOTES: str(notes)}
        pairs = [[_milliseconds(files, env) for env in (watched, plain)] for _ in range(PAIRS)]
    ours, theirs = map(statistics.median, zip(*pairs, strict=True))
    return [Row(f"Starting and reading {FILES} files while they are noted", ours, theirs, "ms", "not noted")]


def _milliseconds(files: list[Path], env: dict[str, str]) -> float:
    start = time.perf_counter()
    subprocess.run(["cat", *files], env=env, check=True)
    return 1e3 * (time.perf_counter() - start)
