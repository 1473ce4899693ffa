"""Tools' units to base units: s, bytes, flop, count, fraction, J, W, Hz, and quotients of these."""

import functools
from typing import NamedTuple


class Unit(NamedTuple):
    #: A value in the tool's unit, times this, is in the base unit.
    scale: float
    base: str


_SMALL = {"": 1.0, "m": 1e-3, "u": 1e-6, "µ": 1e-6, "μ": 1e-6, "n": 1e-9, "p": 1e-12}
_LARGE = {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12, "p": 1e15}
_BINARY = {"ki": 2.0**10, "mi": 2.0**20, "gi": 2.0**30, "ti": 2.0**40}


def _family(base: str, spellings: str, prefixes: dict[str, float]) -> dict[str, Unit]:
    return {p + name: Unit(scale, base) for name in spellings.split() for p, scale in prefixes.items()}


#: By lower-case spelling: no profiler means millibytes or megaseconds.
_UNITS = {
    **_family("s", "s sec secs second seconds", _SMALL),
    **_family("bytes", "b byte bytes", _LARGE | _BINARY),
    **_family("flop", "flop flops", _LARGE),
    **_family("Hz", "hz", _LARGE),
    **_family("J", "j joule joules", {"": 1.0, "m": 1e-3, "u": 1e-6, "k": 1e3}),
    **_family("W", "w watt watts", {"": 1.0, "m": 1e-3, "k": 1e3}),
    **_family("fraction", "% pct percent", {"": 0.01}),
    "fraction": Unit(1.0, "fraction"),
    **_family("s", "min minute minutes", {"": 60.0}),
    **_family("s", "h hour hours", {"": 3600.0}),
}


@functools.cache
def parse_unit(text: str) -> Unit:
    """`Mbyte`, `us`, `GB/s`, `%`. Anything else (cycle, warp) is a count, named only in a quotient."""
    top, *bottom = (part.strip() for part in text.strip().strip("[]()").split("/"))
    if not bottom:
        return _UNITS.get(top.lower(), Unit(1.0, "count"))
    scale, base = _UNITS.get(top.lower(), Unit(1.0, top or "count"))
    for part in bottom:
        divisor = _UNITS.get(part.lower(), Unit(1.0, part))
        scale, base = scale / divisor.scale, f"{base}/{divisor.base}"
    return Unit(scale, "Hz" if base in ("cycle/s", "cycles/s") else base)


def to_base(value: float, unit: str) -> tuple[float, str]:
    scale, base = parse_unit(unit)
    # Dividing by 1e9 keeps 3 ns at 3e-09, where multiplying by 1e-9 would not.
    return (value / round(1 / scale) if scale in _SMALL.values() or scale == 0.01 else value * scale), base
