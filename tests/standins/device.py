"""The made-up GPU: what a launch costs, and how a profiler learns what a program launched."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

#: What the stand-ins that count nothing themselves hand back.
SAMPLES = Path(__file__).resolve().parents[1] / "samples"
#: The stand-in runtime writes its kernels' names to the file that this variable names.
KERNEL_LIST = "STANDIN_KERNEL_LIST"
STEPS = 20
#: Of the first kernel and of the second.
KERNEL_NS = (200_000, 20_000)
COPY_NS = 100_000
COPY_BYTES = 2_000_000
BLOCKS, BLOCK_THREADS = 2048, 128
#: Kernels take this many times as long under counters, so that a time from the wrong pass shows.
COUNTING_SLOWDOWN = 3


class Span(NamedTuple):
    name: str
    start: int
    end: int
    #: How many launches of this kernel there have been, this one included.
    number: int = 1


class Activity(NamedTuple):
    status: int
    kernels: list
    #: To the device, and back.
    copies: list


def observe(command, slowdown=1):
    """Run the program, and lay its GPU work out on a clock."""
    with tempfile.NamedTemporaryFile("r") as listed:
        status = subprocess.run(command, env=os.environ | {KERNEL_LIST: listed.name}, check=False).returncode
        names = listed.read().split()
    if not names:
        return Activity(status, [], [])
    upload = Span("HostToDevice", 1_000_000, 1_000_000 + COPY_NS)
    clock, kernels = upload.end, []
    for step in range(1, STEPS + 1):
        for name, duration in zip(names, KERNEL_NS, strict=False):
            kernels.append(Span(name, clock + 5_000, clock + 5_000 + duration * slowdown, step))
            clock = kernels[-1].end
    return Activity(status, kernels, [upload, Span("DeviceToHost", clock, clock + COPY_NS)])


def refuse(message):
    sys.exit(f"{Path(sys.argv[0]).name}: {message}")


def split_options(words, switches, valued):
    """Options come first. Returns each option's values, and the rest of the command line."""
    found, words = {}, list(words)
    while words and words[0].startswith("-"):
        name, equals, value = words.pop(0).partition("=")
        if name in valued:
            value = value if equals else words.pop(0)
            if valued[name] and not set(value.split(",")) <= set(valued[name].split()):
                refuse(f"invalid value '{value}' for {name}")
        elif name not in switches:
            refuse(f"unrecognised option '{name}'")
        found[name] = value
    return found, words
