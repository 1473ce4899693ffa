"""The file that LIKWID's marker API leaves for likwid-perfctr. It names regions, but not events."""

import re
from pathlib import Path

from perfsweep.errors import FormatError
from perfsweep.readers.numbers import Numbers
from perfsweep.readers.records import Reader, Reading, Record
from perfsweep.readers.text import numbered_lines

_START = re.compile(r"\d+ \d+ \d+ *\n0:.+-\d+\n")
_REGION = re.compile(r"(\d+):(.+)-\d+")
#: Region, group, CPU, calls, seconds, and how many counts follow.
_ROW = re.compile(r"(\d+) (\d+) (\d{1,9}) (\d+) (\S+) (\d{1,4}) (.*)")


def _read(path: Path) -> Reading:
    reading = Reading(
        "likwid", warnings=["A raw marker file does not name its events, so only times are used."]
    )
    numbers = Numbers(path, assume=".")
    regions: dict[str, str] = {}
    for number, line in numbered_lines(path):
        if number == 1 or not line.strip():
            continue
        if region := _REGION.fullmatch(line):
            regions[region[1]] = region[2]
            continue
        row = _ROW.fullmatch(line)
        if not row or row[1] not in regions or len(row[7].split()) != int(row[6]):
            raise FormatError(
                "the region's row is cut short", file=path, line=number, remedy="Copy the file again."
            )
        cells = [("time", row[5], "s", "time"), ("calls", row[4], "count", "calls")]
        cells += [(f"event {index}", cell, "count", "") for index, cell in enumerate(row[7].split(), 1)]
        for counter, cell, unit, metric in cells:
            if (value := numbers.optional(cell, number)) is not None:
                record = Record("region", regions[row[1]], counter, value, unit, metric, thread=int(row[3]))
                record.detail = f"group {row[2]}"
                reading.records.append(record)
    return reading


LIKWID_MARKERS = Reader("LIKWID marker file", lambda path, head: bool(_START.match(head)), _read)
