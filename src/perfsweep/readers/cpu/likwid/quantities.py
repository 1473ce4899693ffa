"""What LIKWID's event and metric names say about their units, and whether threads add up."""

import functools
import re
from typing import NamedTuple

from perfsweep.readers.records import Record
from perfsweep.readers.units import parse_unit

#: The marker's own clock comes first: the metric table rounds it to four decimals.
RUNTIMES = ("RDTSC Runtime [s]", "Runtime (RDTSC) [s]")
CALLS = ("call count", "Region calls")

#: Before version 5, flop rates had no brackets.
_UNIT = re.compile(r"\[([^]]+)\]| (M[A-Za-z]+/s)$")
_COUNTS = re.compile(r"(?:misses|hits|requests|accesses|stalls|slots| ops)$")
_TOTALS = ("s", "bytes", "J", "flop")


class Quantity(NamedTuple):
    scale: float
    unit: str
    #: False for rates and ratios.
    is_total: bool


@functools.lru_cache(maxsize=2**12)
def quantity(name: str, *, is_event: bool) -> Quantity:
    if found := _UNIT.search(name):
        printed = found[1] or found[2]
        if re.fullmatch(r"M(?:UOPS|egaEvents)/s", printed):
            return Quantity(1e6, "count/s", False)
        scale, unit = parse_unit(printed)
        return Quantity(scale, printed if printed == "C" else unit, unit in _TOTALS)
    if is_event:
        return Quantity(1.0, "J" if re.match(r"(?:PWR|RAPL)_", name) else "count", True)
    if name.startswith("Vectorization ratio"):
        return Quantity(0.01, "fraction", False)
    if name in CALLS or (_COUNTS.search(name) and " per " not in name):
        return Quantity(1.0, "count", True)
    return Quantity(1.0, "flop/bytes" if name == "Operational intensity" else "", False)


def make_record(region: str, group: str, name: str, value: float, *, is_event: bool) -> Record:
    scale, unit, is_total = quantity(name, is_event=is_event)
    record = Record("region" if region else "program", region, name, value * scale, unit, label=region)
    record.detail = f"group {group}"
    record.aggregate = "sum" if is_total else "mean"
    return record
