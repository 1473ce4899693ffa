"""The sources of any build, for findings and call trees. Files are outlined on demand."""

import functools
import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from perfsweep.fortran.outline import Outline, Routine, outline_of_file
from perfsweep.fortran.source.files import FORTRAN_SUFFIXES, HEADER_SUFFIXES, Files
from perfsweep.fortran.source.origins import Origins
from perfsweep.fortran.source.uncompiled import read_statements

#: Only tells which files are worth parsing.
_UNIT_NAME = re.compile(r"(subroutine|function|program|procedure)(?=[ \t&]+(?:\n[\s&]*)?(\w+))")
_CALL = re.compile(r"\bcall[ \t]+(\w+)")
_C_KERNEL = re.compile(r"__global__\s+(?:static\s+)?void\s+(?:__launch_bounds__\s*\([^)]*\)\s*)?(\w+)")


class Folder(Files):
    """`given` holds the user's sources as they were before the build, if that is another folder."""

    def __init__(self, folder: str, given: str = "") -> None:
        super().__init__(folder)
        self.origins = Origins(self, Path(given if given and Path(given).is_dir() else folder))
        self._outlines: dict[tuple[object, ...], Outline] = {}

    def compiled(self, file: str, macros: Mapping[str, str]) -> Outline:
        """What the compiler saw, if these were all the macros."""
        return self._parsed(file, macros, every=False)

    def outline(self, file: str, macros: Mapping[str, str]) -> Outline:
        """That, and what other macros would add: those of a makefile cannot be seen."""
        if (key := (file, "whole", *macros.items())) not in self._outlines:
            outline = self.compiled(file, macros)
            if any(line.lstrip().startswith("#") and "if" in line for line in self.lines(file)):
                outline = outline.completed_by(self._parsed(file, macros, every=True))
            self._outlines[key] = outline
        return self._outlines[key]

    def routines(self, name: str, macros: Mapping[str, str]) -> list[tuple[str, Routine]]:
        """Each with its file. A program also goes by `main`."""
        found = ((file, each) for file in self._naming(name) for each in self.outline(file, macros).routines)
        return [(file, each) for file, each in found if name in (each.name, each.is_program and "main")]

    def calls_of(self, name: str, macros: Mapping[str, str]) -> list[tuple[str, int]]:
        """The file and line of each call of a subroutine."""
        calls = (
            (file, call) for file in self._naming(f"call {name}") for call in self.outline(file, macros).calls
        )
        return [*dict.fromkeys((file, line) for file, (line, each) in calls if each == name)]

    def _parsed(self, file: str, macros: Mapping[str, str], every: bool) -> Outline:
        if (key := (file, every, *macros.items())) not in self._outlines:
            suffix = PurePosixPath(file).suffix.lower()
            # ROMS keeps whole routines in headers.
            if suffix in FORTRAN_SUFFIXES or (suffix in HEADER_SUFFIXES and not _kernels(self.lines(file))):
                self._outlines[key] = outline_of_file(file, read_statements(self, file, macros, every=every))
            else:
                self._outlines[key] = Outline(_kernels(self.lines(file)))
        return self._outlines[key]

    def _naming(self, name: str) -> list[str]:
        return [file for file in self._mentions.get(name, []) if not self.origins.is_copy(file)]

    @functools.cached_property
    def _mentions(self) -> dict[str, list[str]]:
        """The files that may define each name, and under `call NAME` those that may call it."""
        mentions: dict[str, list[str]] = {}
        for file in (each for each in self if not self.origins.is_surely_copy(each)):
            suffix = PurePosixPath(file).suffix.lower()
            text = "" if suffix in HEADER_SUFFIXES else self.rough_text(file).lower()
            units = _UNIT_NAME.findall(text) if suffix in FORTRAN_SUFFIXES else []
            names = {name for _, name in units} | {"main" for kind, _ in units if kind == "program"}
            calls = (f"call {each}" for each in _CALL.findall(text))
            for name in names.union(_C_KERNEL.findall(text), calls):
                mentions.setdefault(name, []).append(file)
        return mentions


def _kernels(lines: list[str]) -> list[Routine]:
    """CUDA and HIP kernels, each up to the next closing brace at the margin."""
    routines = []
    for number, line in enumerate(lines, 1):
        if kernel := _C_KERNEL.search(line):
            ends = (end for end in range(number, len(lines) + 1) if lines[end - 1].startswith("}"))
            routines.append(Routine(kernel[1].lower(), "", number, next(ends, len(lines))))
    return routines
