"""Finds the error with which a model says that it gave up, in what it printed or in a log of its own."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from perfsweep.execute.logs import tail
from perfsweep.execute.staging import STAGED_TIME
from perfsweep.store.records import STDERR, STDOUT

#: A model that gives up may still save its state and print its timers.
_LAST_BYTES, _LAST_LINES = 16_000, 150
#: A model may write a log for each rank.
_MOST_FILES = 512
#: A rank's number, a routine's name and ornaments, as in `(PID.TID 0000.0001) *** ERROR ***`.
_LEAD = r"^(?:\([^)]*\)|\[[^\]]*\]|\w+ ?:|[\W\d_])*?"
_ERROR = re.compile(
    _LEAD + r"(?:E R R O R|ABNORMAL END|FATAL\b|ERROR\b(?= *(?:$|[-:*!#=]|(?i:in|from|at)\b))"
    r"|(?i:(?:fatal )?error *(?::|(?:opening|reading|writing|while)\b)))"
)
_GIVING_UP = re.compile(
    r"(?i)\b((cannot|can't|could not|unable to|failed to) (open|find|read)|blowing.up|blew up)\b"
)
#: A measured error, a count of none, or trouble that the program goes on after.
_HARMLESS = re.compile(
    r"(?i)error\W*(in [\w ]+[:=] *)?([-+]?\d*\.\d|\d+ *$|none|nan\b)|\b(warning|note|info)\b"
    r"|\b(using|assuming|use) .*default|continu|ignor|skipp|\b(no|non)\W?fatal|fatal\w* *(errors?)? *[:=]"
    r" *(0|f|t)\w* *$|^(srun|slurmstepd|.*ld\.so):"
)
_WORD = re.compile(r"[A-Za-z]{2,}")


@dataclass(frozen=True)
class Complaint:
    #: Relative to the execution's folder.
    file: str
    #: The error's line, with the next ones if it says nothing itself.
    words: str
    #: The text from that line on.
    rest: str

    @property
    def quote(self) -> str:
        place = "It printed" if self.file in (STDOUT, STDERR) else f"{Path(self.file).name} says"
        return f"{place}: {self.words.rstrip('.')}."


def find_complaints(folder: Path) -> list[Complaint]:
    """The first near the end of each text that an execution wrote."""
    found = (_complaint_in(folder, name) for name in (STDOUT, STDERR, *_written(folder)))
    return [complaint for complaint in found if complaint]


def _written(folder: Path) -> list[str]:
    """A failed run keeps its inputs."""
    paths = (path for pattern in ("run/*", "run/*/*") for path in sorted(folder.glob(pattern)))
    files = (path for path in paths if path.is_file() and path.resolve().is_relative_to(folder.resolve()))
    names = [os.path.relpath(path, folder) for path in files if path.stat().st_mtime != STAGED_TIME]
    return [name for name in names if name.isprintable()][:_MOST_FILES]


def _complaint_in(folder: Path, name: str) -> Complaint | None:
    text = tail(folder / name, _LAST_BYTES)
    if "\0" in text:
        return None
    lines = [" ".join(line.split())[:300] for line in text.splitlines() if line.strip()][-_LAST_LINES:]
    for number, line in enumerate(lines):
        # A library that cannot open a device says so on standard error, and goes on.
        match = _ERROR.match(line) or (name != STDERR and _GIVING_UP.search(line))
        if match and not _HARMLESS.search(line):
            words = line
            if len(_WORD.findall(line[match.end() :])) < 2 and match.re is _ERROR:
                words = " ".join([line, *[*filter(_WORD.search, lines[number + 1 :])][:2]])
            return Complaint(name, words[:400], "\n".join(lines[number:]))
    return None
