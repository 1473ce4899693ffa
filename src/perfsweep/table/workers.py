"""Makes one number of the values of threads, ranks and GPUs."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from statistics import fmean

from perfsweep.readers.records import Record
from perfsweep.table.derive import Scope, Value
from perfsweep.table.passes import GPU_KINDS, Cells, Pass
from perfsweep.table.rules import Rules

#: Rank, thread and device.
Worker = tuple[int | None, int | None, int | None]

_FOLDS: dict[str, Callable[[Iterable[float]], float]] = {"sum": sum, "mean": fmean, "max": max, "min": min}


def combine(measured: Pass, rules: Rules, calls: float | None = None) -> Scope:
    """The pass's numbers for all its workers. With `calls`, totals are scaled from the launches it saw."""
    times = _by_worker(measured.cells.get("time", []), "sum")
    numbers = {name: _combine(name, records, times, rules) for name, records in measured.cells.items()}
    if calls:
        seen = numbers.get("calls")
        for name, records in measured.cells.items():
            if _how(name, records[0], rules) == "sum" and (launches := _launches(records) or seen):
                numbers[name] *= calls / launches
    reading = measured.reading
    return {
        name: Value(
            number,
            measured.cells[name][0].counter,
            reading.tool,
            reading.source,
            seconds=numbers.get("time") if name not in ("time", "calls") else None,
        )
        for name, number in numbers.items()
    }


def split(measured: Pass) -> dict[str, Pass]:
    """A pass for each worker that the tool told apart, under names such as `rank 1 thread 0`."""
    parts: dict[Worker, Cells] = defaultdict(dict)
    for name, records in measured.cells.items():
        for record in _at_one_level(records, max):
            parts[_worker(record)].setdefault(name, []).append(record)
    devices = {(rank, device) for rank, _, device in parts if device is not None}
    several_devices = len(devices) > len({rank for rank, _ in devices})
    named: dict[str, Pass] = {}
    for (rank, thread, device), cells in parts.items():
        places = {"rank": rank, "thread": thread, "GPU": device if several_devices else None}
        if name := " ".join(f"{word} {number}" for word, number in places.items() if number is not None):
            named.setdefault(name, Pass(measured.readings, {})).cells.update(cells)
    return named


def _worker(record: Record) -> Worker:
    return record.rank, None if record.kind in GPU_KINDS else record.thread, record.device


def _at_one_level(records: list[Record], choose: Callable[[list[int]], int]) -> list[Record]:
    """Where a tool gives both a total and its parts, one or the other."""
    if len(records) == 1:
        return records
    depths = [(record.rank is not None) + (record.thread is not None) for record in records]
    level = choose(depths)
    return [record for record, depth in zip(records, depths, strict=True) if depth == level]


def _how(name: str, record: Record, rules: Rules) -> str:
    """How several values of one worker make one."""
    if name in ("time", "calls"):
        return "sum"
    how: str = rules.catalogue.get(name, {}).get("combine", record.aggregate)
    return how


def _by_worker(records: list[Record], how: str) -> dict[Worker, float]:
    values = defaultdict(list)
    for record in _at_one_level(records, min) if records else ():
        values[_worker(record)].append(record.value or 0.0)
    return {worker: _FOLDS[how](parts) for worker, parts in values.items()}


def _combine(name: str, records: list[Record], times: dict[Worker, float], rules: Rules) -> float:
    first = records[0]
    if len(records) == 1:
        return first.value or 0.0
    how = _how(name, first, rules)
    values = _by_worker(records, how)
    if how == "sum" and first.kind in GPU_KINDS:
        # One GPU's share, which can be set against one GPU's roof and against the run time.
        return fmean(values.values())
    if name in ("time", "calls"):
        return max(values.values())
    if first.aggregate != "mean" or how != "mean":
        return _FOLDS[how](values.values())
    weights = [times.get(worker, 0.0) for worker in values]
    if not any(weights):
        weights = [1.0] * len(values)
    side_by_side = first.kind not in GPU_KINDS and first.unit.endswith("/s")
    weighted = sum(value * weight for value, weight in zip(values.values(), weights, strict=True))
    return weighted / (max(weights) if side_by_side else sum(weights))


def _launches(records: list[Record]) -> float:
    """For each GPU, like the totals."""
    return sum(record.launches or 0 for record in records) / len({_worker(record) for record in records})
