"""Checking two large output files, against only reading them."""

import functools
import math
import multiprocessing
import os
import resource
import shutil
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

from benchmarks.rows import Row
from perfsweep.answers.check import Reference
from perfsweep.answers.fields import FieldCheck
from perfsweep.collect.printed import Output
from perfsweep.config.answer_rules import FieldRule
from perfsweep.store.layout import Store

FILE_BYTES = 10**9
STEP = (25, 500, 500)
FORMATS = {"NetCDF-4": "NETCDF4", "NetCDF classic": "NETCDF3_64BIT_DATA", "raw binary": ""}


def write(folder: Path, kind: str, steps: int, error: float) -> Output:
    path = folder / "run" / "out"
    path.parent.mkdir(parents=True, exist_ok=True)
    field = np.random.default_rng(0).uniform(1, 2, STEP) * (1 + error)
    if kind:
        with netCDF4.Dataset(path, "w", format=kind) as file:
            for name, size in zip(("time", "z", "y", "x"), (None, *STEP), strict=True):
                file.createDimension(name, size)
            file.set_fill_off()
            variable = file.createVariable("t", "f8", tuple(file.dimensions))
            for step in range(steps):
                variable[step] = field + step
    else:
        with path.open("wb") as file:
            for step in range(steps):
                (field + step).tofile(file)
    return Output(Store(folder), folder, folder.name)


def read(outputs: list[Output]) -> None:
    buffer = bytearray(2**20)
    for output in outputs:
        with (output.folder / "run" / "out").open("rb", buffering=0) as file:
            while file.readinto(buffer):
                pass


def check(outputs: list[Output], kind: str) -> None:
    """Every point differs within the tolerance, which is the most work."""
    binary = {} if kind else {"type": "float64", "shape": list(STEP[::-1])}
    rule = FieldCheck(FieldRule("out", {"rtol": 1e-10}, **binary))
    assert not any(map(rule.inspect, outputs))
    match = rule.compare(outputs[0], Reference(outputs[1], "the reference"))
    assert match.evidence and not match.fault and not match.unjudged


def _measured(work: Callable[[], Any]) -> tuple[float, float]:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10


def measured(work: Callable[..., Any], *arguments: Any) -> tuple[float, float]:
    """Seconds and peak MiB, in a process that has done nothing else."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(_measured, functools.partial(work, *arguments)).result()


def from_disk(work: Callable[..., Any], outputs: list[Output], *arguments: str) -> tuple[float, float]:
    for output in outputs:
        shutil.rmtree(output.store.cache, ignore_errors=True)
        with (output.folder / "run" / "out").open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return measured(work, outputs, *arguments)


def rows(scale: float) -> list[Row]:
    steps, found = max(2, round(FILE_BYTES * scale / (8 * math.prod(STEP)))), []
    size = steps * 8 * math.prod(STEP)
    if shutil.disk_usage(tempfile.gettempdir()).free < 2.2 * size:
        return []
    for title, kind in FORMATS.items():
        small = f"Checking 2 × {max(2, steps // 10) * size / steps / 1e9:.3g} GB of {title}"
        with tempfile.TemporaryDirectory() as name:
            outputs = [
                write(Path(name, str(error)), kind, max(2, steps // 10), error) for error in (1e-13, 0)
            ]
            read(outputs)
            (seconds, least), plain = measured(check, outputs, kind), measured(read, outputs)[0]
        found.append(Row(f"{small}, in the page cache", seconds, plain, "s", "reading their bytes"))
        work = f"Checking 2 × {size / 1e9:.3g} GB of {title}"
        with tempfile.TemporaryDirectory() as name:
            outputs = [write(Path(name, str(error)), kind, steps, error) for error in (1e-13, 0)]
            before, (seconds, peak), after = (
                from_disk(read, outputs)[0],
                from_disk(check, outputs, kind),
                from_disk(read, outputs)[0],
            )
        plain, both = (before + after) / 2, f"{before:.3g} s before and {after:.3g} s after"
        found.append(
            Row(f"{work}, from disk", seconds, plain, "s", "reading their bytes", at_most=2, note=both)
        )
        found.append(Row(f"{work}, memory", peak, least, "MiB", "a tenth of the size", at_most=1.2))
    return found
