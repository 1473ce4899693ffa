"""Numbers with their units, as people read them."""

import math

from perfsweep.analysis.statistics import Estimate

MISSING = "–"
LARGE = [(1e15, "P"), (1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k"), (1.0, "")]
SMALL = [(1.0, ""), (1e-3, "m"), (1e-6, "µ"), (1e-9, "n")]
#: Units that take a prefix, with their symbols.
SYMBOLS = {"bytes": "B", "bytes/s": "B/s", "flop": "flop", "flop/s": "flop/s", "J": "J", "W": "W", "Hz": "Hz"}


def number(value: float, digits: int = 3) -> str:
    if not math.isfinite(value) or not (value == 0 or 1e-4 <= abs(value) < 1e9):
        return f"{value:.{digits}g}"
    rounded = float(f"{value:.{digits}g}")
    whole_digits = math.floor(math.log10(abs(rounded))) + 1 if rounded else digits
    return f"{value:,.{max(0, digits - whole_digits)}f}"


def percent(share: float | None) -> str:
    if share is None:
        return MISSING
    if 0 < share < 0.0005:
        return "<0.1%"
    return f"{share:.1%}" if 0 < abs(share) < 0.0995 or 0.995 <= share < 0.9995 else f"{share:.0%}"


def scale(value: float, unit: str) -> tuple[float, str]:
    """The divisor and the symbol that suit a value: (1e-3, "ms") for 0.02 s."""
    if unit != "s" and unit not in SYMBOLS:
        return 1.0, unit.replace("/bytes", "/byte")
    prefixes = SMALL if unit == "s" else LARGE
    fitting = (pair for pair in prefixes if abs(value) >= 0.9995 * pair[0])
    factor, prefix = next(fitting, prefixes[-1] if value else (1.0, ""))
    return factor, prefix + SYMBOLS.get(unit, unit)


def quantity(value: float | None, unit: str = "") -> str:
    if value is None:
        return MISSING
    if unit == "fraction":
        return percent(value)
    if unit == "count":
        return f"{value:,.0f}" if float(value).is_integer() and abs(value) < 1e9 else number(value)
    factor, symbol = scale(value, unit)
    return f"{number(value / factor)} {symbol}".rstrip()


def interval(estimate: Estimate | None, unit: str = "") -> str:
    if estimate is None or estimate.low is None or estimate.high is None:
        return ""
    factor, symbol = scale(estimate.value, unit)
    return f"{number(estimate.low / factor)} to {number(estimate.high / factor)} {symbol}".rstrip()


def multiple(value: float | None) -> str:
    return MISSING if value is None else f"{number(value)}×"


def change(ratio: float) -> str:
    return f"{ratio - 1:+,.1%}" if abs(ratio - 1) < 0.9995 else f"{ratio - 1:+,.0%}"
