"""Turns the rows of any Caliper format into records, with inclusive and exclusive time for each region."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from perfsweep.errors import FormatError
from perfsweep.readers.cpu.caliper.columns import (
    adds_up,
    find_roles,
    has_open_unit,
    implied_unit,
    is_measurement,
)
from perfsweep.readers.cpu.runtimes import owner_of
from perfsweep.readers.records import Kind, Reading, Record
from perfsweep.readers.units import to_base

#: Printed values are rounded, so a parent can fall this far short of its children.
_ROUNDING = 1e-3
_METRICS = {
    "inclusive": "time",
    "exclusive": "self_time",
    "calls": "calls",
    "work": "useful_time",
    "barrier": "openmp_wait_time",
}


class Place(NamedTuple):
    """Whose numbers a row holds. An empty path is the time outside all regions."""

    path: tuple[str, ...]
    rank: int | None = None
    thread: int | None = None
    kernel: str = ""

    @property
    def parent(self) -> "Place":
        return self._replace(path=self.path[:-1])


Row = tuple[Place, dict[str, float]]
_Values = dict[Place, float]


def build_reading(path: Path, rows: Iterable[Row], units: Mapping[str, str]) -> Reading:
    """`units` are those that the file states, by column. It is consulted only after the last row."""
    sums, statistics = _collect(rows)
    if not any(place.path or place.kernel for values in sums.values() for place in values):
        remedy = "Check the program's Caliper annotations, and that CALI_CONFIG names a recipe with times."
        raise FormatError("the profile holds no regions", file=path, remedy=remedy)
    reading = Reading("caliper")
    unit_of = _units(sums, units, reading.warnings)
    roles = find_roles(sums)
    if column := roles.pop("either", None):
        roles.setdefault("inclusive" if _encloses(sums[column]) else "exclusive", column)
    metrics = {roles.get(role): metric for role, metric in _METRICS.items()}
    for column, values in sums.items():
        # Means and extremes cannot be added, so rows that share a place stay apart.
        for place, value in values.items() if adds_up(column) or column in metrics else statistics[column]:
            metric = "" if place.kernel or not place.path else metrics.get(column, "")
            reading.records.append(_record(place, column, value, unit_of[column], metric))
    reading.records += _derived_times(sums, roles, unit_of)
    if column := roles.get("gpu"):
        reading.records += _kernel_times(sums[column], column, unit_of[column])
    return reading


def _collect(rows: Iterable[Row]) -> tuple[dict[str, _Values], dict[str, list[tuple[Place, float]]]]:
    sums: dict[str, _Values] = defaultdict(lambda: defaultdict(float))
    statistics = defaultdict(list)
    for place, cells in rows:
        for column, value in cells.items():
            if is_measurement(column):
                sums[column][place] += value
                if not adds_up(column):
                    statistics[column].append((place, value))
    return sums, statistics


def _units(sums: dict[str, _Values], stated: Mapping[str, str], warnings: list[str]) -> dict[str, str]:
    units = {column: stated.get(column) or implied_unit(column) for column in sums}
    unsure = [
        column
        for column in sums
        if has_open_unit(column) and not stated.get(column) and "scale#" not in column
    ]
    values = [value for column in unsure if adds_up(column) for value in sums[column].values()]
    if any(values) and all(value.is_integer() for value in values):
        units |= dict.fromkeys(unsure, "us")
        warnings.append(
            "The profile does not state its unit of time. Being whole numbers, times are taken as µs."
        )
    return units


def _record(place: Place, column: str, value: float, unit: str, metric: str) -> Record:
    kind: Kind = "region" if place.path else "program"
    record = Record(kind, " > ".join(place.path), column, *to_base(value, unit), metric)
    record.rank, record.thread, record.detail = place.rank, place.thread, place.kernel
    record.aggregate = "sum" if adds_up(column) or metric else "mean"
    if place.kernel and (not place.path or _includes_children(column)):
        record.kind, record.region, record.detail = "kernel", place.kernel, record.region
    return record


def _regions(values: _Values) -> _Values:
    return {place: value for place, value in values.items() if place.path and not place.kernel}


def _children(values: _Values) -> _Values:
    sums: _Values = defaultdict(float)
    for place, value in _regions(values).items():
        sums[place.parent] += value
    return sums


def _encloses(values: _Values) -> bool:
    """Whether each region's value is at least its children's, as inclusive times are."""
    below = _children(values)
    return all(value * (1 + _ROUNDING) + 1e-5 >= below[place] for place, value in _regions(values).items())


def _derived_times(
    sums: dict[str, _Values], roles: dict[str, str], units: dict[str, str]
) -> Iterator[Record]:
    """Whichever of inclusive and exclusive time the file lacks, and each worker's totals."""
    column = roles.get("inclusive") or roles.get("exclusive")
    if not column:
        return
    unit, inclusive = units[column], _regions(sums[column])
    if "inclusive" not in roles:
        inclusive = _subtree_sums(inclusive)
        yield from (
            _record(place, f"{column} with children", value, unit, "time")
            for place, value in inclusive.items()
        )
    below = _children(inclusive)
    if "exclusive" not in roles:
        for place, value in inclusive.items():
            yield _record(place, f"{column} less children", max(0.0, value - below[place]), unit, "self_time")
    for root in [place for place in below if not place.path]:
        total = below[root] + sums[column].get(root, 0.0)
        yield _record(root, f"{column} of the outermost regions", total, unit, "time")
    for root, value in _in_mpi(inclusive).items():
        yield _record(root, f"{column} in MPI", value, unit, "mpi_time")


def _in_mpi(inclusive: _Values) -> _Values:
    totals: _Values = defaultdict(float)
    for place, value in inclusive.items():
        *callers, innermost = (owner_of(name, "") for name in place.path)
        if innermost == "mpi" and "mpi" not in callers:
            totals[place._replace(path=())] += value
    return totals


def _subtree_sums(exclusive: _Values) -> _Values:
    sums: _Values = defaultdict(float)
    for place, value in exclusive.items():
        for depth in range(1, len(place.path) + 1):
            sums[place._replace(path=place.path[:depth])] += value
    return sums


def _includes_children(column: str) -> bool:
    """Whether a kernel's value stands under every enclosing region, as in the text reports."""
    return "GPU" in column and "(E)" not in column


def _kernel_times(values: _Values, column: str, unit: str) -> Iterator[Record]:
    totals: _Values = defaultdict(float)
    for place, value in values.items():
        if place.kernel and (len(place.path) <= 1 or not _includes_children(column)):
            totals[place._replace(path=())] += value
    yield from (
        _record(place, f"{column} in all regions", value, unit, "time") for place, value in totals.items()
    )
