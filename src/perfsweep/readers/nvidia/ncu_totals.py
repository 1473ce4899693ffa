"""Nsight Compute's metrics, totalled over the launches of each kernel."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from perfsweep.hardware import Gpu, Hardware
from perfsweep.readers.numbers import volume
from perfsweep.readers.records import Reading, Record
from perfsweep.readers.traces.counters import Counter, counter_record, shape
from perfsweep.readers.units import to_base

_DURATIONS = ("gpu__time_duration.sum", "Duration")
#: Each of our metrics, and the rows of the raw and the details page whose sum gives it.
_SHAPES = {
    "registers": ("launch__registers_per_thread", "Registers Per Thread"),
    "shared_bytes": (
        "launch__shared_mem_per_block_static",
        "launch__shared_mem_per_block_dynamic",
        "Static Shared Memory Per Block",
        "Dynamic Shared Memory Per Block",
    ),
}
_LAUNCH_TOTALS = ("launch__grid_size", "launch__thread_count", "Grid Size", "Threads")
_PROPERTY = re.compile(
    r"^(launch|device|numa|nvlink|c2clink|profiler)__|\.(pct|ratio|per_|peak_|max_rate)|_pct$|_ratio$"
    r"|maximum_warps|Limit|Size|Per | per |Theoretical|Max |Warps|Efficiency|# |Context|Uses "
)


@dataclass
class Launch:
    kernel: str
    device: int | None = None
    #: As ncu prints them: (64, 64, 1), 8.6.
    grid: str = ""
    block: str = ""
    capability: str = ""
    #: More than one if ncu printed the averages of several launches.
    invocations: int = 1
    model: str = ""
    #: By name and base unit: the details page has a Memory Throughput in % and another in bytes/s.
    values: dict[str, dict[str, float]] = field(default_factory=dict)

    def add(self, name: str, unit: str, value: float) -> None:
        """Sections repeat each other's rows, and the first counts."""
        value, unit = to_base(value, unit)
        self.values.setdefault(name, {}).setdefault(unit, value)

    def total(self, *names: str) -> float | None:
        found = [value for name in names for value in self.values.get(name, {}).values()]
        return sum(found) if found else None

    def first(self, *names: str) -> float | None:
        return next((value for name in names for value in self.values.get(name, {}).values()), None)


@dataclass
class _Sum:
    launches: int = 0
    plain: float = 0.0
    time: float = 0.0
    weighted: float = 0.0

    def record(self, kernel: str, counter: Counter) -> Record:
        if counter.aggregate == "sum":
            record = counter_record(kernel, counter, self.plain)
        else:
            by_time = self.weighted / self.time if self.time else None
            record = counter_record(kernel, counter, self.plain / self.launches, by_time)
        record.launches = self.launches
        return record


def total_launches(launches: Iterable[Launch]) -> Reading:
    reading = Reading("ncu", counted=True)
    kernels: dict[tuple[str, int | None], dict[Counter, _Sum]] = {}
    empty = set()
    for launch in launches:
        sums = kernels.setdefault((launch.kernel, launch.device), defaultdict(_Sum))
        time = (launch.first(*_DURATIONS) or 0.0) * launch.invocations
        for key, value in _figures(launch).items():
            total = sums[key]
            total.launches += launch.invocations
            total.plain += value * launch.invocations
            total.time += time
            total.weighted += value * time
        if not any(map(launch.first, launch.values)):
            empty.add(launch.kernel)
        reading.hardware = reading.hardware if reading.hardware.gpu else Hardware(gpu=_gpu(launch))
    for (kernel, device), sums in kernels.items():
        reading.records += [replace(total.record(kernel, c), device=device) for c, total in sums.items()]
    reading.warnings += [f"ncu has no values for a launch of {kernel[:80]}." for kernel in sorted(empty)]
    return reading


def _figures(launch: Launch) -> dict[Counter, float]:
    figures = {Counter("calls", metric="calls"): 1.0}
    blocks = volume(launch.grid) or launch.first("launch__grid_size", "Grid Size")
    threads = volume(launch.block) or launch.first("launch__block_size", "Block Size")
    if not blocks and launch.grid:
        # A launch that failed has the grid (0, 0, 0), and zeros where it should have no values.
        return figures
    shapes = {"grid_threads": blocks and threads and blocks * threads, "block_threads": threads}
    shapes |= {metric: launch.total(*names) for metric, names in _SHAPES.items()}
    figures |= {shape(metric): value for metric, value in shapes.items() if value is not None}
    duration = next((name for name in _DURATIONS if name in launch.values), "")
    for name, by_unit in launch.values.items():
        figures |= {_counter(name, unit, name == duration): value for unit, value in by_unit.items()}
    return figures


@functools.cache
def _counter(name: str, unit: str, is_time: bool) -> Counter:
    adds_up = name in _LAUNCH_TOTALS or (unit in ("count", "bytes", "s") and not _PROPERTY.search(name))
    return Counter(name, unit, "sum" if adds_up else "mean", metric="time" if is_time else "")


def _gpu(launch: Launch) -> Gpu | None:
    major, minor = (
        launch.first(f"device__attribute_compute_capability_{part}") for part in ("major", "minor")
    )
    digits = f"{major:.0f}{minor or 0:.0f}" if major else re.sub(r"\D", "", launch.capability)
    # A spreadsheet turns 9.0 into 9.
    digits += "0" if digits and not major and launch.capability.isdigit() else ""
    units = launch.first("device__attribute_multiprocessor_count", "launch__sm_count", "# SMs")
    memory = launch.first("device__attribute_total_memory")
    if not (digits or units or launch.model):
        return None
    return Gpu(
        vendor="nvidia",
        model=launch.model,
        architecture=f"sm_{digits}" if digits else "",
        compute_units=int(units) if units else None,
        memory_bytes=int(memory) if memory else None,
    )
