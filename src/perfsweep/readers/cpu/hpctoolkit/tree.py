"""Folds a calling-context tree into totals for each routine, whichever format it came from."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from perfsweep import limits
from perfsweep.errors import FormatError
from perfsweep.readers.cpu.runtimes import Owner, owner_of, runtime_name
from perfsweep.readers.cpu.samples import Routine, Worker, sample_records
from perfsweep.readers.records import Kind, Reading, Record
from perfsweep.readers.units import to_base

#: Inclusive values by the index of a frame. Frame 0 is the whole program.
Values = dict[int, float]

_CLOCK = re.compile(r"(?:CPU|REAL)TIME|WALLCLOCK|perf::(?:cpu|task)-clock")
_UNIT = re.compile(r" \((sec|s|usec|us|ms|ns|B)\)")
_KERNEL_PARENT = "<gpu kernel>"
_PROGRAM_METRICS = {"GKER (sec)": "kernel_time", "GXCOPY (sec)": "transfer_time"}
_KERNEL_METRICS = {"GKER (sec)": "time", "GKER:COUNT": "calls"}
#: experiment.xml has six digits, so a smaller difference between a frame and its callees is rounding.
_ROUNDING = 1e-5


@dataclass(slots=True)
class Frame:
    name: str
    parent: int
    owner: Owner = "program"
    location: str = ""
    depth: int = 0
    #: False if the routine is already on the stack, so that its inclusive value is in the outer call's.
    outermost: bool = True
    is_kernel: bool = False


@dataclass
class Tree:
    path: Path
    frames: list[Frame] = field(default_factory=lambda: [Frame("", 0)])
    #: By metric, summed over all threads.
    totals: dict[str, Values] = field(default_factory=lambda: defaultdict(dict))
    #: The name of the clock that `workers` holds, by thread.
    clock: str = ""
    workers: dict[Worker, Values] = field(default_factory=dict)

    def add_frame(self, parent: int, name: str, library: str, location: str) -> int:
        caller = self.frames[parent]
        if caller.depth >= limits.NESTING_DEPTH:
            raise too_deep(self.path)
        owner = owner_of(name, library)
        if owner == "system" and runtime_name(caller.owner):
            owner = caller.owner
        above = parent
        while above and self.frames[above].name != name:
            above = self.frames[above].parent
        is_kernel = caller.name == _KERNEL_PARENT
        self.frames.append(Frame(name, parent, owner, location, caller.depth + 1, not above, is_kernel))
        return len(self.frames) - 1


def too_deep(path: Path, line: int | None = None) -> FormatError:
    cause = f"the tree is nested deeper than the limit of {limits.NESTING_DEPTH}"
    return FormatError(cause, file=path, line=line, remedy="Check that hpcprof wrote this file.")


def is_clock(metric: str) -> bool:
    return bool(_CLOCK.match(metric))


def build_reading(tree: Tree) -> Reading:
    reading = Reading("hpctoolkit")
    for metric, values in tree.totals.items():
        reading.records += _total_records(tree, metric, values)
    if not reading.records:
        remedy = "Run hpcprof again on measurements that hold samples."
        raise FormatError("the database holds no values", file=tree.path, remedy=remedy)
    if clock := tree.clock or next(
        (name for name, values in tree.totals.items() if is_clock(name) and values), ""
    ):
        reading.records += _time_records(tree, clock)
    return reading


def _in_base(value: float, metric: str) -> tuple[float, str]:
    unit = _UNIT.search(metric)
    return to_base(value, unit[1] if unit else "ns" if is_clock(metric) else "")


def _inclusive(tree: Tree, values: Values) -> Iterator[tuple[Frame, float]]:
    """Each routine, by its first frame, with the sum over its outermost calls."""
    firsts: dict[str, Frame] = {}
    sums: dict[str, float] = defaultdict(float)
    for index, value in values.items():
        if index and value and (frame := tree.frames[index]).outermost:
            firsts.setdefault(frame.name, frame)
            sums[frame.name] += value
    return ((firsts[name], value) for name, value in sums.items())


def _total_records(tree: Tree, metric: str, values: Values) -> Iterator[Record]:
    plain = metric.partition(":Sum")[0]
    if values.get(0):
        yield Record("program", "", metric, *_in_base(values[0], metric), _PROGRAM_METRICS.get(plain, ""))
    for frame, value in _inclusive(tree, values):
        record = Record("region", frame.name, metric, *_in_base(value, metric), location=frame.location)
        if frame.is_kernel:
            record.kind, record.metric = "kernel", _KERNEL_METRICS.get(plain, "")
        yield record


def _time_records(tree: Tree, clock: str) -> Iterator[Record]:
    """Without threads' own values, only exclusive times are named: inclusive sums are no thread's time."""
    workers = tree.workers or {Worker(): tree.totals[clock]}
    name = clock.partition(":Sum")[0]
    exclusive = {worker: _exclusive(tree, values, clock) for worker, values in workers.items()}
    # The runtimes' service threads would pass for idle workers.
    working = {
        worker: routines
        for worker, routines in exclusive.items()
        if not worker.thread or any(routine.owner in ("program", "openmp") for routine in routines)
    }
    yield from sample_records(f"{name} exclusive", "s", working)
    for (rank, thread), values in tree.workers.items():
        for frame, value in [(tree.frames[0], values.get(0, 0.0)), *_inclusive(tree, values)]:
            # Entry points such as <program root>, and the runtimes' routines, only pass time on.
            if frame.owner == "program" and not frame.name.startswith("<"):
                kind: Kind = "region" if frame.name else "program"
                record = Record(kind, frame.name, f"{name} inclusive", *_in_base(value, clock), "time")
                record.rank, record.thread, record.location = rank, thread, frame.location
                yield record


def _exclusive(tree: Tree, values: Values, clock: str) -> dict[Routine, float]:
    callees: Values = defaultdict(float)
    for index, value in values.items():
        if index:
            callees[tree.frames[index].parent] += value
    own: dict[Routine, float] = defaultdict(float)
    for index, value in values.items():
        if (rest := value - callees[index]) > _ROUNDING * value:
            frame = tree.frames[index]
            own[Routine(frame.name or "<unknown>", frame.owner, frame.location)] += _in_base(rest, clock)[0]
    return own
