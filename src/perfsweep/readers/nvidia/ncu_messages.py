"""The errors and warnings that Nsight Compute prints among its output."""

import re
from pathlib import Path

from perfsweep.errors import FormatError
from perfsweep.readers.records import Reading
from perfsweep.readers.text import numbered_lines

_PROBLEM = re.compile(r"==(?:ERROR== (.+)|WARNING== (No kernels were profiled.*|Unable to access.*))")
_REMEDIES = {
    "ERR_NVGPUCTRPERM": "The site must allow access to the GPU's counters: ask its administrators.",
    "No kernels were profiled": "Check the kernel filter, and that the program runs on the GPU.",
    "": "Profile again, and check that the program runs without ncu.",
}
_MOST_WARNINGS = 5


def with_messages(path: Path, reading: Reading) -> Reading:
    """The reading with ncu's complaints as warnings. Without any launch they are an error."""
    problems: dict[str, int] = {}
    for number, line in numbered_lines(path):
        if "==" in line and (found := _PROBLEM.search(line)) and len(problems) < _MOST_WARNINGS:
            problems.setdefault((found[1] or found[2]).strip(' .:,;"')[:200], number)
    if reading.records:
        reading.warnings += [f"ncu reported on line {number}: {text}." for text, number in problems.items()]
        return reading
    if not problems:
        remedy = "If ncu wrote a report, read that, or the output of `ncu --import REPORT --csv --page raw`."
        raise FormatError("ncu printed no metrics", file=path, remedy=remedy)
    cause = "; ".join(problems)
    remedy = next(remedy for clue, remedy in _REMEDIES.items() if clue in cause)
    raise FormatError(f"ncu measured nothing: {cause}", file=path, line=min(problems.values()), remedy=remedy)
