"""Finds a kernel or routine in the sources that were built, with the remarks on it."""

import dataclasses
import functools
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import NamedTuple

from perfsweep.collect.run import Run
from perfsweep.collect.source import folder_of, macros_of, original_of, outline_of, split_location
from perfsweep.fortran.outline import Loop, Routine
from perfsweep.fortran.source.directives import Construct
from perfsweep.readers.names import decode
from perfsweep.readers.records import Record
from perfsweep.table.profile import Region

_ORDINAL = re.compile(r"_omp_fn[.$](\d+)")


class SourceSpan(NamedTuple):
    """The lines of a loop nest or routine, and the one among them to point at."""

    file: str
    line: int
    first: int
    last: int


def locate(run: Run, region: Region) -> str:
    """`file:line` within the source folder; else the place that the tool gave, or nothing."""
    found = find_span(run, region)
    return str(original_of(run, found.file, found.line) or region.location) if found else region.location


def excerpt(run: Run, location: str, length: int = 14) -> list[tuple[int, str]]:
    """Numbered lines from just before `file:line`. Empty if the source folder has no such file."""
    name, line = split_location(location)
    folder = folder_of(run)
    file = folder.resolve(name)
    if not file or line is None:
        return []
    first = max(1, line - 2)
    return list(enumerate(folder.lines(file)[first - 1 : first - 1 + length], first))


def remarks_near(run: Run, region: Region) -> list[Record]:
    """What the compiler said about a kernel's loop nest or a routine's body, in order of line."""
    remarks = _remarks_near(run, region) if run.profile.remarks else []
    # gfortran also compiles each kernel for the host, and its vectoriser speaks only of that version.
    on_gpu = region.kind == "kernel" and decode(region.leaf).ordinal is not None
    return [each for each in remarks if not (on_gpu and each.metric in ("vectorised", "not_vectorised"))]


def _remarks_near(run: Run, region: Region) -> list[Record]:
    name = decode(region.leaf)
    if span := find_span(run, region):
        return remarks_in(run, span, name.routine)
    file, line = split_location(region.location)
    line = line or name.line
    # Without the source a nest's extent is unknown, but its loops follow the directive closely.
    if line:
        return remarks_in(run, SourceSpan(file, line, line - 1, line + 3), name.routine)
    return _in_order(
        each for each in _remark_index(run).get(name.routine.lower(), []) if name.ordinal is None
    )


def remarks_in(run: Run, span: SourceSpan, routine: str = "") -> list[Record]:
    """Those on the span's lines. A remark that names no file, or a span that has none, matches by routine."""
    index = _remark_index(run)
    by_routine = (each for each in index.get(routine.lower(), []) if not (each.file and span.file))
    candidates = (*index.get(f"{_stem(span.file)}.", []), *by_routine)
    return _in_order(each for each in candidates if span.first <= each.line <= span.last)


def span_lines(run: Run, span: SourceSpan) -> list[str]:
    return folder_of(run).lines(span.file)[span.first - 1 : span.last]


def inner_loops(run: Run, span: SourceSpan) -> list[Loop]:
    """The counted loops that hold no other, in every branch of the preprocessor."""
    loops = (loop for loop in outline_of(run, span.file).loops if loop.is_innermost and loop.indices)
    return [loop for loop in loops if span.first <= loop.first and loop.last <= span.last]


def called_spans(run: Run, span: SourceSpan) -> list[SourceSpan]:
    """The routines of the source folder that the span's lines name."""
    names = {name for line, name in outline_of(run, span.file).calls if span.first <= line <= span.last}
    called = (each for name in names for each in folder_of(run).routines(name, macros_of(run)))
    spans = (SourceSpan(file, routine.first, routine.first, routine.last) for file, routine in called)
    return [each for each in spans if each.file != span.file or not each.first <= span.line <= each.last]


def find_span(run: Run, region: Region) -> SourceSpan | None:
    if not run.context.source_folder or region.kind not in ("kernel", "region"):
        return None
    folder = folder_of(run)
    name = decode(region.leaf)
    given_file, given_line = split_location(region.location)
    file, line = folder.resolve(given_file), given_line or name.line
    if file and line and (place := original_of(run, file, line)):
        file, line = place.file, place.line
    if file and line:
        routine = outline_of(run, file).routine_at(line) or Routine("", "", line, len(folder.lines(file)))
    elif found := _routine(run, (name.routine or region.leaf).lower(), name.module.lower(), line):
        file, routine = found
    else:
        return None
    start = line if region.kind == "kernel" and line else _construct_line(run, file, routine, region)
    if start is None or not routine.first <= start <= routine.last:
        inside = line is not None and routine.first <= line <= routine.last
        return SourceSpan(file, line if line and inside else routine.first, routine.first, routine.last)
    last = outline_of(run, file).construct_end(start, routine.last)
    return SourceSpan(file, line if line and start <= line <= last else start, start, last)


def _routine(run: Run, name: str, module: str, line: int | None) -> tuple[str, Routine] | None:
    """None rather than a guess if routines of different modules or files fit.

    A folder often holds several versions of a program. The remarks tell which one was compiled.
    """
    folder, macros = folder_of(run), macros_of(run)
    found = folder.routines(name, macros) or folder.routines(name.rstrip("_"), macros)
    if module:
        found = [each for each in found if each[1].module == module] or found
    if line:
        found = [each for each in found if each[1].first <= line <= each[1].last] or found
    found = [each for each in found if f"{_stem(each[0])}." in _remark_index(run)] or found
    return found[0] if found and len({_stem(file) for file, _ in found}) == 1 else None


def _construct_line(run: Run, file: str, routine: Routine, region: Region) -> int | None:
    """gfortran numbers a routine's constructs in source order, counting those that the flags enable."""
    if not (match := _ORDINAL.search(region.leaf)):
        return None
    every = outline_of(run, file)
    # A macro may also come from a makefile, where it cannot be seen. Then every construct counts.
    for outline in (folder_of(run).compiled(file, macros_of(run)), every):
        own = (each for each in outline.directives if every.routine_at(each.line) == routine)
        constructs = [(kind, each.line) for each in own for kind in each.constructs]
        enabled = [each for each in constructs if each[0] != "acc" or "_OPENACC" in macros_of(run)]
        if line := _nth(enabled, int(match[1]), region.kind):
            return line
    return None


def _nth(constructs: list[tuple[Construct, int]], ordinal: int, kind: str) -> int | None:
    acc = [each for each in constructs if each[0] == "acc"]
    omp = [each for each in constructs if each[0] != "acc"]
    # The last choice serves sources in which the preprocessor picks either host or target directives.
    if kind == "kernel":
        choices, wanted = [acc, omp, [each for each in omp if each[0] != "host"]], {"acc", "target"}
    else:
        choices = [omp, [each for each in omp if each[0] == "host"], acc]
        wanted = {"host", "inside_target"} if omp else {"acc"}
    fitting = (each[ordinal] for each in choices if ordinal < len(each))
    return next((line for construct, line in fitting if construct in wanted), None)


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
            if file and line and run.context.source_folder and (place := original_of(run, file, line)):
                file, line = place.file, place.line
                remark = dataclasses.replace(remark, location=str(place))
            for key in filter(None, (remark.region.lower(), file and f"{_stem(file)}.") if line else ()):
                index[key].append(_Placed(file, line or 0, remark))
        _last_remarks[:] = [(run.profile.remarks, index)]
    return _last_remarks[0][1]


def _in_order(remarks: Iterable[_Placed]) -> list[Record]:
    distinct = {(each.line, each.remark.detail): each.remark for each in remarks}
    return [distinct[key] for key in sorted(distinct, key=lambda key: key[0])]
