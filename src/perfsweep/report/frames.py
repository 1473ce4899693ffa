"""The result files as pandas tables, with text as it was typed and numbers as numbers."""

import dataclasses
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from perfsweep.analysis.findings import Finding
from perfsweep.report.stored import load_findings, read_rows, read_series

_COUNTS = {"threads", "ranks", "nodes", "repeats", "place", "checks_passed", "rank", "thread", "device"}
_NUMBERS = {
    *("median_s", "ci_low_s", "ci_high_s", "speedup", "speedup_low", "speedup_high", "efficiency"),
    *("cpu_time_s", "peak_memory_bytes", "gpu_energy_j", "value"),
    *("flops", "bytes", "gpu_time_s", "gpu_low_s", "gpu_high_s", "launches", "step", "gpu_flops"),
}
_SERIES = {"times_s", "ranked_values"}


def summary(path: Path) -> pd.DataFrame:
    return _table(path, {"experiment", "setup", "status", "median_s"})


def measurements(path: Path) -> pd.DataFrame:
    return _table(path, {"run", "kind", "label", "metric", "value"})


def forecast(path: Path) -> pd.DataFrame:
    return _table(path, {"run", "target", "label", "gpu_time_s"})


def findings(path: Path) -> pd.DataFrame:
    columns = [field.name for field in dataclasses.fields(Finding)]
    table = pd.DataFrame(map(vars, load_findings(path)), columns=columns)
    return table.astype(
        {"time_share": float, "gain_at_most": float, "measured_gain": float, "costs_time": bool}
    )


def _table(path: Path, needed: set[str]) -> pd.DataFrame:
    header, rows = read_rows(path, needed)
    parsers = {name: _parser(name, path) for name in header if name}
    cells = ([parse(row[name], line) for name, parse in parsers.items()] for line, row in rows)
    types = {name: "Int64" if name in _COUNTS else float for name in parsers if _is_number(name)}
    return pd.DataFrame(cells, columns=list(parsers)).astype(types)


def _is_number(column: str) -> bool:
    return column in _COUNTS | _NUMBERS or column.startswith("figure_")


def _parser(column: str, path: Path) -> Callable[[str, int], object]:
    if column in _SERIES:
        return lambda cell, line: read_series(cell, path, line)
    if _is_number(column):
        return lambda cell, line: next(iter(read_series(cell, path, line)), None)
    return lambda cell, line: cell
