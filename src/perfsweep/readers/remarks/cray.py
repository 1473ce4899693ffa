"""Cray ftn: numbered messages, on stderr or in a listing, and a listing's loop marks."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from perfsweep.readers.remarks.remark import Dialect, Remark, RemarkClass, classifier

_MESSAGE = re.compile(
    r"\s*(?P<code>(?:ftn|cc|CC)-\d+) \w+: [A-Z_]+ (?:(?P<routine>[^\s,]+), )?"
    r"File = (?P<file>.+?), Line = (?P<line>\d{1,9})\b"
)
_CALL_TREE = re.compile(r'\s+"[^"]+"(?:\([^)]*\))?\s*')
_SOURCE = re.compile(r"Source +: (\S.*)")
#: The marks of enclosing loops come first, then this loop's, which end in an arrow.
_LOOP_MARK = re.compile(r" *(\d{1,9})\. +(?:\+ +)?(?:[A-Za-z0-9]{1,9} +){0,30}([A-Za-z0-9]{1,9})-+<")

_BY_NUMBER: dict[str, RemarkClass] = {
    "3001": "inlined",
    **dict.fromkeys(("3021", "3118", "3163", "3165", "3171"), "not_inlined"),
    **dict.fromkeys(("6204", "6213", "6373"), "vectorised"),
    **dict.fromkeys(("6262", "6288", "6315", "6334"), "not_vectorised"),
    "6294": "other",
    **dict.fromkeys(("6405", "6430"), "offloaded"),
    # The same numbers serve copies that a clause asked for and those that the compiler added.
    **dict.fromkeys(("6418", "6420"), "copy"),
}
_by_text = classifier(
    ("other", r"better candidate"),
    ("inlined", r"was (?:textually )?inlined"),
    ("not_inlined", r"not (?:inlined|flattened)"),
    ("not_vectorised", r"not (?:be )?vectorized"),
    ("vectorised", r"was (?:\w+ )*vectorized"),
    (
        "not_offloaded",
        r"not placed on the accelerator|redundantly executed|serially executed|single accelerator",
    ),
    ("offloaded", r"placed on the accelerator|partitioned across.*(?:thread ?block|warp|wavefront)"),
    ("copy", r"copy .*(?:to|from) accelerator|copy back"),
    ("parallelised", r"was (?:multi-?threaded|partitioned)"),
)
_MARKS: dict[str, tuple[RemarkClass, str]] = {
    "V": ("vectorised", "vectorized"),
    "G": ("offloaded", "accelerated"),
    "g": ("offloaded", "partitioned on the accelerator"),
    "M": ("parallelised", "multithreaded"),
    "m": ("parallelised", "partitioned among threads"),
    "I": ("inlined", "inlined"),
}


def _parse(lines: Iterable[str]) -> Iterator[Remark]:
    """The messages, then the loop marks that no message explains."""
    marks: list[Remark] = []
    explained: set[tuple[str, int, str]] = set()
    for remark in _messages(_noting_marks(lines, marks)):
        explained |= {_place(remark), _place(remark._replace(file=""))}
        yield remark
    yield from (mark for mark in marks if _place(mark) not in explained)


def _place(remark: Remark) -> tuple[str, int, str]:
    return PurePosixPath(remark.file).stem, remark.line, remark.remark_class


def _noting_marks(lines: Iterable[str], marks: list[Remark]) -> Iterator[str]:
    file = ""
    for line in lines:
        if source := _SOURCE.match(line):
            file = source[1].strip()
        elif "-<" in line and (mark := _LOOP_MARK.match(line)):
            for remark_class, meaning in (_MARKS[letter] for letter in mark[2] if letter in _MARKS):
                marks.append(
                    Remark(file, int(mark[1]), "", "loopmark", f"{mark[2]}: {meaning}", remark_class)
                )
        yield line


def _messages(lines: Iterable[str]) -> Iterator[Remark]:
    heading, text = None, list[str]()
    for line in lines:
        following = _MESSAGE.match(line)
        if heading and not following and _continues(text, line):
            text.append(line)
            continue
        if heading:
            yield _remark(heading, text)
        heading, text = following, []
    if heading:
        yield _remark(heading, text)


def _continues(text: list[str], line: str) -> bool:
    """A message's text is indented. A call tree, or the source line of the next message, can follow it."""
    if not line[:1].isspace() or not line.strip():
        return False
    if not text or not text[-1].rstrip().endswith("."):
        return True
    return not _CALL_TREE.fullmatch(line) and _indent(line) == _indent(text[0])


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _remark(heading: re.Match[str], lines: list[str]) -> Remark:
    text = " ".join(" ".join(lines).split())
    remark_class = _BY_NUMBER.get(heading["code"].partition("-")[2]) or _by_text(text)
    return Remark(
        heading["file"], int(heading["line"]), heading["routine"] or "", heading["code"], text, remark_class
    )


CRAY = Dialect("ftn", re.compile(r"-\d{1,5} \w{1,9}: [A-Z_]+ [^\n]{0,200}File = |L o o p m a r k"), _parse)
