"""Finds numbers that cannot be true. They are reported, and nothing is built on them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from perfsweep.table.chips import Chip
from perfsweep.table.derive import Scope
from perfsweep.table.passes import Measured, Pass
from perfsweep.table.rules import Rules
from perfsweep.table.workers import split

#: Counters start a little before the kernel and stop a little after it, and clocks boost.
MARGIN = 1.15
#: How much longer than an unprofiled run a traced one may take.
TRACING_COST = 2
#: Matrix instructions count as flops and reach twice the vector peak.
MATRIX_GAIN = 2
#: Far beyond any processor: flop/s of one core, and bytes/s of one socket.
CORE_FLOPS, SOCKET_BYTES = 1e12, 3e12

#: A rate that is impossible may be so through its count, which goes with it.
_TOTALS = {
    "memory_bandwidth": ("memory_bytes", "memory_read_bytes", "memory_write_bytes"),
    "flop_rate": ("flops", "flops_fp64", "flops_fp32"),
}
#: The time of copies, then what rests on the same timestamps.
_COPY_TIMES = {
    "transfer": ("time", "small_time", "argument_time", "transfer_bandwidth"),
    "program": ("transfer_time", "gpu_busy_time", "gpu_span"),
}


class Doubt(NamedTuple):
    metrics: tuple[str, ...]
    cause: str


@dataclass(frozen=True)
class Bounds:
    chip: Chip
    #: The longest that any profiler saw the program run.
    profiled_time: float | None
    wall_time: float | None


def doubts(region: Measured, values: Scope, bounds: Bounds, rules: Rules) -> Iterator[Doubt]:
    numbers = {name: value.number for name, value in values.items()}
    for name, value in values.items():
        entry = rules.catalogue[name]
        if value.number < -1e-6 and (value.derived or name == "time"):
            yield Doubt((name,), f"{name} is negative")
        elif value.number > entry.get("most", value.number) * MARGIN > 0:
            yield Doubt((name,), f"{name} is {value.number:.3g}, and cannot be above {entry['most']:g}")
    if region.kind in _COPY_TIMES:
        yield from _copy_doubts(numbers, _COPY_TIMES[region.kind], bounds)
    if region.kind == "kernel":
        yield from _kernel_doubts(numbers, bounds.chip)
    elif not _on_gpu(region):
        yield from _cpu_doubts(numbers, region)


def drop_uncounted(region: Measured, rules: Rules) -> set[str]:
    """Remove the zero counts of threads that ran but retired nothing, and return their names."""
    always_counting = rules.counters_of(("instructions", "cycles")) if region.kind != "kernel" else ()
    uncounted = set()
    for measured in region.passes:
        if measured.counters.isdisjoint(always_counting):
            continue
        workers = split(measured) or {"the process": measured}
        idle = {name: part for name, part in workers.items() if not _total(part, always_counting)}
        uncounted |= {
            name for name, part in idle.items() if "time" not in part.cells or _total(part, ["time"])
        }
        zeros = {
            id(r) for part in idle.values() for key in part.counters for r in part.cells[key] if not r.value
        }
        for key in measured.counters:
            measured.cells[key] = [record for record in measured.cells[key] if id(record) not in zeros]
            if not measured.cells[key]:
                del measured.cells[key]
    return uncounted


def _total(measured: Pass, keys: Iterable[str]) -> float:
    return sum(record.value or 0 for key in keys for record in measured.cells.get(key, ()))


def _on_gpu(region: Measured) -> bool:
    """LIKWID counts marked regions on GPUs too."""
    return any(one.cells[key][0].device is not None for one in region.passes for key in one.counters)


def _copy_doubts(numbers: dict[str, float], metrics: tuple[str, ...], bounds: Bounds) -> Iterator[Doubt]:
    run_time = max(bounds.profiled_time or 0, bounds.wall_time or 0)
    time = numbers.get(metrics[0], 0)
    if run_time and time > run_time * (MARGIN if bounds.profiled_time else TRACING_COST):
        cause = f"the copies take {time:.3g} s in a run of {run_time:.3g} s, so their timestamps are wrong"
        yield Doubt(metrics, cause)


def _kernel_doubts(numbers: dict[str, float], chip: Chip) -> Iterator[Doubt]:
    # MI300's counters cannot tell its Infinity Cache from memory.
    memory = max(chip.peaks.get("memory", 0), chip.peaks.get("l3", 0))
    yield from _above(numbers, "memory_bandwidth", memory, f"the {chip.model}")
    double = numbers.get("flops_fp64", 0) >= numbers.get("flops", 0) / 2
    flops = MATRIX_GAIN * chip.peaks.get("fp64" if double else "fp32", 0)
    yield from _above(numbers, "flop_rate", flops, f"the {chip.model}")


def _cpu_doubts(numbers: dict[str, float], region: Measured) -> Iterator[Doubt]:
    if numbers.get("memory_bytes") == 0 and numbers.get("instructions", 1) > 0:
        yield Doubt(
            _TOTALS["memory_bandwidth"], "the memory counters read 0, as they do where access is denied"
        )
    if "flop_rate" in numbers or "memory_bandwidth" in numbers:
        workers = max(len(split(measured)) for measured in region.passes)
        yield from _above(numbers, "flop_rate", workers * CORE_FLOPS, "any CPU")
        yield from _above(numbers, "memory_bandwidth", workers * SOCKET_BYTES, "any CPU")


def _above(numbers: dict[str, float], rate: str, peak: float, hardware: str) -> Iterator[Doubt]:
    if peak and numbers.get(rate, 0) > peak * MARGIN:
        cause = f"{rate} is {numbers[rate]:.3g} a second, above the peak of {hardware} ({peak:.3g})"
        yield Doubt((rate, *_TOTALS[rate]), cause)
