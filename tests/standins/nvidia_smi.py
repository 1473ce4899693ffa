#!/usr/bin/env python3
"""nvidia-smi on a node with one H100."""

import sys

from device import refuse, split_options

FIELDS = {"name": "NVIDIA H100", "compute_cap": "9.0", "memory.total": "65247", "driver_version": "535.86.10"}

options, rest = split_options(
    sys.argv[1:], [], {"--query-gpu": " ".join(FIELDS), "--format": "csv noheader nounits"}
)
if rest:
    refuse(f"invalid argument '{rest[0]}'")
print(", ".join(FIELDS[name] for name in options["--query-gpu"].split(",")))
