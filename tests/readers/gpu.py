"""Helpers for the tests of the GPU readers."""

import contextlib
import sqlite3
from pathlib import Path

from perfsweep.readers.registry import read_path

SAMPLES = Path(__file__).resolve().parents[1] / "samples"


def figures(reading, label="", kind=None):
    """One region's values by metric, or by counter where there is none. The program's by default."""
    kinds = [kind] if kind else ["kernel", "transfer", "api", "region"] if label else ["program"]
    return {r.metric or r.counter: r.value for r in reading.records if r.label == label and r.kind in kinds}


def everything(path):
    return {
        (r.kind, r.region, r.location, r.device, r.counter, r.unit): r.value for r in read_path(path).records
    }


def database(folder, script, *changes):
    path = folder / "trace"
    with contextlib.closing(sqlite3.connect(path)) as connection:
        connection.executescript(";".join([(SAMPLES / script).read_text(), *changes]))
    return path


def edited(folder, sample, old, new):
    text = (SAMPLES / sample).read_text()
    assert old in text
    return written(folder, text.replace(old, new))


def written(folder, content, name="output"):
    """The name tells nothing, so the format has to be recognised by content."""
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path
