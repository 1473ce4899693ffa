"""The numbers that a tool gives for each launch of a kernel."""

from typing import Literal, NamedTuple

from perfsweep.readers.records import Record


class Counter(NamedTuple):
    name: str
    unit: str = "count"
    aggregate: Literal["sum", "mean"] = "sum"
    #: From the tool's unit to `unit`.
    scale: float = 1.0
    metric: str = ""


def shape(metric: str) -> Counter:
    """A property of a launch: grid_threads, block_threads, registers, shared_bytes or scratch_bytes."""
    return Counter(metric, "bytes" if metric.endswith("_bytes") else "count", "mean", metric=metric)


def counter_record(kernel: str, counter: Counter, value: float, by_time: float | None = None) -> Record:
    """`value` is the total or the plain mean over the launches; `by_time` is the mean weighted by time."""
    record = Record("kernel", kernel, counter.name, _tidy(value), counter.unit, counter.metric)
    record.aggregate = counter.aggregate
    if by_time is not None and counter.metric:
        record.value = _tidy(by_time)
    elif by_time is not None:
        record.weighted = _tidy(by_time)
    return record


def _tidy(value: float) -> float:
    """Without the noise that summing leaves in the last digits."""
    return float(f"{value:.14g}")
