"""Collects the remarks in a build log, whichever compilers wrote into it."""

import re
from pathlib import Path

from perfsweep import limits
from perfsweep.readers.records import Reading, Record
from perfsweep.readers.remarks.cray import CRAY
from perfsweep.readers.remarks.flang import FLANG
from perfsweep.readers.remarks.gfortran import GFORTRAN
from perfsweep.readers.remarks.intel import INTEL
from perfsweep.readers.remarks.nvidia import NVIDIA
from perfsweep.readers.remarks.remark import Dialect, Remark
from perfsweep.readers.text import HEAD_CHARACTERS, numbered_lines, open_text, without_colour

DIALECTS = (CRAY, NVIDIA, GFORTRAN, FLANG, INTEL)

_BUILD = re.compile(r"^g?make(?:\[\d+\])?: |Building Fortran object|\.[fF](?:90)?\b", re.MULTILINE)
#: Compilers quote whole statements of their intermediate code, which nobody reads to the end.
_LINE_CHARACTERS = 4_000


def holds_remarks(path: Path, head: str) -> bool:
    if any(dialect.clue.search(head) for dialect in DIALECTS):
        return True
    # The first remark of a large build can come after megabytes of commands.
    return len(head) > HEAD_CHARACTERS // 2 and bool(_BUILD.search(head)) and bool(_dialects_in(path))


def read_remarks(path: Path) -> Reading:
    """Each distinct remark once, in the log's order. No records if the log holds none."""
    found = {
        dialect.tool: dict.fromkeys(
            dialect.parse(line[:_LINE_CHARACTERS] for _, line in numbered_lines(path))
        )
        for dialect in _dialects_in(path)
    }
    tool = max(found, key=lambda name: len(found[name]), default="compiler")
    records = [_record(remark) for remarks in found.values() for remark in remarks]
    return Reading(tool, records, source=str(path))


def _dialects_in(path: Path) -> list[Dialect]:
    present: set[Dialect] = set()
    with open_text(path) as file:
        before = ""
        while text := without_colour(file.read(2**20) + file.readline(limits.LINE_BYTES)):
            # A clue can span two lines.
            present.update(
                each for each in DIALECTS if each not in present and each.clue.search(before + text)
            )
            before = text[-_LINE_CHARACTERS:]
    return [dialect for dialect in DIALECTS if dialect in present]


def _record(remark: Remark) -> Record:
    return Record(
        "remark",
        remark.routine,
        remark.code,
        None,
        metric=remark.remark_class,
        location=f"{remark.file}:{remark.line}",
        detail=remark.text,
    )
