"""Fixed source form to free form, which is all that the grammar knows."""

import re
from pathlib import PurePosixPath

from perfsweep.fortran.preprocess import Line

FIXED_SUFFIXES = {".f", ".for", ".ftn", ".f77"}

#: WRF and MPAS keep free form in .F files. Code in the label's columns, or an early `&`, gives it away.
_FREE = re.compile(r"[abe-z]| {1,4}[a-z]|[ \d][^!]{5,70}&\s*$", re.IGNORECASE)
_COMMENT = re.compile(r"[cd*]|(?! {5}!)\s*(!|$)", re.IGNORECASE)
_CONTINUATION = re.compile(r" {5}[^\s0]|\t[1-9]")
_CARD_NUMBER = re.compile(r"(?<=^.{72})[\w ]{7}\d\s*$")
_BEFORE_COMMENT = re.compile(r"""(?:[^'"!]|'[^']*'?|"[^"]*"?)*""")


def free_form(file: str, lines: list[Line]) -> list[Line]:
    if PurePosixPath(file).suffix.lower() not in FIXED_SUFFIXES or any(_FREE.match(t) for _, t in lines):
        return lines
    free: list[Line] = []
    statement = None
    for number, card in lines:
        text = _CARD_NUMBER.sub("", card)
        if _COMMENT.match(text):
            free.append(Line(number, re.sub(r"^[cCdD*]", "!", text)))
        elif (mark := _CONTINUATION.match(text)) and statement is not None:
            first, start = free[statement]
            free[statement] = Line(first, _BEFORE_COMMENT.findall(start)[0] + text[mark.end() :])
        else:
            statement = len(free)
            free.append(Line(number, re.sub(r"(?<=^[ \d]{5})0", " ", text)))
    return free
