"""Gathers the call stacks of each process's first thread over time, with what it did between samples."""

from collections import defaultdict
from dataclasses import dataclass, field

from perfsweep.readers.cpu.causes import split_chain, was_preempted
from perfsweep.readers.cpu.perf.threads import Task
from perfsweep.readers.stacks import Cause, Frame, Stack, State

#: A run is kept in at most this many stretches, which double in length as it goes on.
_STRETCHES = 1024
#: Seconds for which a sampled page fault accounts for the gaps that follow it.
_FAULT_REACH = 0.05
_WAITS = (
    "io",
    "mpi",
    "openmp",
    "gpu_setup",
    "gpu_allocation",
    "gpu_copy",
    "gpu_launch",
    "gpu_wait",
    "system",
)

_Place = tuple[tuple[Frame, ...], Cause, str]


@dataclass
class _Thread:
    last: float | None = None
    place: _Place | None = None
    #: Time since its first sample that no sample or gap stands for yet.
    missing: float = 0.0
    #: Since the last sample: where it went to sleep, or whether it lost its core.
    slept: _Place | None = None
    preempted: bool = False
    fault: tuple[float, _Place] | None = None
    times: dict[tuple[_Place, State], dict[int, float]] = field(default_factory=dict)


class Chains:
    def __init__(self) -> None:
        self._threads: dict[Task, _Thread] = defaultdict(_Thread)
        self._origin: float | None = None
        self._width = 1000
        self._sees_kernel = False
        self._period = 0.0

    def add(self, task: Task, event: str, time: float, period: float, chain: list[Frame]) -> None:
        """`period` is in the event's own unit, which for a clock is nanoseconds."""
        if task.pid not in (None, task.tid):
            return
        thread, place = self._threads[task], split_chain(chain)
        if event.startswith("page-faults"):
            is_in_runtime = place[1] in _WAITS
            thread.fault = time, place if is_in_runtime else (place[0], "page_fault", "")
        elif event.startswith("context-switches"):
            thread.preempted = was_preempted(chain)
            thread.slept = thread.slept if thread.preempted else place
        elif "-clock" in event:
            self._sees_kernel = not event.endswith(("/u", ":u", "/uH", ":uH"))
            self._period = period / 1e9
            # perf cannot unwind from the vDSO, whose clock a runtime reads while it spins.
            if place[2] == "[vdso]" and not place[0] and thread.place:
                place = thread.place
            if thread.last is not None:
                thread.missing = max(-period / 1e9, thread.missing + time - thread.last - period / 1e9)
            if thread.missing > period / 2e9:
                self._add_gap(thread, place, time)
            self._note(thread, place, "running", time, period / 1e9)
            thread.last, thread.place, thread.slept, thread.preempted = time, place, None, False

    def stacks(self, workers: list[Task]) -> list[Stack]:
        threads = [self._threads[task] for task in workers if task in self._threads]
        return [
            Stack(
                *place,
                state,
                {start: seconds / len(threads) for start, seconds in times.items()},
                self._period,
            )
            for thread in threads
            for (place, state), times in thread.times.items()
        ]

    def _add_gap(self, thread: _Thread, following: _Place, time: float) -> None:
        gap, thread.missing = thread.missing, 0.0
        if thread.slept:
            self._note(thread, thread.slept, "asleep", time - gap / 2, gap)
        elif not thread.preempted:
            waits = (each for each in (thread.place, following) if each and each[1] in _WAITS)
            place: _Place = next(waits, ((), "unknown", ""))
            if not self._sees_kernel and thread.fault and time - thread.fault[0] < _FAULT_REACH + gap:
                place = thread.fault[1] if place[1] == "unknown" else place
            self._note(thread, place, "unseen" if self._sees_kernel else "hidden", time - gap / 2, gap)

    def _note(self, thread: _Thread, place: _Place, state: State, time: float, seconds: float) -> None:
        if self._origin is None:
            self._origin = time
        microseconds = max(0, int((time - self._origin) * 1e6))
        while microseconds >= self._width * _STRETCHES:
            self._widen()
        times, start = thread.times.setdefault((place, state), {}), microseconds - microseconds % self._width
        times[start] = times.get(start, 0.0) + seconds

    def _widen(self) -> None:
        self._width *= 2
        for times in (each for thread in self._threads.values() for each in thread.times.values()):
            for start in [each for each in times if each % self._width]:
                merged = start - start % self._width
                times[merged] = times.get(merged, 0.0) + times.pop(start)
