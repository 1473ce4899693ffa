"""Turns perf's samples into records, with threads and ranks numbered from 0 instead of by system id."""

import functools
import re
from collections import defaultdict
from typing import NamedTuple

from perfsweep.readers.cpu.runtimes import Owner, runtime_name
from perfsweep.readers.cpu.samples import Routine, Worker, sample_records
from perfsweep.readers.records import Reading, Record

#: A thread with less than this share of the busiest thread's samples may be a helper.
_HELPER_SHARE = 0.05
_LAUNCHER = re.compile(
    r"mpi(?:run|exec).*|orte(?:d|run)|prte(?:d|run)?|hydra.*|srun|(?:ba|da)?sh|perf(?:-exec)?"
)
_NAMELESS = re.compile(r"|\[unknown\]|(?:0x)?[0-9a-f]{8,}|0x[0-9a-f]+")

#: A symbol and its library.
Frame = tuple[str, str]


class Task(NamedTuple):
    """A thread as perf knows it. An id that was not printed is None."""

    pid: int | None
    tid: int | None


class Samples:
    """The summed periods of one event."""

    def __init__(self, event: str) -> None:
        self.event = event
        self.is_clock = bool(re.search(r"(?:cpu|task)-clock", event))
        self.periods: dict[Task, dict[Routine, float]] = defaultdict(lambda: defaultdict(float))
        #: The same, with a library's and the system's samples charged to the routine that called them.
        self.charged: dict[Task, dict[Routine, float]] = defaultdict(lambda: defaultdict(float))
        self.commands: dict[Task, str] = {}
        #: The threads seen in the executable itself or in OpenMP.
        self.computing: set[Task] = set()

    def add(
        self, task: Task, command: str, frame: Frame, owner: Owner, period: float, caller: str = ""
    ) -> None:
        routine = _routine(*frame, owner)
        self.periods[task][routine] += period
        is_charged = caller and not runtime_name(owner)
        self.charged[task][Routine(caller, "program") if is_charged else routine] += period
        self.commands[task] = command
        if owner == "openmp" or (owner == "program" and ".so" not in frame[1] and frame[1][:1] != "["):
            self.computing.add(task)

    def first_threads(self) -> list[Task]:
        return [task for task, worker in _numbered(self._workers()).items() if not worker.thread]

    def add_to(self, reading: Reading, with_callers: bool = False) -> None:
        scale, unit = (1e9, "s") if self.is_clock else (1.0, "count")
        workers = _numbered(self._workers())
        totals = {
            worker: {routine: period / scale for routine, period in self.periods[task].items()}
            for task, worker in workers.items()
        }
        reading.records += sample_records(self.event, unit, totals)
        for task, (rank, thread) in workers.items() if with_callers and self.is_clock else ():
            reading.records += [
                Record(
                    *("region", each.name, f"{self.event} with calls", period / scale, unit, "charged_time"),
                    *(runtime_name(each.owner), rank, thread),
                )
                for each, period in self.charged[task].items()
            ]
        if helpers := [task for task in self.periods if task not in workers]:
            total = sum(sum(self.periods[task].values()) for task in helpers) / scale
            reading.records.append(Record("program", "", f"{self.event} in helper threads", total, unit))
        if not self.is_clock:
            reading.warnings.append(
                f"Samples of {self.event} are counts, not times. For times, record with `-e cpu-clock`."
            )

    def _workers(self) -> list[Task]:
        """Without launchers and the runtimes' service threads, which would pass for idle workers."""
        totals = {task: sum(periods.values()) for task, periods in self.periods.items()}
        busiest = max(totals, key=lambda task: (not _LAUNCHER.fullmatch(self.commands[task]), totals[task]))

        def works(task: Task) -> bool:
            if self.commands[task] == self.commands[busiest] and task in self.computing:
                return True
            if _LAUNCHER.fullmatch(self.commands[task]) or totals[task] < _HELPER_SHARE * totals[busiest]:
                return False
            return any(routine.owner == "program" for routine in self.periods[task])

        return [task for task in totals if task == busiest or works(task)]


@functools.lru_cache(maxsize=2**14)
def _routine(symbol: str, library: str, owner: Owner) -> Routine:
    """Addresses without a symbol are pooled under their library's name."""
    if _NAMELESS.fullmatch(symbol):
        symbol = f"[{library.rpartition('/')[2].strip('[]') or 'unknown'}]"
    return Routine(symbol, owner)


def _numbered(tasks: list[Task]) -> dict[Task, Worker]:
    """Ids rise in the order of creation, which is also the order of OpenMP's threads."""
    processes: dict[int | None, list[Task]] = defaultdict(list)
    for task in sorted(tasks, key=lambda task: (task.pid or 0, task.tid != task.pid, task.tid or 0)):
        processes[task.pid].append(task)
    return {
        task: Worker(rank if len(processes) > 1 else None, None if task.tid is None else thread)
        for rank, threads in enumerate(processes.values())
        for thread, task in enumerate(threads)
    }
