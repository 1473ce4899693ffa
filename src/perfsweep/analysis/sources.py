"""Finds a kernel or routine in the sources that were built. Nothing outside that folder is ever read."""

import functools
import itertools
import os
import re
from collections import defaultdict
from collections.abc import Container, Iterable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from perfsweep.analysis.outline import Construct, Routine, construct_end, outline_cuda, outline_fortran
from perfsweep.collect.run import Run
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
    if not run.profile.remarks:
        return []
    name = decode(region.leaf)
    if span := find_span(run, region):
        return remarks_in(run, span, name.routine)
    file, line = split_location(region.location)
    line = line or name.line
    # Without the source a nest's extent is unknown, but its loops follow the directive closely.
    if line:
        return remarks_in(run, Span(file, line, line - 1, line + 3), name.routine)
    return _in_order(
        each for each in _remark_index(run).get(name.routine.lower(), []) if name.ordinal is None
    )


def remarks_in(run: Run, span: Span, routine: str = "") -> list[Record]:
    """Those on the span's lines. A remark that names no file, or a span that has none, matches by routine."""
    index = _remark_index(run)
    by_routine = (each for each in index.get(routine.lower(), []) if not (each.file and span.file))
    candidates = (*index.get(f"{_stem(span.file)}.", []), *by_routine)
    return _in_order(each for each in candidates if span.first <= each.line <= span.last)


def span_lines(run: Run, span: Span) -> list[tuple[int, str]]:
    return list(enumerate(_index(run.source_folder).lines(span.file)[span.first - 1 : span.last], span.first))


def file_text(run: Run, span: Span) -> str:
    return "\n".join(_index(run.source_folder).lines(span.file))


def called_spans(run: Run, span: Span) -> list[Span]:
    """The routines of the source folder that the span's lines name."""
    routines = _index(run.source_folder).routines
    code = " ".join(text.partition("!")[0].lower() for _, text in span_lines(run, span))
    called = (each for name in set(re.findall(r"(\w+)\s*\(", code)) for each in routines.get(name, []))
    spans = (Span(file, routine.first, routine.first, routine.last) for file, routine in called)
    return [each for each in spans if each.file != span.file or not each.first <= span.line <= each.last]


def split_location(location: str) -> tuple[str, int | None]:
    match = re.fullmatch(r"(.*?):?(?<![^:])(\d{1,9})(?::\d+)?", location)
    return (match[1], int(match[2])) if match else (location, None)


def find_span(run: Run, region: Region) -> Span | None:
    if not run.source_folder or region.kind not in ("kernel", "region"):
        return None
    index = _index(run.source_folder)
    leaf = region.leaf
    name = decode(leaf)
    given_file, given_line = split_location(region.location)
    file, line = index.resolve(given_file), given_line or name.line
    if file and line:
        holders = [each for each in index.outline(file) if each.first <= line <= each.last]
        routine = holders[-1] if holders else Routine("", "", line, len(index.lines(file)))
    elif found := index.routine(name.routine or leaf, name.module, line, _remark_index(run)):
        file, routine = found
    else:
        return None
    start = line if region.kind == "kernel" and line else _construct_line(run, routine, leaf, region.kind)
    if start is None or not routine.first <= start <= routine.last:
        inside = line is not None and routine.first <= line <= routine.last
        return Span(file, line if line and inside else routine.first, routine.first, routine.last)
    last = construct_end(index.lines(file), start, routine.last)
    return Span(file, line if line and start <= line <= last else start, start, last)


def _construct_line(run: Run, routine: Routine, name: str, kind: str) -> int | None:
    """gfortran numbers a routine's constructs in source order, counting those that the flags enable."""
    if not (match := _ORDINAL.search(name)):
        return None
    ordinal = int(match[1])
    command = " ".join(run.provenance.get(key, "") for key in ("flags", "build_command")).lower()
    macros = {*re.findall(r"-d\s*(\w+)", command), "_openmp", "_openacc"}
    without_acc = "-fopenmp" in command and "-fopenacc" not in command
    enabled = [each for each in routine.constructs if not (without_acc and each.kind == "acc")]
    compiled = [each for each in enabled if each.is_compiled(macros)]
    # A macro may also come from a makefile, where it cannot be seen. Then every construct counts.
    return _nth(compiled, ordinal, kind) or _nth(enabled, ordinal, kind)


def _nth(constructs: list[Construct], ordinal: int, kind: str) -> int | None:
    acc = [each for each in constructs if each.kind == "acc"]
    omp = [each for each in constructs if each.kind != "acc"]
    # The last choice serves sources in which the preprocessor picks either host or target directives.
    if kind == "kernel":
        choices, wanted = [acc, omp, [each for each in omp if each.kind != "host"]], {"acc", "target"}
    else:
        choices = [omp, [each for each in omp if each.kind == "host"], acc]
        wanted = {"host", "inside_target"} if omp else {"acc"}
    fitting = (each[ordinal] for each in choices if ordinal < len(each) and each[ordinal].kind in wanted)
    return next((construct.line for construct in fitting), None)


@functools.lru_cache(maxsize=2**14)
def _stem(file: str) -> str:
    """Compilers print paths from wherever make ran, and a preprocessed copy has another suffix."""
    return PurePosixPath(file).stem.lower()


class _Placed(NamedTuple):
    file: str
    line: int
    remark: Record


#: The last run's remarks, and their index. A large application has some 100,000.
_last_remarks: list[tuple[list[Record], dict[str, list[_Placed]]]] = []


def _remark_index(run: Run) -> dict[str, list[_Placed]]:
    """By routine, and by the file's stem followed by a dot."""
    if not _last_remarks or _last_remarks[0][0] is not run.profile.remarks:
        index = defaultdict(list)
        for remark in run.profile.remarks:
            file, line = split_location(remark.location)
            for key in filter(None, (remark.region.lower(), file and f"{_stem(file)}.") if line else ()):
                index[key].append(_Placed(file, line or 0, remark))
        _last_remarks[:] = [(run.profile.remarks, index)]
    return _last_remarks[0][1]


def _in_order(remarks: Iterable[_Placed]) -> list[Record]:
    distinct = {(each.line, each.remark.detail): each.remark for each in remarks}
    return [distinct[key] for key in sorted(distinct, key=lambda key: key[0])]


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

    def routine(
        self, name: str, module: str, line: int | None, remarked: Container[str]
    ) -> tuple[str, Routine] | None:
        """None rather than a guess if routines of different modules or files fit.

        A folder often holds several versions of a program. The remarks tell which one was compiled.
        """
        name = name.lower()
        found = self.routines.get(name) or self.routines.get(name.rstrip("_"), [])
        if module:
            found = [each for each in found if each[1].module == module.lower()] or found
        if line:
            found = [each for each in found if each[1].first <= line <= each[1].last] or found
        found = [each for each in found if f"{_stem(each[0])}." in remarked] or found
        return found[0] if found and len({_stem(file) for file, _ in found}) == 1 else None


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
