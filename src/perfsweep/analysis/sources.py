"""Finds a kernel or routine in the sources that were built. Nothing outside that folder is ever read."""

import functools
import itertools
import os
import re
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from perfsweep.analysis.outline import Routine, loop_end, outline_cuda, outline_fortran
from perfsweep.analysis.run import Run
from perfsweep.readers.names import decode
from perfsweep.readers.records import Record
from perfsweep.table.profile import Region

_FORTRAN = {".f", ".for", ".ftn", ".f77", ".f90", ".f95", ".f03", ".f08", ".h90", ".cuf", ".inc"}
_CUDA = {".cu", ".cuh", ".hip", ".cpp", ".cc", ".c"}
#: Larger files are generated tables, not code that anyone tunes.
_FILE_BYTES = 8 * 2**20
_ORDINAL = re.compile(r"_omp_fn[.$](\d+)")


class Span(NamedTuple):
    """The lines of a loop nest or routine, and the one among them to point at."""

    file: str
    line: int
    first: int
    last: int


def locate(run: Run, region: Region) -> str:
    """`file:line` within the source folder; else the place that the tool gave, or nothing."""
    found = find_span(run, region)
    return f"{found.file}:{found.line}" if found else region.location


def excerpt(run: Run, location: str, length: int = 14) -> list[tuple[int, str]]:
    """Numbered lines from just before `file:line`. Empty if the source folder has no such file."""
    name, line = split_location(location)
    index = _index(run.source_folder)
    file = index.resolve(name)
    if not file or line is None:
        return []
    first = max(1, line - 2)
    return list(enumerate(index.lines(file)[first - 1 : first - 1 + length], first))


def remarks_near(run: Run, region: Region) -> list[Record]:
    """What the compiler said about a kernel's loop nest or a routine's body, in order of line."""
    span = find_span(run, region) if run.profile.remarks else None
    name = decode(region.name)
    file, line = split_location(region.location)
    line = line or name.line
    near: dict[tuple[int, str], Record] = {}
    for remark in run.profile.remarks:
        remark_file, remark_line = split_location(remark.location)
        if remark_line is None:
            continue
        same_routine = bool(name.routine) and remark.region.lower() == name.routine.lower()
        if span:
            here = _same_file(remark_file, span.file) if remark_file else same_routine
            here = here and span.first <= remark_line <= span.last
        else:
            # Without the source a nest's extent is unknown, but its loops follow the directive closely.
            here = same_routine or (bool(file) and _same_file(remark_file, file))
            here = here and (line is None or line - 1 <= remark_line <= line + 3)
        if here:
            near.setdefault((remark_line, remark.detail), remark)
    return [near[key] for key in sorted(near, key=lambda key: key[0])]


def split_location(location: str) -> tuple[str, int | None]:
    match = re.fullmatch(r"(.*?):?(?<![^:])(\d{1,9})(?::\d+)?", location)
    return (match[1], int(match[2])) if match else (location, None)


def find_span(run: Run, region: Region) -> Span | None:
    if not run.source_folder or region.kind not in ("kernel", "region"):
        return None
    index = _index(run.source_folder)
    leaf = region.name.rpartition(" > ")[2]
    name = decode(leaf)
    given_file, given_line = split_location(region.location)
    file, line = index.resolve(given_file), given_line or name.line
    if file and line:
        holders = [each for each in index.outline(file) if each.first <= line <= each.last]
        routine = holders[-1] if holders else Routine("", "", line, len(index.lines(file)))
    elif found := index.routine(name.routine or leaf, name.module, line):
        file, routine = found
    else:
        return None
    start = line if region.kind == "kernel" and line else _construct_line(routine, leaf, region.kind)
    if start is None or not routine.first <= start <= routine.last:
        inside = line is not None and routine.first <= line <= routine.last
        return Span(file, line if line and inside else routine.first, routine.first, routine.last)
    later = (construct.line - 1 for construct in routine.constructs if construct.line > start + 1)
    last = loop_end(index.lines(file), start, next(later, routine.last))
    return Span(file, line if line and start <= line <= last else start, start, last)


def _construct_line(routine: Routine, name: str, kind: str) -> int | None:
    """gfortran numbers a routine's constructs in source order, counting those that the flags enable."""
    if not (match := _ORDINAL.search(name)):
        return None
    ordinal = int(match[1])
    acc = [each for each in routine.constructs if each.kind == "acc"]
    omp = [each for each in routine.constructs if each.kind != "acc"]
    # The last choice serves sources in which the preprocessor picks either host or target directives.
    if kind == "kernel":
        choices, wanted = [acc, omp, [each for each in omp if each.kind != "host"]], {"acc", "target"}
    else:
        choices = [omp, [each for each in omp if each.kind == "host"], acc]
        wanted = {"host", "inside_target"} if omp else {"acc"}
    fitting = (each[ordinal] for each in choices if ordinal < len(each) and each[ordinal].kind in wanted)
    return next((construct.line for construct in fitting), None)


def _same_file(one: str, other: str) -> bool:
    """Compilers print paths from wherever make ran, and a preprocessed copy has another suffix."""
    return PurePosixPath(one).stem.lower() == PurePosixPath(other).stem.lower()


class _Index:
    def __init__(self, folder: str) -> None:
        self.root = Path(folder).resolve()
        self.files: dict[str, list[str]] = {}
        self._outlines: dict[str, list[Routine]] = {}
        for parent, folders, names in os.walk(self.root) if folder else []:
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            for path in (Path(parent, name) for name in sorted(names)):
                if path.suffix.lower() in _FORTRAN | _CUDA and self._may_read(path):
                    self.files.setdefault(path.name, []).append(path.relative_to(self.root).as_posix())

    def _may_read(self, path: Path) -> bool:
        is_small_file = path.is_file() and path.stat().st_size <= _FILE_BYTES
        return is_small_file and path.resolve().is_relative_to(self.root)

    def resolve(self, name: str) -> str:
        """The indexed file whose path shares the longest ending with `name`."""
        parts = PurePosixPath(name).parts[::-1]

        def shared(file: str) -> int:
            pairs = zip(parts, PurePosixPath(file).parts[::-1], strict=False)
            return len(list(itertools.takewhile(lambda pair: pair[0] == pair[1], pairs)))

        return max(self.files.get(parts[0], []), key=shared, default="") if parts else ""

    def lines(self, file: str) -> list[str]:
        return _read_lines(self.root / file)

    def outline(self, file: str) -> list[Routine]:
        if file not in self._outlines:
            scan = outline_fortran if PurePosixPath(file).suffix.lower() in _FORTRAN else outline_cuda
            self._outlines[file] = scan(self.lines(file))
        return self._outlines[file]

    @functools.cached_property
    def routines(self) -> dict[str, list[tuple[str, Routine]]]:
        by_name: dict[str, list[tuple[str, Routine]]] = {}
        for file in (file for files in self.files.values() for file in files):
            for routine in self.outline(file):
                for name in [routine.name, *["main"] * (routine.is_program and routine.name != "main")]:
                    by_name.setdefault(name, []).append((file, routine))
        return by_name

    def routine(self, name: str, module: str, line: int | None) -> tuple[str, Routine] | None:
        """None rather than a guess if routines of different modules or files fit."""
        name = name.lower()
        found = self.routines.get(name) or self.routines.get(name.rstrip("_"), [])
        if module:
            found = [each for each in found if each[1].module == module.lower()] or found
        if line:
            found = [each for each in found if each[1].first <= line <= each[1].last] or found
        return found[0] if found and all(_same_file(found[0][0], file) for file, _ in found) else None


@functools.lru_cache(maxsize=256)
def _index(folder: str) -> _Index:
    return _Index(folder)


@functools.lru_cache(maxsize=64)
def _read_lines(path: Path) -> list[str]:
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return []
    # splitlines would also break at form feeds, which compilers do not count as lines.
    return text.removesuffix("\n").split("\n")
