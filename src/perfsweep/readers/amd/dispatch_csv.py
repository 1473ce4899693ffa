"""CSV files with a row per kernel dispatch, or per dispatch and counter.

That covers rocprof's and rocprofv2's results, rocprofv3's kernel trace and counter collection, and
rocprof-compute's pmc_perf and timestamps.
"""

import contextlib
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from perfsweep.errors import FormatError
from perfsweep.readers.amd.counters import SHAPE_FIELDS, add_shapes, describe, field_of, mistimed
from perfsweep.readers.amd.range_csv import agent_numbers, copies_beside
from perfsweep.readers.columns import Block, ColumnType, read_blocks
from perfsweep.readers.delimited import Table, has_header
from perfsweep.readers.numbers import is_missing, is_number
from perfsweep.readers.records import Reading
from perfsweep.readers.traces.batches import Batch, Flags, Integers, Samples
from perfsweep.readers.traces.trace import Trace, trace_reader

_TYPES: dict[str, ColumnType] = {
    **dict.fromkeys(("kernel", "device", "counter"), "text"),
    **dict.fromkeys(("dispatch", "queue", "process", "dispatched", "start", "end"), "integer"),
    **dict.fromkeys(("value", *SHAPE_FIELDS), "float"),
}
#: Larger dispatch numbers are not real ones.
_MOST_DISPATCHES = 2**30
#: The rows that tell a column of counts from one of text.
_SAMPLE_ROWS = 10


def _is_header(cells: list[str]) -> bool:
    fields = set(map(field_of, cells))
    return "kernel" in fields and not fields.isdisjoint(("dispatch", "start", "counter"))


class _Dispatches:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.fields: dict[str, int] = {}
        self.counters: dict[str, int] = {}
        sample = [cells for _, cells in itertools.islice(table.rows(), _SAMPLE_ROWS)]
        for position, column in enumerate(table.header):
            cells = [row[position] for row in sample]
            if field := field_of(column):
                self.fields.setdefault(field, position)
            elif any(map(is_number, cells)) or all(is_missing(c) or c.startswith("#") for c in cells):
                # A spreadsheet's #DIV/0! must not pass for a column of text, which would be left out.
                self.counters.setdefault(column, position)
        self.is_long = {"counter", "value"} <= self.fields.keys()
        if self.is_long or "Kind" in table.header:
            # Whatever else rocprofv3 has come to write, its counters are rows and never columns.
            self.counters = {}
        #: For each process and device, the dispatch numbers met so far.
        self._seen: dict[tuple[int, int], Flags] = defaultdict(lambda: np.zeros(0, np.bool_))

    def batches(self, reading: Reading) -> Iterator[Batch]:
        wanted = {position: _TYPES[field] for field, position in self.fields.items() if field in _TYPES}
        wanted |= dict.fromkeys(self.counters.values(), "float")
        # When its filter matches nothing, Omniperf leaves rows that have times but no kernel.
        blocks = (b.where(b.matches(self.fields["kernel"], ".")) for b in read_blocks(self.table, wanted))
        found = False
        for block in self._whole_dispatches(blocks) if self.is_long else blocks:
            if len(block):
                found = True
                yield self._long(block) if self.is_long else self._wide(block)
        if not found:
            remedy = "Check the `kernel:`, `range:` and `gpu:` filters, and that the program ran on the GPU."
            raise FormatError("no kernel was recorded", file=self.table.path, remedy=remedy)
        reading.warnings += self.table.warnings

    def _integers(self, block: Block, field: str) -> Integers | None:
        return block.integers.get(self.fields.get(field, -1))

    def _wide(self, block: Block) -> Batch:
        batch = Batch("kernel", *block.texts[self.fields["kernel"]], stream=self._integers(block, "queue"))
        if "device" in self.fields:
            batch.device = agent_numbers(*block.texts[self.fields["device"]])
        start, end = self._integers(block, "start"), self._integers(block, "end")
        if start is not None and end is not None:
            cycles = block.floats.get(self.counters.get("GRBM_COUNT", -1))
            batch.start, batch.end = start, end
            batch.mistimed = mistimed(start, end, self._integers(block, "dispatched"), cycles)
        add_shapes(batch, {f: block.floats[self.fields[f]] for f in SHAPE_FIELDS if f in self.fields})
        if self.counters:
            values = np.concatenate([block.floats[position] for position in self.counters.values()])
            counter, row = np.divmod(np.arange(len(values)), len(block))
            batch.samples.append(Samples([describe(name) for name in self.counters], counter, row, values))
        return batch

    def _starts_dispatch(self, block: Block) -> Flags:
        columns = [block.texts[self.fields[f]][1] for f in ("kernel", "device") if f in self.fields]
        columns += [
            block.integers[self.fields[f]] for f in ("dispatch", "process", "start") if f in self.fields
        ]
        starts = np.ones(len(block), np.bool_)
        starts[1:] = np.any([column[1:] != column[:-1] for column in columns], axis=0)
        return starts

    def _whole_dispatches(self, blocks: Iterator[Block]) -> Iterator[Block]:
        """The blocks, cut so that no dispatch's rows are split between two."""
        rest = None
        for block in filter(len, blocks):
            block = block if rest is None else rest.followed_by(block)
            last = np.flatnonzero(self._starts_dispatch(block))[-1]
            rest = block.where(slice(last, None))
            yield block.where(slice(last))
        if rest is not None:
            yield rest

    def _long(self, block: Block) -> Batch:
        starts = self._starts_dispatch(block)
        heads = block.where(starts)
        batch = self._wide(heads)
        batch.replayed = self._replayed(heads, batch)
        # A counter can have a row for each of its hardware instances.
        names, codes = block.texts[self.fields["counter"]]
        counters = [describe(name) for name in names]
        cells, cell, rows = np.unique(
            (np.cumsum(starts) - 1) * len(names) + codes, return_inverse=True, return_counts=True
        )
        row, counter = np.divmod(cells, len(names))
        values = np.bincount(cell, block.floats[self.fields["value"]])
        is_mean = np.array([counter.aggregate == "mean" for counter in counters])
        batch.samples.append(
            Samples(counters, counter, row, np.where(is_mean[counter], values / rows, values))
        )
        return batch

    def _replayed(self, heads: Block, batch: Batch) -> Flags | None:
        """rocprof-compute puts all its passes in one file, each with the same dispatch numbers."""
        numbers = self._integers(heads, "dispatch")
        if numbers is None or not 0 <= numbers.min() <= numbers.max() < _MOST_DISPATCHES:
            return None
        processes, devices = (
            batch.or_unknown(self._integers(heads, "process")),
            batch.or_unknown(batch.device),
        )
        replayed = np.ones(len(batch), np.bool_)
        for process, device in set(zip(processes.tolist(), devices.tolist(), strict=True)):
            rows = np.flatnonzero((processes == process) & (devices == device))
            distinct, first = np.unique(numbers[rows], return_index=True)
            seen = self._seen[process, device]
            if distinct[-1] >= len(seen):
                self._seen[process, device] = seen = np.pad(seen, (0, 2 * distinct[-1] + 1 - len(seen)))
            replayed[rows[first]] = seen[distinct]
            seen[distinct] = True
        return replayed


def _tool(header: list[str], counters: int) -> str:
    if "Agent_Id" in header:
        return "rocprofv3"
    # No single pass holds this many counters, and only rocprof-compute's long form lacks Agent_Id.
    if (
        counters > 500
        or "Counter_Name" in header
        or any(re.fullmatch(r"(?i)\w+_id_1|obj_1", n) for n in header)
    ):
        return "rocprof-compute"
    return "rocprof" if "KernelName" in header or "DispatchNs" in header else "rocprofv2"


@contextlib.contextmanager
def _open(path: Path) -> Iterator[Trace]:
    dispatches = _Dispatches(Table(path, _is_header))
    reading = Reading(_tool(dispatches.table.header, len(dispatches.counters)))
    reading.counted = dispatches.is_long or bool(dispatches.counters)
    yield Trace(reading, dispatches.batches(reading), companions=copies_beside(path))


DISPATCH_CSV = trace_reader(
    "rocprof dispatch CSV", lambda path, head: has_header(head, _is_header, "Kernel_?Name"), _open
)
