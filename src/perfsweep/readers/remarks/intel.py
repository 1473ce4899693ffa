"""ifx and ifort under -qopt-report."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from perfsweep.readers.remarks.remark import Dialect, Remark, classifier

_ROUTINE = re.compile(r"(?:Global|Begin) optimization report for ?: *(\S+)")
_BEGIN = re.compile(r"\s*(?:LOOP|OMP[A-Z ]*) BEGIN(?: at (.+?) ?\((\d{1,9}), ?\d+\))?")
_END = re.compile(r"\s*(?:LOOP|OMP[A-Z ]*) END")
_LEFTOVER = re.compile(r"\s*<(?:Peel|(?:Alternate )?Remainder)", re.IGNORECASE)
_REMARK = re.compile(r"\s*remark (#\d+): *(\S.*)")

_classify = classifier(
    ("other", r"already vectorized|not an auto-vectorization candidate|(?:peel|remainder) loop"),
    ("not_vectorised", r"was not vectorized"),
    ("vectorised", r"loop was vectorized"),
    ("offloaded", r"target.* construct transformed"),
    ("parallelised", r"was (?:auto-)?parallelized|parallel.* construct transformed"),
)


@dataclass
class _Block:
    file: str
    line: int
    #: The few iterations before or after a vector loop, whose fate says nothing about the loop.
    leftover: bool = False


def _parse(lines: Iterable[str]) -> Iterator[Remark]:
    routine, blocks = "", list[_Block]()
    for line in lines:
        if named := _ROUTINE.match(line):
            routine, blocks = named[1], []
        elif begun := _BEGIN.match(line):
            blocks.append(_Block(begun[1] or "", int(begun[2] or 0)))
        elif not blocks:
            continue
        elif _END.match(line):
            blocks.pop()
        elif _LEFTOVER.match(line):
            blocks[-1].leftover = True
        elif (found := _REMARK.match(line)) and (block := blocks[-1]).line and not block.leftover:
            yield Remark(block.file, block.line, routine, found[1], found[2].strip(), _classify(found[2]))


INTEL = Dialect("ifx", re.compile(r"(?:LOOP|OMP[A-Z ]{1,40}) BEGIN at "), _parse)
