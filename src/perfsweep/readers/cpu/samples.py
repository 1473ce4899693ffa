"""Totals of samples: by routine and thread, and each thread's split between work and waiting."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from perfsweep.readers.cpu.runtimes import Owner, runtime_name
from perfsweep.readers.records import Record


class Worker(NamedTuple):
    rank: int | None = None
    thread: int | None = None


class Routine(NamedTuple):
    name: str
    owner: Owner
    location: str = ""


#: By metric: the words that follow the event in the counter's name, and whose samples it totals.
_SPLIT: dict[str, tuple[str, set[Owner]]] = {
    "sampled_time": ("", {"program", "system", "openmp", "mpi", "gpu"}),
    "useful_time": (" outside runtimes", {"program", "system"}),
    "openmp_wait_time": (" in OpenMP", {"openmp"}),
    "mpi_time": (" in MPI", {"mpi"}),
    "gpu_wait_time": (" in the GPU runtime", {"gpu"}),
}


def sample_records(
    event: str, unit: str, totals: Mapping[Worker, Mapping[Routine, float]]
) -> Iterator[Record]:
    """Only samples of a clock, in seconds, give metrics."""
    timed = unit == "s"
    for (rank, thread), routines in totals.items():
        by_owner: dict[Owner, float] = defaultdict(float)
        for routine, value in routines.items():
            by_owner[routine.owner] += value
        for metric, (words, owners) in _SPLIT.items():
            total = math.fsum(value for owner, value in by_owner.items() if owner in owners)
            yield Record(
                "program", "", event + words, total, unit, metric if timed else "", rank=rank, thread=thread
            )
        for routine, value in sorted(routines.items(), key=lambda item: -item[1]):
            yield Record(
                *("region", routine.name, event, value, unit, "self_time" if timed else ""),
                label=runtime_name(routine.owner),
                rank=rank,
                thread=thread,
                location=routine.location,
            )
