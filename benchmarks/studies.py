"""Studies in temporary folders, run as a user would run them."""

import json
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

PERFSWEEP = [sys.executable, "-m", "perfsweep"]
SNAKEMAKE = [sys.executable, "-m", "snakemake", "--cores", "2"]


def seconds_of(command: Sequence[str | Path], folder: Path) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed in {folder}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return time.perf_counter() - start


def new_study(folder: Path, config: str) -> Path:
    study = folder / "study"
    seconds_of([*PERFSWEEP, "init", study], folder)
    (study / "config" / "runs.yaml").write_text(config)
    return study


def recorded_seconds(study: Path, executions: str) -> list[float]:
    """`executions` is a pattern for their folders, such as `time/repeat-*`."""
    paths = study.glob(f"results/store/raw/*/*/{executions}/record.json")
    return [json.loads(path.read_text())["seconds"] for path in paths]
