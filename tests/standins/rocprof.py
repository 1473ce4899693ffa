#!/usr/bin/env python3
"""rocprof v1. Like the real one, it puts the program's arguments in double quotes and evaluates them."""

import json
import re
import subprocess
import sys
from pathlib import Path

from device import BLOCK_THREADS, BLOCKS, COUNTING_SLOWDOWN, observe, refuse, split_options
from gfx90a import COUNTS, check_limits, write_csv

SWITCHES = ["--version", "--stats", "--hip-trace", "--hsa-trace", "--sys-trace", "--roctx-trace"]
VALUED = {"-i": "", "-o": "", "-d": "", "-t": "", "--timestamp": "on off", "--basenames": "on off"}
HEADER = (
    "Index KernelName gpu-id queue-id queue-index pid tid grd wgr lds scr "
    "arch_vgpr accum_vgpr sgpr wave_size sig obj"
)


def write_dispatches(path, dispatches, counters):
    shape = [BLOCKS * BLOCK_THREADS, BLOCK_THREADS, 0, 0, 32, 0, 48, 64, "0x0", "0x7f00"]
    values = [COUNTS.get(name, 0) for name in counters]
    rows = (
        [i, f"{k.name}.kd", 1, 0, i, 99, 99, *shape, *values, k.start - 900, k.start, k.end, k.end + 900]
        for i, k in dispatches
    )
    write_csv(path, f"{HEADER} {' '.join(counters)} DispatchNs BeginNs EndNs CompleteNs", rows)


def count(command, input_file, output):
    lines = [line.partition(":") for line in Path(input_file).read_text().splitlines()]
    given = {key.strip(): value.replace(",", " ").split() for key, _, value in lines}
    check_limits(given["pmc"], "Input metrics out of HW limit. Proposed metrics group set:")
    activity = observe(command, COUNTING_SLOWDOWN)
    first, colon, end = "".join(given.get("range", ["0:"])).partition(":")
    span = slice(int(first), int(end) if end else None if colon else int(first) + 1)
    dispatches = list(enumerate(activity.kernels))[span]
    chosen = [(i, k) for i, k in dispatches if any(part in k.name for part in given.get("kernel", [""]))]
    write_dispatches(output, chosen, given["pmc"])
    return activity.status


def trace(command, output):
    activity = observe(command)
    events = [{}]
    for pid, lane, prefix, spans in ((1, "COPY", "Copy", activity.copies), (6, "GPU0", "", activity.kernels)):
        events.append({"args": {"name": lane}, "ph": "M", "pid": pid, "name": "process_name"})
        for name, start, end, _ in spans:
            details = {"BeginNs": start, "EndNs": end, "dev-id": 0, "queue-id": 0, "Name": prefix + name}
            args = {key: str(value) for key, value in (details | {"DurationNs": end - start}).items()}
            times = {"ts": str(start // 1000), "dur": str((end - start) // 1000)}
            events.append(
                {"ph": "X", "name": prefix + name, "pid": str(pid), "tid": "1", **times, "args": args}
            )
    output.with_suffix(".json").write_text(json.dumps({"traceEvents": events}, indent=1))
    output.with_suffix(".sysinfo.txt").write_bytes(subprocess.check_output(["rocminfo"]))
    write_dispatches(output, enumerate(activity.kernels), [])
    return activity.status


def main(arguments):
    options, program = split_options(arguments, SWITCHES, VALUED)
    if "--version" in options:
        print("ROCm version: 6.3.4\nROCProfiler version: 2.0")
        return 0
    if not re.fullmatch(r"\S+\.csv", options["-o"]) or not re.fullmatch(
        r"\S+\.txt", options.get("-i", "a.txt")
    ):
        refuse("error: bad file name")
    command = ["bash", "-c", " ".join(" ".join(f'"{word}"' for word in program).split())]
    if "-i" not in options:
        return trace(command, Path(options["-o"]))
    if "--hip-trace" in options or options.get("--timestamp") != "on":
        refuse("the real tool would record no counters, or no times")
    return count(command, options["-i"], options["-o"])


sys.exit(main(sys.argv[1:]))
