"""Durations as people and Slurm write them."""

import math
import re

_UNITS = {
    **dict.fromkeys(("ms", "msec"), 0.001),
    **dict.fromkeys(("", "s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
}
_PART = r"((?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d{1,2})?)\s*([a-z]*)\s*"
YEAR = 365 * 86400
_LONGEST = 366 * 86400
FORMS = "Write it as 30s, 10m, 2h, 1h30m or 1:30:00."


def parse_simulated(text: str) -> float | None:
    """A model's time may also be in months or years, and has no upper limit."""
    if found := re.fullmatch(r"(\d+(?:\.\d*)?)\s*(?:(y|yrs?|years?|a)|mo|mon|months?)", text.strip().lower()):
        return float(found[1]) * (YEAR if found[2] else YEAR / 12) or None
    return parse_duration(text, math.inf)


def parse_duration(text: str, longest: float = _LONGEST) -> float | None:
    """Seconds, or None if the text is no duration between zero and `longest`."""
    text = text.strip().lower()[:60]
    if clock := re.fullmatch(r"(?:(\d+)-)?(\d+(?::\d+){1,2})|(\d+)-(\d+)", text):
        days = int(clock[1] or clock[3] or 0)
        fields = [int(field) for field in (clock[2] or clock[4]).split(":")]
        # As in Slurm: minutes:seconds, but days-hours:minutes.
        scales = (60, 1) if len(fields) == 2 and clock[1] is None else (3600, 60, 1)
        seconds = days * 86400.0 + sum(field * scale for field, scale in zip(fields, scales, strict=False))
    else:
        parts = re.findall(_PART, text)
        units = [unit for _, unit in parts]
        if re.sub(_PART, "", text) or set(units) - set(_UNITS) or (len(parts) > 1 and "" in units):
            return None
        seconds = sum(float(number) * _UNITS[unit] for number, unit in parts)
    return seconds if 0 < seconds <= longest else None
