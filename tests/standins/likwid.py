#!/usr/bin/env python3
"""likwid-perfctr and likwid-topology 5.2 on a Zen 3. Like that release, it splits arguments at spaces."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from device import SAMPLES, refuse, split_options

SWITCHES = ["--version", "-a", "-i", "-m", "-O", "-f"]
VALUED = dict.fromkeys(["-c", "-C", "-g", "-o", "-G", "-W"], "")
#: Set where the program is to count as built with markers.
MARKED = "STANDIN_MARKED"
CPU = ["CPU name:\tAMD EPYC 7A53 64-Core Processor", "CPU type:\tAMD K19 (Zen3) architecture"]
#: For each thread. Memory channels show on the socket's first thread only.
COMMON = {"RETIRED_INSTRUCTIONS": 4e7, "CPU_CLOCKS_UNHALTED": 2e7}
GROUPS = {
    "FLOPS_DP": {"RETIRED_SSE_AVX_FLOPS_ALL": 3e7},
    "MEM1": {f"DRAM_CHANNEL_{i}": 1e5 for i in range(4)},
    "MEM2": {f"DRAM_CHANNEL_{i}": 5e4 for i in range(4, 8)},
    "BRANCH": {"RETIRED_BRANCH_INSTR": 5e6, "RETIRED_MISP_BRANCH_INSTR": 5e4},
    "DATA": {"LS_DISPATCH_LOADS": 1e7, "LS_DISPATCH_STORES": 5e6, "LS_DISPATCH_LOAD_OP_STORES": 0},
    "CACHE": {"DATA_CACHE_ACCESSES": 1.5e7, "DATA_CACHE_REFILLS_ALL": 1.5e6},
}


def metrics(group, counts, seconds):
    """What the real group derives, for one thread."""
    own = [counts[event] for event in GROUPS.get(group, {})]
    derived = {
        "FLOPS_DP": lambda: {"DP [MFLOP/s]": own[0] / seconds / 1e6},
        "MEM1": lambda: {"Memory data volume (channels 0-3) [GBytes]": sum(own) * 64e-9},
        "MEM2": lambda: {"Memory data volume (channels 4-7) [GBytes]": sum(own) * 64e-9},
        "BRANCH": lambda: {"Branch misprediction ratio": own[1] / own[0]},
        "DATA": lambda: {"Load to store ratio": own[0] / own[1]},
        "CACHE": lambda: {"data cache requests": own[0], "data cache misses": own[1]},
    }
    return {"Runtime (RDTSC) [s]": seconds, "CPI": 0.5} | derived.get(group, dict)()


def tables(group, threads, seconds):
    events = COMMON | GROUPS.get(group, {})
    columns = [{name: 0 if i and "DRAM" in name else n for name, n in events.items()} for i in range(threads)]
    heads = [f"HWThread {i}" for i in range(threads)]
    yield from (["STRUCT", "Info", 3], *(line.split("\t") for line in CPU), ["CPU clock:", "2.0 GHz"])
    yield from (["TABLE", "Group 1 Raw", group, len(events)], ["Event", "Counter", *heads])
    for i, name in enumerate(events):
        yield [name, f"DFC{i - 2}" if "DRAM" in name else f"PMC{i}", *(int(each[name]) for each in columns)]
    derived = [metrics(group, each, seconds) for each in columns]
    yield from (["TABLE", "Group 1 Metric", group, len(derived[0])], ["Metric", *heads])
    yield from ([name, *(each[name] for each in derived)] for name in derived[0])


def count_regions(options, program):
    status = subprocess.run(" ".join(program).split(), check=False).returncode
    on_gpu = "-W" in options
    if on_gpu and "0" not in options["-G"].split(","):
        refuse("GPU 0 must be in the list")
    Path(options["-o"]).touch()
    if MARKED in os.environ:
        shutil.copy(SAMPLES / "likwid" / ("gpu_marker.csv" if on_gpu else "marker.csv"), options["-o"])
    else:
        print(f"{'GPU ' * on_gpu}Marker API result file does not exist.", file=sys.stderr)
    return status


def count(options, program):
    group = options["-g"]
    if group not in GROUPS and ":" not in group:
        refuse(f"Cannot read group file {group}.txt.\nAccess to performance group {group} not allowed")
    started = time.perf_counter()
    status = subprocess.run(" ".join(program).split(), check=False).returncode
    threads = int(options["-C"].removeprefix("N:").rpartition("-")[2]) + 1
    rows = tables(group if group in GROUPS else "Custom", threads, time.perf_counter() - started)
    Path(options["-o"]).write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return status


options, program = split_options(sys.argv[1:], SWITCHES, VALUED)
if sys.argv[0].endswith("topology"):
    stars = "*" * 80
    print("-" * 80, *CPU, stars, "Hardware Thread Topology", stars, sep="\n")
    print("Sockets:\t\t1\nCores per socket:\t64\nThreads per core:\t2")
elif "--version" in options:
    print("likwid-perfctr -- Version 5.2.2")
elif "-i" in options:
    print(*CPU, "CPU short:\tzen3", sep="\n")
elif "-a" in options:
    print("Group name\tDescription", "-" * 80, *(f"{name:>10}\tCounters" for name in GROUPS), sep="\n")
else:
    sys.exit((count_regions if "-m" in options else count)(options, program))
