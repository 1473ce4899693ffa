"""Call stacks, reduced to the program's own frames and what these were calling."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

#: What a sample was spent on. `copy` is on the host.
Cause = Literal[
    "own",
    "maths",
    "library",
    "copy",
    "allocation",
    "page_fault",
    "system",
    "io",
    "mpi",
    "openmp",
    "gpu_setup",
    "gpu_allocation",
    "gpu_copy",
    "gpu_launch",
    "gpu_wait",
    "unknown",
]
#: `unseen` is a gap between samples, in which the thread slept or lost its core. `hidden` is one where perf
#: may not sample the operating system, so the thread may also have been there.
State = Literal["running", "asleep", "unseen", "hidden"]


class Frame(NamedTuple):
    symbol: str
    library: str = ""
    #: From the symbol's start, and the last three digits of the address, which tell namesakes apart.
    offset: int | None = None
    page_offset: int = 0


@dataclass
class Stack:
    #: Outermost first.
    frames: tuple[Frame, ...]
    cause: Cause
    #: The library's function through which the last frame left the program.
    callee: str = ""
    state: State = "running"
    #: Seconds, by the microsecond of the run at which a stretch of it starts. The mean over processes.
    times: dict[int, float] = field(default_factory=dict)
    #: The seconds that one sample stands for.
    period: float = 0.0
