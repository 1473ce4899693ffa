"""Reads everything under an imported path as one run."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from perfsweep.errors import FormatError, PerfsweepError, UnknownFormatError
from perfsweep.knowledge.library import Knowledge
from perfsweep.readers.records import Kind, Reading
from perfsweep.readers.registry import find_reader, read_path
from perfsweep.table.kernels import label_kernels
from perfsweep.table.mixed_runs import note_other_runs
from perfsweep.table.passes import GPU_KINDS, best_first

_RANK = re.compile(r"(?<![a-z])rank[-_.]?(\d+)", re.IGNORECASE)
#: Words after which a number counts something other than ranks.
_NOT_RANK = re.compile(
    r"(run|pass|pmc|perf|rep(eat|ort)?|iter|try|trial|test|step|case|opt|(?<![a-z])[ov])[-_.]?$", re.I
)
#: Exports of one trace agree but for rounding: to this share, or to a microsecond for each call.
_SAME_TIME, _ROUNDING = 1e-4, 1e-6
_RESULTS = ("measurements.csv", "findings.json")

#: Calls and seconds by label.
Totals = dict[str, dict[str, float]]


def read_folder(path: Path, knowledge: Knowledge | None = None) -> tuple[list[Reading], list[PerfsweepError]]:
    """The readings of a file, a database or a folder, and a problem for each file that gave none."""
    readings: list[Reading] = []
    problems: list[PerfsweepError] = []
    for found in _outputs(path, set(), problems):
        try:
            readings.append(read_path(found, knowledge))
        except FormatError as problem:
            problems.append(problem)
    if not readings and not problems:
        remedy = "Give a folder that holds a profiler's output."
        problems.append(UnknownFormatError("the folder holds no files", file=path, remedy=remedy))
    _set_benchmarks_aside(readings)
    _number_ranks(readings, path)
    _drop_repeated_forms(readings)
    note_other_runs(readings)
    return readings, problems


def _outputs(path: Path, seen: set[str], problems: list[PerfsweepError]) -> Iterator[Path]:
    """Files and database folders, each once however many links lead to it."""
    if (real := os.path.realpath(path)) in seen:
        return
    seen.add(real)
    if not os.path.isdir(real) or _is_database(path):  # noqa: PTH112 (Path.is_dir raises without permission)
        yield path
        return
    try:
        entries = [entry for entry in path.iterdir() if not (entry.name.startswith(".") or _is_ours(entry))]
    except OSError as error:
        problems.append(
            FormatError(f"cannot be read: {error.strerror}", file=path, remedy="Check its permissions.")
        )
        return
    for entry in sorted(entries, key=lambda entry: _natural(entry.name)):
        yield from _outputs(entry, seen, problems)


def _is_ours(entry: Path) -> bool:
    """A results folder, as an earlier import may have left among the files."""
    return all(os.path.isfile(entry / name) for name in _RESULTS)  # noqa: PTH113


def _is_database(folder: Path) -> bool:
    try:
        find_reader(folder)
    except (PerfsweepError, OSError):
        return False
    return True


def _natural(name: str) -> list[tuple[int, str]]:
    """pmc_2 comes before pmc_10."""
    return [(int(part), "") if part.isdecimal() else (-1, part) for part in re.split(r"(\d{1,18})", name)]


def _set_benchmarks_aside(readings: list[Reading]) -> None:
    """Beside other files likwid-bench gives a ceiling, and its time is not the program's."""
    for reading in readings if len(readings) > 1 else ():
        for record in reading.records if reading.tool == "likwid-bench" else ():
            record.metric = ""


def _number_ranks(readings: list[Reading], root: Path) -> None:
    """Tools write one file for each rank, and say which only in its name.

    A rank is a number after the word `rank`, or one that runs from 0 through files otherwise alike.
    """
    unranked = [r for r in readings if r.records and all(record.rank is None for record in r.records)]
    families: dict[tuple[object, ...], dict[int, Reading]] = defaultdict(dict)
    for reading in unranked:
        name = os.path.relpath(reading.source, root)
        if stated := _RANK.findall(name):
            _set_rank(reading, int(stated[-1]))
            continue
        counters = frozenset(record.counter for record in reading.records if not record.metric)
        for number in re.finditer(r"\d{1,6}", name):
            before, after = name[: number.start()], name[number.end() :]
            if not _NOT_RANK.search(before):
                families[reading.tool, counters, before, after][int(number[0])] = reading
    for family in families.values():
        if len(family) > 1 and set(family) == set(range(len(family))):
            for rank, reading in family.items():
                _set_rank(reading, rank)


def _set_rank(reading: Reading, rank: int) -> None:
    for record in reading.records:
        if record.kind != "remark":
            record.rank = rank


def _drop_repeated_forms(readings: list[Reading]) -> None:
    """One trace is often there as a database, a timeline and a summary. Each number stays in the fullest."""
    traces = best_first(reading for reading in readings if not reading.counted)
    labels = label_kernels(traces)
    for kind in GPU_KINDS:
        kept: list[tuple[Totals, Reading]] = []
        for reading in traces:
            if not (totals := _totals(reading, kind, labels)):
                continue
            same = [
                earlier for known, earlier in kept if _same_ranks(reading, earlier) and _same(totals, known)
            ]
            kept.append((totals, reading))
            for earlier in same:
                _drop_known(reading, earlier, kind)
                if kind == "kernel" and earlier.has_timeline:
                    reading.has_timeline = False


def _totals(reading: Reading, kind: Kind, labels: dict[str, str]) -> Totals:
    totals: Totals = defaultdict(lambda: defaultdict(float))
    for record in reading.records:
        if record.kind == kind and record.metric in ("calls", "time"):
            label = labels[record.region] if kind == "kernel" else record.label
            totals[label][record.metric] += record.value or 0.0
    return totals


def _same_ranks(first: Reading, second: Reading) -> bool:
    return bool(first.records and second.records) and first.records[0].rank == second.records[0].rank


def _same(part: Totals, whole: Totals) -> bool:
    """Summaries may leave out the smallest rows, or give no times."""
    for label, ours in part.items():
        if (theirs := whole.get(label)) is None or ours.get("calls") != theirs.get("calls"):
            return False
        if "time" in ours and "time" in theirs:
            rounding = _ROUNDING * ours.get("calls", 1)
            if not math.isclose(ours["time"], theirs["time"], rel_tol=_SAME_TIME, abs_tol=rounding):
                return False
    return True


def _drop_known(reading: Reading, earlier: Reading, kind: Kind) -> None:
    known = {(r.kind, r.metric) for r in earlier.records if r.kind in (kind, "program") and r.metric}
    reading.records = [record for record in reading.records if (record.kind, record.metric) not in known]
