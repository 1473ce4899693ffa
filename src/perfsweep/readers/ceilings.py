"""The output of our own ceiling programs, ceilings/cpu.F90 and ceilings/gpu.F90."""

import re
from pathlib import Path
from typing import cast, get_args

from perfsweep.errors import FormatError, suggest
from perfsweep.hardware import Ceiling, CeilingName, Device
from perfsweep.readers.numbers import Numbers
from perfsweep.readers.records import Reader, Reading
from perfsweep.readers.text import numbered_lines

FIRST_LINE = "perfsweep ceilings"
LAST_LINE = "end of ceilings"

_START = re.compile(rf"^\s*{FIRST_LINE}\s*$", re.MULTILINE)
_ROOF = re.compile(
    r"(?P<device>cpu|gpu) +(?P<name>\w+) +(?P<value>\S+) +(?:\w+/)?s\b(?: +cores=(?P<cores>\d+))?"
)
_AGAIN = "Run the ceiling program again, and look at its error output."


def read_ceilings(path: Path) -> Reading:
    """Lines that a launcher or a runtime printed in between are passed over."""
    reading = Reading("perfsweep", source=str(path))
    numbers, started, number = Numbers(path, assume="."), False, None
    for number, line in numbered_lines(path):
        text = line.strip()
        if not started:
            started = text == FIRST_LINE
        elif roof := _ROOF.match(text):
            reading.ceilings.append(_ceiling(roof, numbers.parse(roof["value"], number), path, number))
        elif text == LAST_LINE and reading.ceilings:
            return reading
    cause = "the ceilings are cut short" if started else "the file holds no ceilings"
    raise FormatError(cause, file=path, line=number if started else None, remedy=_AGAIN)


def _ceiling(roof: re.Match[str], value: float, path: Path, line: int) -> Ceiling:
    name, known = roof["name"], get_args(CeilingName)
    if name not in known:
        raise FormatError(f"unknown ceiling '{name}'", file=path, line=line, remedy=suggest(name, known))
    if value <= 0:
        raise FormatError(f"the {name} ceiling is not positive", file=path, line=line, remedy=_AGAIN)
    cores = int(roof["cores"]) if roof["cores"] else None
    return Ceiling(cast(Device, roof["device"]), cast(CeilingName, name), value, "measured", cores)


READERS = [Reader("perfsweep ceilings", lambda path, head: bool(_START.search(head)), read_ceilings)]
