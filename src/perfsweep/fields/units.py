"""Converts between the units in which two files give one variable."""

import functools
import re
from dataclasses import dataclass
from typing import Any

#: The CF conventions' other names for a calendar. A file that names none has the standard one.
_CALENDARS = {"": "standard", "gregorian": "standard", "365_day": "noleap", "366_day": "all_leap"}
#: The standard calendar is the Julian one up to this year.
_REFORM = 1582
#: From the CF conventions' spelling to Pint's.
_SPELLINGS = [
    (r"(?i)\bdeg(rees?)?[_ ]?(c|celsius)\b|\bcelsius\b", "degC"),
    (r"(?i)\bdeg(rees?)?[_ ]?k\b|\bkelvin\b", "K"),
    (r"(?i)\bdegrees?_?(n|north|e|east)\b", "degree"),
    (r"(?<=[A-Za-z])(?<![\d.][eE])(-?\d+)\b", r"**\1"),
    (r"(?<=\w)\.(?=[A-Za-z])", " "),
]


@dataclass(frozen=True)
class Meaning:
    """What a file says of a variable's numbers. Each is empty if it does not say."""

    units: str = ""
    calendar: str = ""
    #: Of a vertical axis: up or down.
    positive: str = ""

    def __str__(self) -> str:
        calendar = f" of the {self.calendar} calendar" if self.calendar else ""
        positive = f", positive {self.positive}" if self.positive else ""
        return f"'{self.units}'{calendar}{positive}"


def conversion(ours: Meaning, theirs: Meaning) -> tuple[float, float] | None:
    """The factor and the offset that turn our numbers into theirs. None if nothing does."""
    if ours == theirs:
        return 1.0, 0.0
    if ours.units and theirs.units and _calendar(ours) != _calendar(theirs):
        return None
    if ours.units == theirs.units or not (ours.units and theirs.units):
        found: tuple[float, float] | None = 1.0, 0.0
    elif " since " in ours.units.lower():
        found = _between_times(ours.units, theirs.units, _calendar(theirs))
    else:
        found = _between_units(ours.units, theirs.units)
    if found and {ours.positive.lower(), theirs.positive.lower()} == {"up", "down"}:
        return -found[0], -found[1]
    return found


def _calendar(meaning: Meaning) -> str:
    name = meaning.calendar.lower()
    year = re.search(r"since\s+(\d+)", meaning.units)
    if name == "proleptic_gregorian" and year and int(year[1]) > _REFORM:
        return "standard"
    return _CALENDARS.get(name, name)


def _between_times(ours: str, theirs: str, calendar: str) -> tuple[float, float] | None:
    import cftime

    try:
        (own_epoch, own_next), (epoch, following) = (
            cftime.num2date([0, 1], units, calendar) for units in (ours, theirs)
        )
    except (ValueError, TypeError, OverflowError):
        return None
    return (own_next - own_epoch) / (following - epoch), (own_epoch - epoch) / (following - epoch)


def _between_units(ours: str, theirs: str) -> tuple[float, float] | None:
    try:
        zero, one = (_registry().convert(value, _spelled(ours), _spelled(theirs)) for value in (0.0, 1.0))
    # Pint's parser raises errors of many kinds for text that is no unit.
    except Exception:
        return (1.0, 0.0) if ours.lower() == theirs.lower() else None
    return float(f"{one - zero:.13g}"), float(zero)


def _spelled(units: str) -> str:
    for pattern, replacement in _SPELLINGS:
        units = re.sub(pattern, replacement, units)
    return units


@functools.cache
def _registry() -> Any:
    """It takes half a second, and is needed only where two files differ in their units."""
    import pint

    return pint.UnitRegistry()
