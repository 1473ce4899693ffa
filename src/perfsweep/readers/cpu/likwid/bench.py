"""likwid-bench: a kernel's bandwidth or flop rate, which is a ceiling of the machine."""

from pathlib import Path

from perfsweep.errors import FormatError
from perfsweep.hardware import Ceiling, CeilingName
from perfsweep.readers.cpu.likwid.processor import split_field
from perfsweep.readers.numbers import Numbers
from perfsweep.readers.records import Reading, Record
from perfsweep.readers.text import numbered_lines

BENCH_CLUE = "LIKWID MICRO BENCHMARK"

_FIELDS = {
    "Time": (1.0, "s"),
    "Cycles": (1.0, "count"),
    "Iterations": (1.0, "count"),
    "Size (Byte)": (1.0, "bytes"),
    "Size per thread": (1.0, "bytes"),
    "Number of Flops": (1.0, "flop"),
    "MFlops/s": (1e6, "flop/s"),
    "Data volume (Byte)": (1.0, "bytes"),
    "MByte/s": (1e6, "bytes/s"),
}
#: The output does not give the caches' sizes, so only working sets that fit any server count.
_L1_BYTES = 32_768
_L2_BYTES = (96_000, 262_144)
_MEMORY_BYTES = 500e6


def add_benchmarks(path: Path, reading: Reading) -> None:
    """Under likwid-perfctr the kernel is the program being studied, and so no ceiling for it."""
    studied = bool(reading.records)
    results = _results(path)
    if not results or (studied and (len(results) > 1 or "MByte/s" not in results[0][1])):
        return
    for test, values, line in results:
        if not {"MByte/s", "Size (Byte)", "Size per thread"} <= values.keys():
            raise FormatError(
                "the benchmark's result is cut short", file=path, line=line, remedy="Run it again."
            )
        threads = max(1, round(values["Size (Byte)"] / (values["Size per thread"] or 1.0)))
        for name, value in values.items():
            unit = _FIELDS[name][1]
            metric = "time" if name == "Time" and len(results) == 1 and not studied else ""
            record = Record("program", "", name, value, unit, metric, detail=f"{test} on {threads} threads")
            record.aggregate = "mean" if "/" in unit else "sum"
            reading.records.append(record)
        if not studied:
            reading.tool = "likwid-bench"
            _add_ceiling(reading, test, values, threads)


def _results(path: Path) -> list[tuple[str, dict[str, float], int]]:
    """Each benchmark's kernel, values and last line."""
    results: list[tuple[str, dict[str, float], int]] = []
    numbers, announced = Numbers(path, assume="."), False
    for number, line in numbered_lines(path):
        announced = announced or line.startswith(BENCH_CLUE)
        if not announced or not (found := split_field(line)):
            continue
        name, text = found
        if name == "Test":
            results.append((text, {}, number))
        elif results and name in _FIELDS:
            test, values, _ = results[-1]
            value = numbers.optional(text.removesuffix(" sec"), number)
            results[-1] = test, values if value is None else values | {name: value * _FIELDS[name][0]}, number
            announced = name != "MByte/s"
    return results


def _add_ceiling(reading: Reading, test: str, values: dict[str, float], threads: int) -> None:
    name: CeilingName
    if test.startswith("peakflops"):
        name = "fp32" if "_sp" in test else "fp64"
    elif values["Size per thread"] <= _L1_BYTES:
        name = "l1"
    elif _L2_BYTES[0] <= values["Size per thread"] <= _L2_BYTES[1]:
        name = "l2"
    elif values["Size (Byte)"] >= _MEMORY_BYTES:
        name = "memory"
    else:
        size = values["Size (Byte)"] / 1e6
        reading.warnings.append(
            f"{test} on {size:.3g} MB gives no ceiling: which cache holds that depends on the chip."
        )
        return
    if rate := values.get("MFlops/s" if name in ("fp32", "fp64") else "MByte/s"):
        reading.ceilings.append(Ceiling("cpu", name, rate, "likwid-bench", threads))
