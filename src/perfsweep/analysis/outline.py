"""Where the routines and the parallel constructs of a source file are. A scan of lines, not a parser."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

_END = re.compile(r"\s*(?:\d+\s+)?end\s*(?:(subroutine|function|program|procedure|module|submodule)\b.*)?$")
_START = re.compile(
    r"\s*(?:(?:program|module\s+procedure)\s+(\w+)\s*$"
    r"|(?:[\w*]+(?:\s*\([^!]*\))?\s+){0,5}?(?:subroutine\s+(\w+)\s*(?:[(&]|bind\b|$)|function\s+(\w+)\s*[(&]))"
)
_MODULE = re.compile(r"\s*(?:module\s+|submodule\s*\([\w\s:]+\)\s*)(\w+)\s*$")
_INTERFACE = re.compile(r"\s*(end\s*|abstract\s+)?interface\b(?!\s*[=(%])")
_KEYWORD = re.compile(r"end|subroutine|function|program|module|interface")
_DIRECTIVE = re.compile(r"(?:\s*!|[c*])\$(acc|omp)\s+([a-z ]+)")
_DATA_DIRECTIVE = re.compile(r"target\s*(data|enter|exit|update)")
_DO = re.compile(r"\s*(?:\w+\s*:\s*)?do\b(?!\s*[\d=(])", re.IGNORECASE)
_END_DO = re.compile(r"\s*end\s*do\b", re.IGNORECASE)
_DEFINED = re.compile(r"if(?:(n)?def\s+|\s*(!)?\s*defined[\s(]+)(\w+)[\s)]*")
_COMBINED = re.compile(r"\$(acc|omp)\s[a-z ]*\b(do|loop|distribute|taskloop)\b", re.IGNORECASE)
_END_CONSTRUCT = re.compile(
    r"\s*!\$(acc|omp)\s+end\s*(parallel|kernels|serial|teams|task|target\s*$)", re.IGNORECASE
)
_C_KERNEL = re.compile(r"__global__\s+(?:static\s+)?void\s+(?:__launch_bounds__\s*\([^)]*\)\s*)?(\w+)")


@dataclass(frozen=True)
class Construct:
    """A block that the compiler moves into a function of its own."""

    kind: Literal["acc", "target", "host", "inside_target"]
    line: int
    #: The macros that enclosing #ifdef lines test, and whether each has to be defined.
    guards: tuple[tuple[str, bool], ...] = ()

    def is_compiled(self, macros: Collection[str]) -> bool:
        return all((macro in macros) == wanted for macro, wanted in self.guards)


@dataclass
class Routine:
    """Fortran names are in lower case. Lines count from 1."""

    name: str
    module: str
    first: int
    last: int
    is_program: bool = False
    constructs: list[Construct] = field(default_factory=list)


def outline_fortran(lines: list[str]) -> list[Routine]:
    routines: list[Routine] = []
    inside: list[Routine] = []
    module = ""
    guards: list[tuple[str, bool]] = []
    for number, line in _statements(lines):
        if line.startswith("#"):
            _follow_condition(line, guards)
        elif directive := _DIRECTIVE.match(line):
            if inside:
                tested = tuple(guard for guard in guards if guard[0])
                found = _constructs(directive[1], directive[2], number)
                inside[-1].constructs += [replace(each, guards=tested) for each in found]
        elif _END.match(line):
            if inside:
                inside.pop().last = number
            else:
                module = ""
        elif unit := _MODULE.match(line):
            module = unit[1]
        elif start := _START.match(line):
            name, is_program = start[1] or start[2] or start[3], line.split()[0] == "program"
            inside.append(Routine(name, module, number, len(lines), is_program))
            routines.append(inside[-1])
    return routines


def outline_cuda(lines: list[str]) -> list[Routine]:
    """CUDA and HIP kernels, each up to the next closing brace at the margin."""
    routines = []
    for number, line in enumerate(lines, 1):
        if kernel := _C_KERNEL.search(line):
            ends = (end for end in range(number, len(lines) + 1) if lines[end - 1].startswith("}"))
            routines.append(Routine(kernel[1].lower(), "", number, next(ends, len(lines))))
    return routines


def construct_end(lines: list[str], first: int, limit: int) -> int:
    """The last line of the construct or loop nest that starts at line `first`; `limit` if none is sooner."""
    opening = "".join(lines[first - 1 : first]).lower()
    if _DIRECTIVE.match(opening) and not _COMBINED.search(opening):
        ends = (
            number for number, line in enumerate(lines[first:limit], first + 1) if _END_CONSTRUCT.match(line)
        )
        if end := next(ends, None):
            return end
    depth = 0
    for number, line in enumerate(lines[first - 1 : limit], first):
        if _DO.match(line):
            depth += 1
        elif _END_DO.match(line):
            depth -= 1
            if depth <= 0:
                return number
    return limit


def _statements(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Directives and lines that may open or close a unit, outside interface blocks and without comments."""
    interfaces = 0
    for number, line in enumerate(map(str.lower, lines), 1):
        if line.startswith("#") or ("$" in line and _DIRECTIVE.match(line)):
            yield number, line
        elif _KEYWORD.search(code := line.partition("!")[0][:300]) and not code.startswith(("c ", "*")):
            if interface := _INTERFACE.match(code):
                interfaces = max(0, interfaces + (-1 if (interface[1] or "").startswith("end") else 1))
            elif not interfaces:
                yield number, code


def _follow_condition(line: str, guards: list[tuple[str, bool]]) -> None:
    """Only the test of one macro is understood. Any other condition is an empty guard, which always holds."""
    word = line[1:].lstrip()
    test = _DEFINED.fullmatch(word.removeprefix("el").strip())
    guard = (test[3], not (test[1] or test[2])) if test else ("", True)
    if word.startswith("if"):
        guards.append(guard)
    elif guards and word.startswith("el"):
        guards[-1] = (guards[-1][0], not guards[-1][1]) if word.startswith("else") else guard
    elif guards and word.startswith("endif"):
        guards.pop()


def _constructs(sentinel: str, words: str, line: int) -> list[Construct]:
    if sentinel == "acc":
        return [Construct("acc", line)] if words.startswith(("parallel", "kernels", "serial")) else []
    if words.startswith("target") and not _DATA_DIRECTIVE.match(words):
        # gfortran outlines the parallel part of a combined construct separately, with the next number.
        nested = "parallel" in words or "loop" in words
        return [Construct("target", line), *[Construct("inside_target", line)] * nested]
    if words.startswith(("teams", "distribute")) and ("parallel" in words or "loop" in words):
        return [Construct("inside_target", line)]
    return [Construct("host", line)] if re.match(r"parallel|task\b|taskloop", words) else []
