"""A program's output, with whatever its runtimes printed into it."""

import re
from pathlib import Path

from perfsweep.readers.labels import fill_labels
from perfsweep.readers.logs import displays
from perfsweep.readers.logs.cray import CrayLog
from perfsweep.readers.logs.gomp import GompLog
from perfsweep.readers.logs.llvm import LlvmLog
from perfsweep.readers.logs.movements import Movements
from perfsweep.readers.logs.nvhpc import NotifyLog, TimingLog
from perfsweep.readers.records import Reader, Reading, Record
from perfsweep.readers.text import numbered_lines

#: In order of preference, for a log in which two of them tell of the same launches.
_PARSERS: list[type[Movements]] = [CrayLog, NotifyLog, LlvmLog, GompLog, TimingLog]
#: These logs come from runs that were slowed by the logging, and hold no times.
DEBUG_TOOLS = frozenset(parser.tool for parser in _PARSERS if parser is not TimingLog)

_CLUES = re.compile("|".join(f"(?P<{parser.tool}>{parser.clue})" for parser in _PARSERS))
_ANY_CLUE = re.compile(f"{_CLUES.pattern}|{displays.CLUE}")


def read_runtime_log(path: Path) -> Reading:
    """Launches and copies as records, displayed settings as provenance. Empty if the log has neither."""
    shown = displays.Displays()
    parsers: dict[str, Movements] = {}
    for _, line in numbered_lines(path):
        if (clue := _CLUES.search(line)) and clue.lastgroup not in parsers:
            parsers |= {parser.tool: parser() for parser in _PARSERS if parser.tool == clue.lastgroup}
        shown.feed(line)
        for parser in parsers.values():
            parser.feed(line)
    chosen = next((parsers[parser.tool] for parser in _PARSERS if parser.tool in parsers), None)
    reading = Reading(chosen.tool if chosen else "runtime", source=str(path), provenance=shown.settings)
    if chosen:
        chosen.finish()
        reading.records = chosen.records()
    fill_labels(reading)
    return reading


def _read(path: Path) -> Reading:
    """With the settings as rows too, so that `perfsweep read` shows them."""
    reading = read_runtime_log(path)
    reading.records += [
        Record("program", "", name, None, detail=text) for name, text in reading.provenance.items()
    ]
    if not reading.records:
        reading.warnings.append("The log tells of no launch and no copy.")
    return reading


RUNTIME_LOG = Reader("runtime log", lambda path, head: bool(_ANY_CLUE.search(head)), _read)
