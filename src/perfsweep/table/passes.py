"""Sorts a run's records by region, and within a region by the pass that measured them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import PurePath

from perfsweep.readers.records import Kind, Reading, Record
from perfsweep.table.kernels import label_kernels
from perfsweep.table.rules import Rules, counter_key

GPU_KINDS: tuple[Kind, ...] = ("kernel", "transfer", "api")
#: A region's kind and label.
Key = tuple[Kind, str]
#: Records by metric or counter key.
Cells = dict[str, list[Record]]

_OWN = {"pass_time": "time", "pass_calls": "calls"}


@dataclass
class Pass:
    """One region in one run of the application under one tool, with all its ranks."""

    readings: list[Reading]
    cells: Cells
    #: None if the files do not tell. Such a pass is whole, and nothing is added to it.
    ranks: set[int] | None = None

    @property
    def reading(self) -> Reading:
        return self.readings[0]

    @property
    def file(self) -> str:
        """For messages. Passes often differ only in their folder."""
        return "/".join(PurePath(self.reading.source).parts[-2:])

    @property
    def counters(self) -> set[str]:
        return {key for key in self.cells if key.startswith("{")}

    def is_continued_by(self, other: "Pass") -> bool:
        """Whether `other` holds more ranks of the same measurement, and not the same ranks measured again."""
        ours, theirs = self.reading, other.reading
        return (
            self.ranks is not None
            and other.ranks is not None
            and self.ranks.isdisjoint(other.ranks)
            and (ours.tool, ours.counted, ours.has_timeline)
            == (theirs.tool, theirs.counted, theirs.has_timeline)
            and self.counters == other.counters
            and not self.cells.keys().isdisjoint(other.cells)
        )


@dataclass
class Measured:
    """All that is known of one region."""

    kind: Kind
    label: str
    #: As the best source printed it.
    name: str
    location: str = ""
    #: In the order of the readings.
    passes: list[Pass] = field(default_factory=list)

    def add(self, new: Pass) -> None:
        earlier = next((old for old in self.passes if old.is_continued_by(new)), None)
        if earlier is None:
            self.passes.append(new)
            return
        earlier.readings += new.readings
        earlier.ranks = {*(earlier.ranks or ()), *(new.ranks or ())}
        for key, records in new.cells.items():
            earlier.cells.setdefault(key, []).extend(records)


def best_first(readings: Iterable[Reading]) -> list[Reading]:
    """Traces before counter passes, and tracing tools before others.

    Among one tool's files, that with the most launches leads, and a timeline comes before its summary.
    """
    readings = list(readings)
    tracers = {reading.tool for reading in readings if reading.has_timeline}

    def order(reading: Reading) -> tuple[bool, bool, float, bool]:
        launches = sum(r.value or 0 for r in reading.records if r.kind == "kernel" and r.metric == "calls")
        return reading.counted, reading.tool not in tracers, -launches, not reading.has_timeline

    return sorted(readings, key=order)


class Regions:
    """The regions of a run. Kernels are joined by name, never by their place in a file."""

    def __init__(self, readings: list[Reading], rules: Rules) -> None:
        self._labels = label_kernels(readings)
        self._rules = rules
        self.by_key: dict[Key, Measured] = {}
        for reading in readings:
            for key, found in self._passes(reading):
                self.by_key[key].add(found)

    def key(self, record: Record) -> Key:
        if record.kind == "kernel":
            return "kernel", self._labels[record.region]
        return record.kind, "" if record.kind == "program" else record.label or record.region

    def _passes(self, reading: Reading) -> Iterator[tuple[Key, Pass]]:
        sheets: dict[tuple[Key, str], Cells] = defaultdict(dict)
        for record in reading.records:
            if record.kind == "remark" or record.value is None or not math.isfinite(record.value):
                continue
            key = self.key(record)
            if key not in self.by_key:
                self.by_key[key] = Measured(*key, record.region)
            self.by_key[key].location = self.by_key[key].location or record.location
            # A file that holds several passes, as LIKWID's can, names each in `detail`.
            cells = sheets[key, record.detail if record.detail.startswith("group ") else ""]
            if name := self._name(record):
                weighted = record if record.weighted is None else replace(record, value=record.weighted)
                _place(cells.setdefault(name, []), weighted)
        for (key, _), cells in sheets.items():
            ranks = {record.rank for records in cells.values() for record in records}
            known = {rank for rank in ranks if rank is not None}
            yield key, Pass([reading], cells, known if known == ranks else None)

    def _name(self, record: Record) -> str | None:
        """The metric or counter key that formulas know it by, if any."""
        if record.metric:
            return _OWN.get(record.metric, record.metric) if record.metric in self._rules.catalogue else None
        # ncu has two rows called Memory Throughput, which only their units tell apart.
        keys = counter_key(f"{record.counter} [{record.unit}]"), counter_key(record.counter)
        return next((key for key in keys if key in self._rules.counters), None)


def _place(cell: list[Record], record: Record) -> None:
    """A second counter for the same thing, such as TCC_HIT beside TCC_HIT_sum, is left out."""
    if not cell or cell[0].counter == record.counter or cell[0].region != record.region:
        cell.append(record)
