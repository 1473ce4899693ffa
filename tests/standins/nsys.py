#!/usr/bin/env python3
"""Nsight Systems: `profile` and `export`."""

import contextlib
import json
import os
import sqlite3
import sys
from pathlib import Path

from device import BLOCK_THREADS, BLOCKS, COPY_BYTES, observe, refuse, split_options

PROFILE = {
    "--trace": "cuda nvtx openacc openmp mpi osrt none",
    "--mpi-impl": "openmpi mpich",
    "--sample": "process-tree system-wide none",
    "--cpuctxsw": "process-tree system-wide none",
    "--wait": "primary all",
    "--force-overwrite": "true false",
    "--output": "",
}
EXPORT = {"--type": "sqlite", "--force-overwrite": "true false", "--output": ""}
TABLES = {
    "StringIds": "id value",
    "TARGET_INFO_GPU": "id name smCount computeMajor computeMinor totalMemory",
    "CUPTI_ACTIVITY_KIND_KERNEL": "start end deviceId streamId demangledName shortName gridX gridY gridZ "
    "blockX blockY blockZ registersPerThread staticSharedMemory dynamicSharedMemory localMemoryPerThread",
    "CUPTI_ACTIVITY_KIND_MEMCPY": "start end deviceId streamId bytes copyKind srcKind dstKind",
}


def export(report, output):
    # The real report holds the environment too.
    (_, kernels, copies), _ = json.loads(Path(report).read_text())
    ids = {name: i for i, name in enumerate(dict.fromkeys(kernel[0] for kernel in kernels))}
    shape = (BLOCKS, 1, 1, BLOCK_THREADS, 1, 1, 32, 0, 0, 0)
    contents = [
        [(i, name) for name, i in ids.items()],
        [(0, "NVIDIA H100", 132, 9, 0, 65247 * 2**20)],
        [(start, end, 0, 7, ids[name], ids[name], *shape) for name, start, end, _ in kernels],
        [(copy[1], copy[2], 0, 7, COPY_BYTES, 1 + i, 1 + i, 2 - i) for i, copy in enumerate(copies)],
    ]
    with contextlib.closing(sqlite3.connect(output)) as database, database:
        for (table, columns), rows in zip(TABLES.items(), contents, strict=True):
            # The real export leaves out empty tables too.
            if rows:
                database.execute(f"CREATE TABLE {table} ({columns.replace(' ', ',')})")
                database.executemany(f"INSERT INTO {table} VALUES ({','.join('?' * len(rows[0]))})", rows)


def main(verb, *arguments):
    if verb == "--version":
        print("NVIDIA Nsight Systems version 2024.6.1.90-246134905481v0")
    elif verb == "profile":
        options, program = split_options(arguments, [], PROFILE)
        activity = observe(program)
        Path(f"{options['--output']}.nsys-rep").write_text(json.dumps([activity, dict(os.environ)]))
        return activity.status
    elif verb == "export":
        options, (report,) = split_options(arguments, [], EXPORT)
        export(report, options["--output"])
    else:
        refuse(f"Unknown command: {verb}")
    return 0


sys.exit(main(*sys.argv[1:]))
