"""Reads a results folder back: from its snapshot, or else from the three public files."""

import csv
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from perfsweep.analysis.findings import Finding
from perfsweep.analysis.routines import SAMPLERS
from perfsweep.analysis.snapshot import Snapshot, SnapshotFile, pattern_states
from perfsweep.analysis.timings import Timing, by_routine
from perfsweep.answers.earlier import SavedFigure
from perfsweep.errors import FormatError, StoreError
from perfsweep.readers.delimited import find_header
from perfsweep.readers.numbers import Numbers
from perfsweep.readers.text import ended_lines
from perfsweep.store import files
from perfsweep.store.migrations import snapshot_lacks_figures
from perfsweep.table.cells import from_cell

Row = dict[str, str]
REMEDY = "Write the results again with snakemake or `perfsweep import`."
RESULT_FILES = ("snapshot.json", "summary.csv", "report.html")
TIME_METRICS = ("time", "self_time", "calls", "call_deviation")


@dataclass(frozen=True)
class _Findings:
    findings: list[Finding]
    rules: str = ""


def load_variants(path: Path) -> list[Snapshot]:
    folder = find_results(path)
    if (folder / "snapshot.json").is_file():
        return _with_answers(files.load(folder / "snapshot.json", SnapshotFile).variants, folder)
    return _from_tables(folder)


def _with_answers(variants: list[Snapshot], folder: Path) -> list[Snapshot]:
    if not (snapshot_lacks_figures(each.problem for each in variants) and (folder / "summary.csv").is_file()):
        return variants
    try:
        answers = {each.id: each.answers for each in _variants(folder / "summary.csv")}
    except FormatError:
        return variants
    return [replace(each, answers=each.answers or answers.get(each.id, {})) for each in variants]


def load_findings(path: Path) -> list[Finding]:
    return files.load(path, _Findings).findings


def find_results(path: Path) -> Path:
    """`path` is a results folder, one of its files, or a study that holds one."""
    if path.name in RESULT_FILES and path.is_file():
        path = path.parent
    for folder in (path, path / "results"):
        if (folder / "snapshot.json").is_file() or (folder / "summary.csv").is_file():
            return folder
    cause = (
        "holds no summary.csv" if path.is_dir() else "is not a folder" if path.exists() else "does not exist"
    )
    raise StoreError(cause, file=path, remedy="Give a results folder from snakemake or `perfsweep import`.")


def _from_tables(folder: Path) -> list[Snapshot]:
    timings = _timings(folder / "measurements.csv") if (folder / "measurements.csv").is_file() else {}
    stored = _Findings([])
    if (folder / "findings.json").is_file():
        stored = files.load(folder / "findings.json", _Findings)
    findings = defaultdict(list)
    for finding in stored.findings:
        findings[finding.run].append(finding)
    return [
        replace(
            variant,
            timings=timings.get(variant.id, []),
            found=[finding for finding in findings[variant.id] if finding.status == "found"],
            patterns=pattern_states(findings[variant.id]),
            rules=stored.rules,
        )
        for variant in _variants(folder / "summary.csv")
    ]


def _variants(path: Path) -> Iterator[Snapshot]:
    rows = list(read_rows(path, {"experiment", "setup", "status", "median_s"})[1])
    numbers = Numbers(path, [row["median_s"] for _, row in rows], assume=".")
    for line, row in rows:
        threads, ranks, middle = (
            numbers.optional(row[name], line) for name in ("threads", "ranks", "median_s")
        )
        values = read_series(row["ranked_values"], path, line)
        traits = (row[name] for name in ("experiment", "parameters", "setup", "threads", "ranks"))
        yield Snapshot(
            id=row["run"] or "/".join(filter(None, traits)),
            experiment=row["experiment"],
            setup=row["setup"],
            parameters=row["parameters"],
            compiler=row["compiler"],
            flag_set=row["flags"],
            threads=int(threads) if threads else None,
            ranks=int(ranks) if ranks else None,
            status=row["status"],
            reason=row["reason"],
            times=read_series(row["times_s"], path, line) or ([middle] if middle else []),
            figure=row["ranked_by"] if values else "",
            figure_values=values,
            better="higher" if row["better"] == "higher" else "lower",
            answers={
                name.removeprefix("figure_"): SavedFigure(value, abs(value))
                for name in list(row)
                if name.startswith("figure_")
                for value in read_series(row[name], path, line)
            },
            facts={name: row[name] for name in ("compiler", "threads", "ranks", "nodes") if row[name]},
            complete=False,
        )


def read_series(cell: str, path: Path, line: int) -> list[float]:
    """A spreadsheet leaves several numbers in one cell alone, but gives a single one its own decimal mark."""
    try:
        return [value for word in cell.split() if math.isfinite(value := float(word.replace(",", ".")))]
    except ValueError as error:
        raise FormatError(
            f"'{cell[:40]}' is not a list of numbers", file=path, line=line, remedy=REMEDY
        ) from error


def _timings(path: Path) -> dict[str, list[Timing]]:
    """By variant, from the first file that timed each kind. Of ranks, threads and GPUs the slowest counts."""
    sources: dict[tuple[str, str], str] = {}
    metrics: dict[tuple[str, str, str], dict[str, float]] = defaultdict(dict)
    sampled = set()
    for line, row in read_rows(path, {"run", "kind", "label", "metric", "value"})[1]:
        if row["metric"] not in TIME_METRICS or not row["value"]:
            continue
        variant, kind, metric = row["variant"] or row["run"], row["kind"], row["metric"]
        source = (
            sources.setdefault((variant, kind), row["source"])
            if "time" in metric
            else sources.get((variant, kind))
        )
        if source in (None, row["source"]):
            known = metrics[variant, kind, row["label"]]
            known[metric] = max([known.get(metric, 0.0), *read_series(row["value"], path, line)])
            if metric == "self_time" and row["tool"] in SAMPLERS:
                sampled.add((variant, kind, row["label"]))
    timings = defaultdict(list)
    for (variant, kind, label), known in metrics.items():
        time = known.get("self_time", known.get("time"))
        if time and kind in ("kernel", "transfer", "region"):
            calls, deviation = known.get("calls"), known.get("call_deviation")
            timings[variant].append(
                Timing(kind, label, time, calls, deviation, (variant, kind, label) in sampled)
            )
    return {variant: by_routine(own) for variant, own in timings.items()}


def read_rows(path: Path, needed: set[str]) -> tuple[list[str], Iterator[tuple[int, Row]]]:
    """The header, and each row with its line. Columns that the file lacks read as empty."""
    if not path.is_file():
        raise StoreError("does not exist", file=path, remedy=REMEDY)
    lines = (line for _, line in ended_lines(path))
    found = find_header([next(lines, "")], lambda cells: needed <= set(cells))
    if not found:
        raise FormatError(
            f"lacks one of the columns {', '.join(sorted(needed))}", file=path, line=1, remedy=REMEDY
        )
    return found[0], _rows(path, lines, *found)


def _rows(path: Path, lines: Iterator[str], header: list[str], delimiter: str) -> Iterator[tuple[int, Row]]:
    reader = csv.reader(lines, delimiter=delimiter)
    try:
        for cells in filter(any, reader):
            if len(cells) < len(header):
                raise csv.Error(f"the row has {len(cells)} cells where the header has {len(header)}")
            yield reader.line_num + 1, defaultdict(str, zip(header, map(from_cell, cells), strict=False))
    except csv.Error as error:
        raise FormatError(str(error), file=path, line=reader.line_num + 1, remedy=REMEDY) from error
