"""Reading large traces: our time beside the vendor's tool or pandas, and our peak memory.

The inputs are synthetic, with the tools' own columns. Ours is `perfsweep read`, and all times include
start-up. `scale` 1 is 4 million launches and 5 million counter rows; ten times that needs 10 GB of disk.
"""

import contextlib
import csv
import io
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks.rows import ROUNDS, Row

LAUNCHES = 4_000_000
COUNTER_ROWS = 5_000_000
MEMORY_MB = 500
KERNELS = [f"__dynamics_MOD_step_{number}$_omp_fn$0" for number in range(50)]
COUNTERS = [f"SQ_INSTS_VALU_{op}_F{bits}" for op in ("ADD", "MUL", "FMA", "TRANS") for bits in (32, 64)]
COUNTERS += ["GRBM_GUI_ACTIVE", "TCC_HIT_sum"]

EXPORT = """
CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT);
CREATE TABLE META_DATA_EXPORT (name TEXT, value TEXT);
INSERT INTO META_DATA_EXPORT VALUES ('EXPORT_SCHEMA_VERSION', '3.20.3');
CREATE TEMP VIEW numbers AS
  WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < {launches}) SELECT i FROM n;
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL AS SELECT
  1000000000 + i * 20000 AS start, 1000005000 + i * 20000 + i * 7919 % 9000 AS "end", 0 AS deviceId,
  1 AS contextId, 0 AS greenContextId, 7 AS streamId, i AS correlationId, 281526197551104 AS globalPid,
  i % {kernels} AS demangledName, i % {kernels} AS shortName, i % {kernels} AS mangledName, 1 AS launchType,
  1 AS cacheConfig, 72 AS registersPerThread, 8448 AS gridX, 1 AS gridY, 1 AS gridZ, 128 AS blockX,
  1 AS blockY, 1 AS blockZ, 272 AS staticSharedMemory, 0 AS dynamicSharedMemory, 0 AS localMemoryPerThread,
  298450944 AS localMemoryTotal, i AS gridId, 16384 AS sharedMemoryExecuted, NULL AS graphNodeId,
  0 AS sharedMemoryLimitConfig FROM numbers;
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME AS SELECT
  start - 6000 AS start, start - 2000 AS "end", 1 AS eventClass, globalPid + 1 AS globalTid, correlationId,
  {kernels} AS nameId, 0 AS returnValue, NULL AS callchainId FROM CUPTI_ACTIVITY_KIND_KERNEL;
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY AS SELECT
  start + 15000 AS start, start + 17000 AS "end", deviceId, contextId, streamId, correlationId, globalPid,
  8 AS bytes, 2 AS copyKind, 2 AS srcKind, 0 AS dstKind
  FROM CUPTI_ACTIVITY_KIND_KERNEL WHERE demangledName = 0;
"""
COUNTER_HEADER = (
    "Correlation_Id,Dispatch_Id,Agent_Id,Queue_Id,Process_Id,Thread_Id,Grid_Size,Kernel_Id,Kernel_Name,"
    "Workgroup_Size,LDS_Block_Size,Scratch_Size,VGPR_Count,Accum_VGPR_Count,SGPR_Count,Counter_Name,"
    "Counter_Value,Start_Timestamp,End_Timestamp\n"
)


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


def write_export(path: Path, launches: int) -> int:
    """Each launch with its API call, and a copy after every fiftieth. Returns the number of launches."""
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript(EXPORT.format(launches=launches, kernels=len(KERNELS)))
        database.executemany("INSERT INTO StringIds VALUES (?, ?)", enumerate([*KERNELS, "cuLaunchKernel"]))
        database.commit()
    return launches


def write_counters(path: Path, count: int) -> int:
    """Returns the number of launches."""
    launches = count // len(COUNTERS)
    with path.open("w") as file:
        file.write(COUNTER_HEADER)
        for i in range(1, launches + 1):
            kernel, start = i % len(KERNELS), 3_200_098_838_431_081 + i * 20_000
            before = f'{i},{i},"Agent 4",1,15606,15606,1048576,{kernel},"{KERNELS[kernel]}",256,0,0,72,0,48'
            after = f"{start},{start + 5000 + i * 7919 % 9000}\n"
            file.writelines(f'{before},"{name}",{i * 31 % 99991 + 7}.000000,{after}' for name in COUNTERS)
    return launches


def measure(command: list[str]) -> Cost:
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command[0]} failed: {output}")
    return Cost(
        time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6, output
    )


def _read(path: Path, launches: int) -> Cost:
    """The launches are counted, so that a reader that skips work is caught."""
    cost = measure([str(Path(sys.executable).with_name("perfsweep")), "read", str(path)])
    table = csv.DictReader(io.StringIO(cost.output))
    found = sum(float(row["value"]) for row in table if (row["kind"], row["metric"]) == ("kernel", "calls"))
    if found != launches:
        raise RuntimeError(f"read {found:.0f} launches of {launches}")
    return cost


def _nsys_stats(path: Path) -> Cost | None:
    if not shutil.which("nsys"):
        print("nsys is not on PATH, so reading its export has no baseline.", file=sys.stderr)
        return None
    cost = measure(["nsys", "stats", "-r", "cuda_gpu_kern_sum", str(path)])
    if KERNELS[0] not in cost.output:
        raise RuntimeError(f"nsys stats listed no kernels: {cost.output}")
    return cost


def _read_csv(path: Path) -> Cost:
    return measure([sys.executable, "-c", "import sys, pandas; pandas.read_csv(sys.argv[1])", str(path)])


class Work(NamedTuple):
    title: str
    file_name: str
    size: int
    write: Callable[[Path, int], int]
    baseline_name: str
    baseline: Callable[[Path], Cost | None]
    at_most: float


WORKS = [
    Work(
        "an nsys export of {:,} launches",
        "trace.sqlite",
        LAUNCHES,
        write_export,
        "nsys stats",
        _nsys_stats,
        1.0,
    ),
    Work(
        "a rocprofv3 CSV of {:,} rows",
        "counters.csv",
        COUNTER_ROWS,
        write_counters,
        "pandas.read_csv",
        _read_csv,
        1.5,
    ),
]


def _rows(work: Work, size: int, folder: Path) -> list[Row]:
    path, title = folder / work.file_name, f"Reading {work.title.format(size)}"
    launches = work.write(path, size)
    pairs = [(_read(path, launches), work.baseline(path)) for _ in range(ROUNDS)]
    pairs.sort(key=lambda pair: pair[0].seconds / (pair[1].seconds if pair[1] else 1))
    ours, baseline = pairs[ROUNDS // 2]
    path.unlink()
    larger = _read(path, work.write(path, 10 * size))
    path.unlink()
    speed = []
    if baseline:
        note = f"CPU time {ours.cpu_seconds:.1f} s against {baseline.cpu_seconds:.1f} s"
        speed = [Row(title, ours.seconds, baseline.seconds, "s", work.baseline_name, work.at_most, note=note)]
    return [
        *speed,
        Row(f"{title}: peak memory", ours.megabytes, MEMORY_MB, "MB", "the limit", 1.0),
        # A tenth is allowed for noise.
        Row(f"{title}, ten times larger", larger.seconds, 10 * ours.seconds, "s", "ten times the time", 1.1),
        Row(f"{title}, ten times larger: peak memory", larger.megabytes, MEMORY_MB, "MB", "the limit", 1.0),
    ]


def rows(scale: float) -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        return [row for work in WORKS for row in _rows(work, max(int(work.size * scale), 1000), Path(folder))]
