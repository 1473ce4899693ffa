"""The C preprocessor as Fortran compilers run it: line by line, and with no compiler at hand.

pcpp evaluates conditions and expands macros. It gets single lines, because on whole files it is slow, and
takes Fortran's `//` and a `/*` in a comment for C's comments.
"""

import contextlib
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from pcpp import Preprocessor

_DIRECTIVE = re.compile(r"\s*#\s*(\w*)\s*(.*)")
#: An empty one, as in sum_/**/KIND, pastes names together once they are expanded.
_COMMENT = re.compile(r"/\*(?!\*/).*?\*/")
#: Stands in for `//` while pcpp has the text.
_CONCATENATION = "\1"
_WORD = re.compile(r"\b[A-Za-z_]\w*")

#: Which branches of an #if on macros are kept: the one that the given macros select, the first, or every one.
Branches = Literal["given", "first", "every"]


class Line(NamedTuple):
    #: In the original file, from 1. Included lines have the number of their #include.
    number: int
    text: str


def given_macros(command: str) -> dict[str, str]:
    found = re.findall(r"(?<![\w-])-D\s*(\w+)(?:=([\w.]+))?", command)
    return {name: value or "1" for name, value in found}


def preprocess(
    file: str, read: Callable[[str], list[str]], macros: Mapping[str, str], keep: Branches
) -> list[Line]:
    """`read` gives the lines of a file by name."""
    return list(_Pass(read, macros, keep).lines(file))


class _Pass:
    def __init__(self, read: Callable[[str], list[str]], macros: Mapping[str, str], keep: Branches) -> None:
        self.read = read
        self.keep = keep
        self.entered: set[str] = set()
        self.cpp = Preprocessor()
        self.cpp.on_error = lambda *_: None
        for name, value in macros.items():
            self.cpp.define(f"{name} {value}")

    def lines(self, file: str) -> Iterator[Line]:
        # For each open #if: whether this branch is kept, and whether the choice has been made.
        branches: list[tuple[bool, bool]] = []
        for number, text in _joined(self.read(file)):
            directive = _DIRECTIVE.match(text)
            word, rest = (directive[1], _COMMENT.sub("", directive[2])) if directive else ("", "")
            if word.startswith("if"):
                branches.append(self._branch(word, rest))
            elif word.startswith("el") and branches:
                branches[-1] = (False, True) if branches[-1][1] else self._branch(word, rest)
            elif word == "endif":
                del branches[-1:]
            elif not all(kept for kept, _ in branches):
                continue
            elif not directive:
                yield Line(number, self._expanded(text))
            elif word == "include":
                yield from (Line(number, line.text) for line in self._included(file, rest))
            elif word in ("define", "undef"):
                with _forgiving():
                    getattr(self.cpp, word)(rest.replace("//", _CONCATENATION))

    def _included(self, file: str, quoted: str) -> Iterator[Line]:
        """Never within itself. Where guards count for nothing, only once."""
        if (name := quoted.strip("<>'\" \t")) not in self.entered:
            self.entered.add(name)
            yield from self.lines(str(PurePosixPath(file).parent / name))
            if self.keep == "given":
                self.entered.remove(name)

    def _branch(self, word: str, rest: str) -> tuple[bool, bool]:
        test = {"ifdef": f"defined {rest}", "ifndef": f"!defined {rest}", "else": "1"}.get(word, rest)
        if self.keep == "given" or not _WORD.search(test):
            with _forgiving():
                holds = bool(self.cpp.evalexpr(self.cpp.tokenize(test))[0])
                return holds, holds
        return True, self.keep != "every"

    def _expanded(self, text: str) -> str:
        if not self.cpp.macros.keys().isdisjoint(_WORD.findall(text)):
            with _forgiving():
                tokens = self.cpp.expand_macros(self.cpp.tokenize(text.replace("//", _CONCATENATION)))
                text = "".join(str(token.value) for token in tokens).replace(_CONCATENATION, "//")
        return text.replace("/**/", "")


def _forgiving() -> contextlib.suppress:
    """pcpp meets a malformed line with whatever exception comes first."""
    return contextlib.suppress(Exception)


def _joined(lines: list[str]) -> Iterator[Line]:
    """A directive goes on after a backslash."""
    numbered = enumerate(lines, 1)
    for number, text in numbered:
        while text.endswith("\\") and _DIRECTIVE.match(text):
            text = text[:-1] + next(numbered, (0, ""))[1]
        yield Line(number, text)
