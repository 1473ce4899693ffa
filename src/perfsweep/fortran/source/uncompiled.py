"""The statements of a file whose compiled text was not kept. They give hints, and never a proof."""

import contextlib
import re
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from perfsweep.fortran.source.files import FIXED_SUFFIXES, Files
from perfsweep.fortran.source.lines import Line, marked_lines
from perfsweep.fortran.source.statements import Statement, fixed_form, free_form

#: WRF and MPAS keep free form in .F files. Code in the label's columns, or an early `&`, gives it away.
_FREE = re.compile(r"[abe-z]| {1,4}[a-z]|[ \d][^!]{5,70}&\s*$", re.IGNORECASE)
_CARD_END = re.compile(r"(?<=^.{72})(?:[\w ]{7}\d|&)\s*$")
_CONDITION = re.compile(r"\s*#\s*(if|el)(?!\s*0\s*$)")
#: Lines that would read another file, or stop the preprocessor.
_UNWANTED = re.compile(r"\s*#(?!\s*(if|el|endif|define|undef))")
_PREPROCESS = ["gfortran", "-E", "-x", "f95-cpp-input", "-ffree-form", "-nostdinc", "-w", "-"]
_SECONDS = 20


def given_macros(command: str) -> dict[str, str]:
    found = re.findall(r"(?<![\w-])-D\s*(\w+)(?:=([\w.]+))?", command)
    return {name: value or "1" for name, value in found}


def read_statements(files: Files, file: str, macros: Mapping[str, str], *, every: bool) -> list[Statement]:
    """Under these macros, or with `every` branch of each `#if`. Without gfortran it is always the latter."""
    lines = [*_own_and_directives(files.with_includes(file), file)]
    if any(line.text.lstrip().startswith("#") for line in lines) or macros:
        lines = _preprocessed([*_all_branches(lines, file)] if every else lines, macros)
    own = (line.text for line in lines if line.file == file)
    if PurePosixPath(file).suffix.lower() not in FIXED_SUFFIXES or any(map(_FREE.match, own)):
        return [*free_form(lines)]
    return [*fixed_form((line._replace(text=_CARD_END.sub("", line.text)) for line in lines), None)]


def _own_and_directives(lines: list[Line], file: str) -> Iterator[Line]:
    """Of the headers, which may be many times as long as the file, only the macros matter."""
    is_continued = False
    for line in lines:
        is_directive = is_continued or line.text.lstrip().startswith("#")
        if is_directive or line.file == file:
            yield line
        is_continued = is_directive and line.text.endswith("\\")


def _all_branches(lines: list[Line], file: str) -> Iterator[Line]:
    for line in lines:
        if line.file == file and (condition := _CONDITION.match(line.text)):
            if condition[1] == "el":
                yield line._replace(text="#endif")
            yield line._replace(text="#if 1")
        else:
            yield line


def _preprocessed(lines: list[Line], macros: Mapping[str, str]) -> list[Line]:
    """A malformed directive is an error to the preprocessor, which still prints the rest."""
    command = [*_PREPROCESS, *(f"-D{name}={value}" for name, value in macros.items())]
    text = "\n".join(_with_markers(lines)) + "\n"
    with contextlib.suppress(OSError, subprocess.TimeoutExpired):
        done = subprocess.run(
            command, input=text, capture_output=True, encoding="utf-8", errors="replace", timeout=_SECONDS
        )
        if done.stdout:
            return [*marked_lines(done.stdout, "")]
    return [line for line in lines if not line.text.lstrip().startswith("#")]


def _with_markers(lines: list[Line]) -> Iterator[str]:
    """A marker inside a branch that is dropped is lost, so each directive is followed by one."""
    last = Line("", 0, "")
    for line in lines:
        is_next = (line.file, line.number) == (last.file, last.number + 1)
        if not last.text.endswith("\\") and (not is_next or last.text.lstrip().startswith("#")):
            yield f'# {line.number} "{line.file}"'
        yield "" if _UNWANTED.match(line.text) else re.sub(r"^\s+#(?=\s*[a-z]{2})", "#", line.text)
        last = line
