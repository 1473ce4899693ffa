"""Reading large traces: our time beside the vendor's tool or pandas, and our peak memory.

The counters are synthetic, with the tool's own columns. Ours is `perfsweep read`, and all times include
start-up. `scale` 1 is 4.1 million launches and 5 million counter rows; ten times that needs 10 GB of disk.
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

LAUNCHES = 4_100_000
COUNTER_ROWS = 5_000_000
MEMORY_MB = 500
KERNELS = [f"__dynamics_MOD_step_{number}$_omp_fn$0" for number in range(50)]
COUNTERS = [f"SQ_INSTS_VALU_{op}_F{bits}" for op in ("ADD", "MUL", "FMA", "TRANS") for bits in (32, 64)]
COUNTERS += ["GRBM_GUI_ACTIVE", "TCC_HIT_sum"]

EXPORT = Path(__file__).with_name("export.sql")
TABLE = "CUPTI_ACTIVITY_KIND_KERNEL"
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
    """A real export, whose kernel rows are repeated at later times. Returns the number of launches."""
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript(EXPORT.read_text())
        count, span = database.execute(f'SELECT count(*), max("end") - min(start) FROM {TABLE}').fetchone()
        names = [name for _, name, *_ in database.execute(f"PRAGMA table_info({TABLE})")]
        shifted = ", ".join(f'"{name}"' + " + ?1" * (name in ("start", "end")) for name in names)
        copy = f"INSERT INTO {TABLE} SELECT {shifted} FROM {TABLE} WHERE rowid IN (SELECT id FROM step)"
        database.execute(f"CREATE TEMP TABLE step AS SELECT rowid AS id FROM {TABLE}")
        database.executemany(copy, ([2 * span * turn] for turn in range(1, launches // count)))
        database.commit()
    return int(launches // count * count)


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
    if "__dynamics_MOD_step" not in cost.output:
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
