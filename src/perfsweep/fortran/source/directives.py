"""The OpenMP and OpenACC directives that a source has."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from perfsweep.fortran.source.statements import Statement

#: A block that the compiler moves into a function of its own.
Construct = Literal["acc", "target", "host", "inside_target"]

#: In fixed form, a mark right after the sentinel continues the directive.
_SENTINEL = re.compile(r"!\$(acc|omp)([^\s0]?)0?(.*)", re.IGNORECASE)


@dataclass
class Directive:
    line: int
    model: str
    #: In lower case, with its continuation lines.
    text: str

    @property
    def words(self) -> str:
        """Those before the first clause that has arguments."""
        return re.split(r"[^a-z ]", " ".join(self.text.replace("&", " ").split()))[0]

    @property
    def has_loop(self) -> bool:
        return not {"do", "loop", "distribute", "taskloop"}.isdisjoint(self.words.split())

    @property
    def ends_construct(self) -> bool:
        return bool(re.match(r"end ?(parallel|kernels|serial|teams|task|target$)", self.words))

    @property
    def constructs(self) -> list[Construct]:
        words = self.words
        if self.model == "acc":
            return ["acc"] if words.startswith(("parallel", "kernels", "serial")) else []
        # gfortran outlines the parallel part of a combined construct separately, with the next number.
        inner: list[Construct] = ["inside_target"] if "parallel" in words or "loop" in words else []
        if re.match(r"target(?! ?(data|enter|exit|update))", words):
            return ["target", *inner]
        if words.startswith(("teams", "distribute")):
            return inner
        return ["host"] if re.match(r"parallel|task\b|taskloop", words) else []


def find_directives(statements: Iterable[Statement]) -> list[Directive]:
    found: list[Directive] = []
    for statement in statements:
        if match := _SENTINEL.match(statement.text):
            model, rest = match[1].lower(), match[3].partition("!")[0].lower().rstrip()
            if found and found[-1].model == model and (match[2] or found[-1].text.endswith("&")):
                found[-1].text += f" {rest}"
            else:
                found.append(Directive(statement.line.number, model, rest))
    return found
