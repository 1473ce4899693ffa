#!/usr/bin/env python3
"""hpcrun, hpcstruct and hpcprof of HPCToolkit 2024.01, built for NVIDIA GPUs only."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

from device import SAMPLES, refuse

EVENTS = ("CPUTIME", "REALTIME", "gpu=nvidia")


def hpcrun(parser):
    parser.add_argument("-V", "--version", action="version", version="HPCToolkit: version 2024.01.1")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("-e", "--event", action="append", default=[])
    parser.add_argument("-t", "--trace", action="store_true")
    parser.add_argument("program", nargs="+")
    options = parser.parse_args()
    for event in options.event:
        if event == "gpu=amd" or event.startswith("rocprof::"):
            refuse("HPCToolkit was not compiled with AMD ROCm support enabled")
        if event.partition("@")[0] not in EVENTS:
            refuse(f"event {event} is unknown or unsupported.")
    options.output.mkdir()
    return subprocess.run(options.program, check=False).returncode


def hpcstruct(parser):
    parser.add_argument("-c", "--cache")
    parser.add_argument("measurements", type=Path)
    (parser.parse_args().measurements / "structs").mkdir()


def hpcprof(parser):
    parser.add_argument("-o", type=Path, required=True)
    parser.add_argument("measurements", type=Path)
    options = parser.parse_args()
    if not (options.measurements / "structs").is_dir():
        refuse("the real tool would know no routine and no line")
    shutil.copytree(SAMPLES / "hpctoolkit", options.o)


TOOLS = {"hpcrun": hpcrun, "hpcstruct": hpcstruct, "hpcprof": hpcprof}
sys.exit(TOOLS[Path(sys.argv[0]).name](argparse.ArgumentParser(allow_abbrev=False)))
