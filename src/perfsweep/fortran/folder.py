"""The sources that were built. Files are parsed on demand, and nothing outside the folder is ever read."""

import functools
import itertools
import os
import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from perfsweep.decoding import to_text
from perfsweep.fortran.fixed_form import FIXED_SUFFIXES, free_form
from perfsweep.fortran.outline import Outline, Routine, parse
from perfsweep.fortran.preprocess import Branches, preprocess

_FORTRAN = FIXED_SUFFIXES | {".f90", ".f95", ".f03", ".f08", ".h90", ".cuf", ".inc"}
_CUDA = {".cu", ".cuh", ".hip", ".cpp", ".cc", ".c"}
_HEADERS = {".h", ".fh"}
#: Larger files are generated tables, not code that anyone tunes.
_FILE_BYTES = 8 * 2**20
#: Only tells which files are worth parsing.
_UNIT_NAME = re.compile(r"(subroutine|function|program|procedure)(?=[ \t&]+(?:\n[\s&]*)?(\w+))")
_CALL = re.compile(r"\bcall[ \t]+(\w+)")
_C_KERNEL = re.compile(r"__global__\s+(?:static\s+)?void\s+(?:__launch_bounds__\s*\([^)]*\)\s*)?(\w+)")


class Folder:
    """Files are named by their path within it."""

    def __init__(self, folder: str) -> None:
        self.root = Path(folder).resolve()
        self.files: dict[str, list[str]] = {}
        self._outlines: dict[tuple[object, ...], Outline] = {}
        for parent, folders, names in os.walk(self.root) if folder else []:
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            for path in (Path(parent, name) for name in sorted(names)):
                if path.suffix.lower() in _FORTRAN | _CUDA | _HEADERS and self._may_read(path):
                    self.files.setdefault(path.name, []).append(path.relative_to(self.root).as_posix())

    def _may_read(self, path: Path) -> bool:
        is_small_file = path.is_file() and path.stat().st_size <= _FILE_BYTES
        return is_small_file and path.resolve().is_relative_to(self.root)

    def resolve(self, name: str) -> str:
        """The file whose path shares the longest ending with `name`."""
        parts = PurePosixPath(name).parts[::-1]

        def shared(file: str) -> int:
            pairs = zip(parts, PurePosixPath(file).parts[::-1], strict=False)
            return len(list(itertools.takewhile(lambda pair: pair[0] == pair[1], pairs)))

        return max(self.files.get(parts[0], []), key=shared, default="") if parts else ""

    def lines(self, name: str) -> list[str]:
        candidates = self.files.get(PurePosixPath(name).name, [])
        file = name if name in candidates else self.resolve(name)
        return _read_lines(self.root / file) if file else []

    def compiled(self, file: str, macros: Mapping[str, str]) -> Outline:
        """What the compiler saw, if these were all the macros."""
        return self._parsed(file, macros, "given")

    def outline(self, file: str, macros: Mapping[str, str]) -> Outline:
        """That, and what other macros would add: those of a makefile cannot be seen."""
        outline = self.compiled(file, macros)
        if not any(line.lstrip().startswith("#") and "if" in line for line in self.lines(file)):
            return outline
        every = self._parsed(file, macros, "every")
        if every.has_errors:
            # Two branches may each open the same routine or block.
            outline = outline.completed_by(self._parsed(file, macros, "first"))
        return outline.completed_by(every)

    def routines(self, name: str, macros: Mapping[str, str]) -> list[tuple[str, Routine]]:
        """Each with its file. A program also goes by `main`."""
        found = (
            (file, each)
            for file in self._mentions.get(name, [])
            for each in self.outline(file, macros).routines
        )
        return [(file, each) for file, each in found if name in (each.name, each.is_program and "main")]

    def calls_of(self, name: str, macros: Mapping[str, str]) -> list[tuple[str, int]]:
        """The file and line of each call of a subroutine."""
        files = self._mentions.get(f"call {name}", [])
        return [
            (file, line) for file in files for line, each in self.outline(file, macros).calls if each == name
        ]

    def _parsed(self, file: str, macros: Mapping[str, str], keep: Branches) -> Outline:
        if (key := (file, keep, *macros.items())) not in self._outlines:
            if PurePosixPath(file).suffix.lower() in _FORTRAN:
                lines = free_form(file, preprocess(file, self.lines, macros, keep))
                self._outlines[key] = parse(tuple(lines))
            else:
                self._outlines[key] = Outline(_kernels(self.lines(file)))
        return self._outlines[key]

    @functools.cached_property
    def _mentions(self) -> dict[str, list[str]]:
        """The files that may define each name, and under `call NAME` those that may call it."""
        mentions: dict[str, list[str]] = {}
        for file in itertools.chain(*self.files.values()):
            suffix = PurePosixPath(file).suffix.lower()
            text = "" if suffix in _HEADERS else "\n".join(self.lines(file)).lower()
            units = _UNIT_NAME.findall(text) if suffix in _FORTRAN else []
            names = {name for _, name in units} | {"main" for kind, _ in units if kind == "program"}
            for name in names.union(
                _C_KERNEL.findall(text), (f"call {each}" for each in _CALL.findall(text))
            ):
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


@functools.lru_cache(maxsize=64)
def _read_lines(path: Path) -> list[str]:
    try:
        # splitlines would also break at form feeds, which compilers do not count as lines.
        return to_text(path.read_bytes()).removesuffix("\n").split("\n")
    except OSError:
        return []
