"""The way back from what a compiler read to the files that the user can edit."""

import functools
import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from perfsweep.execute.keeping import Kept
from perfsweep.fortran.source.alignment import Alignment
from perfsweep.fortran.source.files import FORTRAN_SUFFIXES, Files
from perfsweep.fortran.source.lines import MARKER, Line, marked_lines, name_in_sources
from perfsweep.fortran.source.statements import Statement

GENERATED = " (generated)"
_UNIT = re.compile(r"(?im)^[ \t]*(?:module|program|subroutine)[ \t]+(\w+)")
#: The share of a copy's lines that its original must hold unchanged. Macros change the rest.
_LEAST_SHARE = 0.3
#: The same for a file that the user's folder holds too, as it does after a build by hand.
_LEAST_SHARE_IF_GIVEN = 0.7
#: Gives the original of each line of a copy, where it has one.
Originals = Callable[[int], Line | None]


class Place(NamedTuple):
    #: Within the source folder.
    file: str
    line: int
    #: From 1, and 0 if it is not known.
    column: int = 0
    #: The build wrote the file, and no original of this line was found.
    is_generated: bool = False
    #: The preprocessor changed the line, as where a macro opens a loop. The column is its first.
    is_expanded: bool = False

    def __str__(self) -> str:
        return f"{self.file}:{self.line}{GENERATED if self.is_generated else ''}"


class Origins:
    """`built` is the folder after the build, and `given` the user's sources before it."""

    def __init__(self, built: Files, given: Path) -> None:
        self.built, self.given = built, given
        self._on_disk = functools.lru_cache(256)(lambda file: self._traced(file, self.built.lines(file)))
        # With its headers, each holds some megabytes.
        self._of_compiled = functools.lru_cache(32)(self._trace_compiled)
        self.of_statement = functools.cache(self._of_statement)

    def of_line(self, name: str, line: int) -> Place | None:
        """As a compiler or a profiler gave it. None for a file that is no part of the sources."""
        if not (file := self.built.resolve(name)):
            return None
        return self._place(self.built.target(file), line, self._on_disk(self.built.target(file)))

    def _of_statement(self, statement: Statement, *, last: bool = False) -> Place:
        """Where it starts, or else its last line."""
        line = statement.line
        file, lines = self._of_compiled(statement.kept, line.file) if statement.kept else (line.file, None)
        place = self._place(file, statement.last if last else line.number, lines)
        if last or place.is_generated:
            return place
        text = "".join(self.built.lines(place.file)[place.line - 1 : place.line])
        if text.split("!")[0].rstrip() == line.text.split("!")[0].rstrip():
            return place._replace(column=statement.column)
        return place._replace(column=len(text) - len(text.lstrip()) + 1, is_expanded=True)

    def is_surely_copy(self, file: str) -> bool:
        """By its name alone, which is much quicker than `is_copy`."""
        if self.built.target(file) != file:
            return True
        return not (self.given / file).is_file() and bool(self._namesakes(file))

    def is_copy(self, file: str) -> bool:
        """Whether it is a link, or was made from another file."""
        return self.built.target(file) != file or self._on_disk(file) not in (None, _no_original)

    def _trace_compiled(self, kept: Kept, name: str) -> tuple[str, Originals | None]:
        """The build may have removed the file since, so its text is the one that was kept."""
        file = name_in_sources(kept, name)
        file = self.built.target(file) or file
        if name != kept.file:
            # A marker's path is from wherever the preprocessor ran.
            file = file if file in self.built else self.built.target(self.built.resolve(file)) or file
            return file, self._on_disk(file) if file in self.built else None
        own = {each.number: each.text for each in marked_lines(kept.text, name) if each.file == name}
        text = [own.get(number + 1, "") for number in range(max(own, default=0))]
        lines = self._traced(file, text)
        if lines is None and own and self.built.lines(file)[len(text) - 1 :][:1] != text[-1:]:
            # The preprocessor's count slips after a comment that ends in the name of a macro.
            lines = self._realigned(file, text)
        return file, lines

    def _place(self, file: str, number: int, lines: Originals | None) -> Place:
        if lines is None:
            return Place(file, number)
        found = lines(number)
        return Place(found.file, found.number) if found else Place(file, number, is_generated=True)

    def _traced(self, file: str, text: list[str]) -> Originals | None:
        """The original of each line that has one. None if the file is the user's own."""
        is_given = (self.given / file).is_file()
        marker = MARKER.match(text[0]) if text else None
        if marker and (original := self.built.target(self.built.resolve(marker[2]))):
            # The compiler followed the markers, but debug information still names the copy.
            return self._own_lines(original).get
        candidates = self._namesakes(file)
        if is_given:
            candidates = [
                each for each in candidates if _is_preprocessed(each) and not _is_preprocessed(file)
            ]
        elif not candidates and (unit := _UNIT.search("\n".join(text))):
            candidates = self._definers[unit[1].lower()]
        expanded = (self.built.with_includes(each) for each in candidates)
        shares = [(_share(text, lines), lines) for lines in expanded]
        share, lines = max(shares, key=lambda pair: pair[0], default=(0, []))
        if share >= (_LEAST_SHARE_IF_GIVEN if is_given else _LEAST_SHARE):
            alignment = functools.cache(lambda: Alignment(text, lines))
            return lambda number: alignment().get(number)
        return None if is_given else _no_original

    def _realigned(self, file: str, text: list[str]) -> Originals:
        own = self._own_lines(file)
        alignment = Alignment(text, [*own.values()])
        return lambda number: alignment.get(number) or own.get(number)

    def _own_lines(self, file: str) -> dict[int, Line]:
        return {number: Line(file, number, text) for number, text in enumerate(self.built.lines(file), 1)}

    def _namesakes(self, file: str) -> list[str]:
        """The user's other files of the same stem. Those that the build linked to come first."""
        others = sorted(self._by_stem[_stem(file)], key=lambda each: self.built.target(each) == each)
        targets = dict.fromkeys(map(self.built.target, others))
        return [each for each in targets if each != file and (self.given / each).is_file()]

    @functools.cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for file in self.built:
            if PurePosixPath(file).suffix.lower() in FORTRAN_SUFFIXES:
                found[_stem(file)].append(file)
        return found

    @functools.cached_property
    def _definers(self) -> dict[str, list[str]]:
        """The user's files, by the modules and routines that they define."""
        found = defaultdict(list)
        for file in (each for each in self.built if (self.given / each).is_file()):
            for name in {each.lower() for each in _UNIT.findall(self.built.rough_text(file))}:
                found[name].append(file)
        return found


def _no_original(number: int) -> None:
    return None


def _stem(file: str) -> str:
    """CMake's copy of a.F90 is a.F90-pp.f90."""
    return PurePosixPath(file).name.partition(".")[0].lower()


def _is_preprocessed(file: str) -> bool:
    suffix = PurePosixPath(file).suffix
    return suffix.startswith(".F") or suffix.endswith("pp")


def _share(copy: list[str], original: list[Line]) -> float:
    known = {line.text.strip() for line in original}
    own = [stripped for text in copy if (stripped := text.strip())]
    return sum(text in known for text in own) / (len(own) or 1)
