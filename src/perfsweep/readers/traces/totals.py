"""Running totals for each kernel, copy direction, API call and marked range."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from perfsweep.readers.records import Record
from perfsweep.readers.traces.batches import UNKNOWN, Batch, Flags, Floats, Integers, OperationKind
from perfsweep.readers.traces.counters import Counter, counter_record

NS_PER_SECOND = 1e9
#: Up to this size a copy's time is latency rather than bandwidth: 64 KiB takes 2 µs at 32 GB/s.
SMALL_COPY_BYTES = 64 * 2**10

_SUMS = ["calls", "timed", "mistimed", "time", "squares", "sized", "bytes", "placed", "pageable_bytes"]
_SUMS += ["small_calls", "small_time", "argument_calls", "argument_time"]
_GROUP = np.dtype([(name, np.float64) for name in [*_SUMS, "shortest", "longest"]])
_COUNTED = np.dtype([(name, np.float64) for name in ("launches", "sum", "time", "weighted")])


class Group(NamedTuple):
    kind: OperationKind
    name: str
    device: int | None


class Totals:
    def __init__(self) -> None:
        self.groups: dict[Group, int] = {}
        #: One item for each group. Times are nanoseconds.
        self.sums = np.zeros(0, _GROUP)
        self.counters: dict[Counter, int] = {}
        self._counted = np.zeros((0, 0), _COUNTED)

    def group_of(self, batch: Batch) -> Integers:
        """Each operation's position in `groups`."""
        width = len(batch.names)
        keys, inverse = np.unique(batch.or_unknown(batch.device) * width + batch.name, return_inverse=True)
        positions = []
        for key in keys.tolist():
            device, name = divmod(key, width)
            group = Group(batch.kind, batch.names[name], None if device == UNKNOWN else device)
            positions.append(self.groups.setdefault(group, len(self.groups)))
        if len(self.groups) > len(self.sums):
            room = np.zeros(len(self.groups), _GROUP)
            room["shortest"] = np.inf
            self.sums = np.concatenate([self.sums, room])
        return np.array(positions, np.int64)[inverse]

    def add(self, batch: Batch, group: Integers, timed: Flags) -> None:
        """`timed` marks the operations whose timestamps can be used."""
        first = np.ones(len(batch), np.bool_) if batch.replayed is None else ~batch.replayed
        self._add("calls", group, first)
        duration = np.zeros(len(batch))
        if batch.start is not None and batch.end is not None:
            duration = np.where(timed, batch.end - batch.start, 0.0)
            self._add("mistimed", group, first & ~timed)
            self._add_times(group[first & timed], duration[first & timed])
        if batch.kind == "transfer" and batch.bytes is not None:
            sized, small = batch.bytes >= 0, timed & (batch.bytes >= 0) & (batch.bytes <= SMALL_COPY_BYTES)
            self._add("sized", group, sized)
            self._add("bytes", group, batch.bytes * sized)
            self._add("small_calls", group, small)
            self._add("small_time", group, duration * small)
            if batch.pageable is not None:
                self._add("placed", group, sized)
                self._add("pageable_bytes", group, batch.bytes * (sized & batch.pageable))
        for counters, counter, row, values in batch.samples:
            known = np.isfinite(values)
            row, column = row[known], self._columns(counters)[counter[known]]
            self._add_samples(group[row], column, values[known], duration[row])

    def mark_arguments(self, group: Integers, duration: Integers) -> None:
        """Reclassifies small copies as a launch's arguments."""
        for part, amount in (("calls", np.ones_like(duration)), ("time", duration)):
            self._add(f"argument_{part}", group, amount)
            self._add(f"small_{part}", group, -amount)

    def records(self) -> Iterator[Record]:
        """Longest first within each kind."""
        kinds = ["kernel", "transfer", "region", "api"]
        times = self.sums["time"].tolist()
        for group, i in sorted(self.groups.items(), key=lambda g: (kinds.index(g[0].kind), -times[g[1]])):
            for record in (*self._timings(group, i), *self._counts(group, i)):
                record.device = group.device
                yield record

    def _add(self, name: str, group: Integers, amounts: Flags | Integers | Floats) -> None:
        self.sums[name] += np.bincount(group, amounts, len(self.sums))

    def _add_times(self, group: Integers, duration: Floats) -> None:
        self._add("timed", group, np.ones_like(duration))
        self._add("time", group, duration)
        self._add("squares", group, duration**2)
        np.minimum.at(self.sums["shortest"], group, duration)
        np.maximum.at(self.sums["longest"], group, duration)

    def _columns(self, counters: list[Counter]) -> Integers:
        return np.array([self.counters.setdefault(c, len(self.counters)) for c in counters], np.int64)

    def _add_samples(self, group: Integers, column: Integers, values: Floats, duration: Floats) -> None:
        if not len(group):
            return
        rows, width = self._counted.shape
        if group.max() >= rows or column.max() >= width:
            grown = np.zeros((max(rows, int(group.max()) + 1), len(self.counters)), _COUNTED)
            grown[:rows, :width] = self._counted
            self._counted = grown
        cells, cell = self._counted.reshape(-1), group * self._counted.shape[1] + column
        for name, amounts in (("launches", 1.0), ("sum", values), ("time", duration)):
            np.add.at(cells[name], cell, amounts)
        np.add.at(cells["weighted"], cell, values * duration)

    def _timings(self, group: Group, position: int) -> Iterator[Record]:
        sums = dict(zip(_GROUP.names or (), self.sums[position].tolist(), strict=True))
        figures = {"calls": sums["calls"]}
        if timed := sums["timed"]:
            # Operations with impossible timestamps are taken to last as long as the others.
            figures["time"] = sums["time"] * (sums["calls"] / timed)
        if timed and group.kind == "kernel":
            figures |= {"shortest_call": sums["shortest"], "longest_call": sums["longest"]}
        if timed > 1 and group.kind == "kernel":
            variance = (sums["squares"] - sums["time"] ** 2 / timed) / (timed - 1)
            figures["call_deviation"] = max(variance, 0) ** 0.5
        if sums["sized"]:
            figures |= {name: sums[name] for name in ("bytes", "small_calls", "small_time")}
        for witness, names in (
            ("argument_calls", "argument_calls argument_time"),
            ("placed", "pageable_bytes"),
        ):
            figures |= {name: sums[name] for name in names.split() if sums[witness]}
        for name, value in figures.items():
            unit = "count" if name.endswith("calls") else "bytes" if name.endswith("bytes") else "s"
            yield Record(
                group.kind, group.name, name, value / NS_PER_SECOND if unit == "s" else value, unit, name
            )

    def _counts(self, group: Group, position: int) -> Iterator[Record]:
        cells = self._counted[position].tolist() if position < len(self._counted) else []
        for counter, (launches, total, time, weighted) in zip(self.counters, cells, strict=False):
            if not launches:
                continue
            value, by_time = total * counter.scale, None
            if counter.aggregate == "mean":
                value, by_time = value / launches, weighted * counter.scale / time if time else None
            record = counter_record(group.name, counter, value, by_time)
            record.launches = int(launches)
            yield record
