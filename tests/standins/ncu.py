#!/usr/bin/env python3
"""Nsight Compute: counting into a report, and printing a report's raw page."""

import csv
import json
import os
import re
import sys
from pathlib import Path

from device import BLOCK_THREADS, BLOCKS, COUNTING_SLOWDOWN, observe, split_options

SWITCHES = ["--version", "--force-overwrite", "--csv"]
VALUED = {
    **dict.fromkeys(["--kernel-id", "--launch-count", "--metrics", "--export", "--import"], ""),
    **dict.fromkeys(["--kill", "--check-exit-code"], "yes no"),
    "--clock-control": "base none reset",
    "--cache-control": "all none",
    "--target-processes": "application-only all",
    "--set": "basic detailed full roofline",
    "--page": "details raw source",
    "--print-units": "auto base",
}
#: For one launch. Any other metric reads 0.
VALUES = {
    "launch__thread_count": BLOCKS * BLOCK_THREADS,
    "launch__block_size": BLOCK_THREADS,
    "launch__sm_count": 132,
    "smsp__warps_launched.sum": BLOCKS * BLOCK_THREADS // 32,
    "smsp__inst_executed.sum": 400_000,
    # A quarter of the lanes work.
    "smsp__thread_inst_executed_pred_on.sum": 400_000 * 8,
    "smsp__sass_thread_inst_executed_op_dfma_pred_on.sum": 6_400_000,
    "dram__bytes_read.sum": 2_000_000,
    "dram__bytes_write.sum": 2_000_000,
    "lts__t_sector_hit_rate.pct": 75,
}
UNITS = {"pct": "%", "bytes": "byte", "time": "ns"}
IDENTITY = "ID,Process ID,Process Name,Host Name,Kernel Name,Context,Stream,Block Size,Grid Size,Device,CC"


def count(options, program):
    activity = observe(program, COUNTING_SLOWDOWN)
    if os.environ.get("STANDIN_DENY_COUNTERS"):
        print("==ERROR== ERR_NVGPUCTRPERM - The user does not have permission to access the counters.")
        return 1
    names, numbers = re.fullmatch(r"::(?:regex:([^:]+))?:([^:]+)", options["--kernel-id"]).groups("")
    chosen = [
        k for k in activity.kernels if re.search(names, k.name) and re.fullmatch(numbers, str(k.number))
    ]
    if chosen:
        report = [options["--metrics"].split(","), chosen[: int(options["--launch-count"])]]
        Path(f"{options['--export']}.ncu-rep").write_text(json.dumps(report))
    else:
        print("==WARNING== No kernels were profiled.")
    return activity.status


def show(report):
    metrics, kernels = json.loads(Path(report).read_text())
    writer = csv.writer(sys.stdout, quoting=csv.QUOTE_ALL, lineterminator="\n")
    writer.writerow([*IDENTITY.split(","), *metrics])
    writer.writerow(
        [""] * 11 + [next((UNITS[part] for part in UNITS if part in name), "") for name in metrics]
    )
    for i, (name, start, end, _) in enumerate(kernels):
        values = VALUES | {"gpu__time_duration.sum": end - start}
        launch = [
            i,
            99,
            "flow",
            "node",
            name,
            1,
            7,
            f"({BLOCK_THREADS}, 1, 1)",
            f"({BLOCKS}, 1, 1)",
            0,
            "9.0",
        ]
        writer.writerow(launch + [values.get(metric, 0) for metric in metrics])


options, program = split_options(sys.argv[1:], SWITCHES, VALUED)
if "--version" in options:
    print("NVIDIA (R) Nsight Compute Command Line Profiler\nVersion 2024.3.2.0")
elif "--import" in options:
    show(options["--import"])
else:
    sys.exit(count(options, program))
