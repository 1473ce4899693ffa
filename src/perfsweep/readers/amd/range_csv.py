"""CSV traces of copies, API calls and markers (rocprofv3), or of API calls and operations (rocprofv2)."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from perfsweep.errors import FormatError
from perfsweep.readers.amd.counters import mistimed
from perfsweep.readers.columns import Block, ColumnType, read_blocks
from perfsweep.readers.delimited import Table, has_header
from perfsweep.readers.directions import TO_HOST, direction
from perfsweep.readers.records import Reading
from perfsweep.readers.traces.batches import UNKNOWN, Batch, Integers, OperationKind
from perfsweep.readers.traces.trace import Trace, trace_reader

_COLUMNS: dict[str, tuple[ColumnType, tuple[str, ...]]] = {
    "name": ("text", ("Direction", "Function", "Operation")),
    "kernel": ("text", ("Kernel_Name",)),
    "domain": ("text", ("Domain",)),
    "source": ("text", ("Source_Agent_Id",)),
    "destination": ("text", ("Destination_Agent_Id",)),
    "start": ("integer", ("Start_Timestamp",)),
    "end": ("integer", ("End_Timestamp", "Stop_Timestamp")),
    "stream": ("integer", ("Stream_Id",)),
    "bytes": ("integer", ("Bytes", "Size")),
}


def agent_numbers(names: list[str], codes: Integers) -> Integers:
    """An agent is `4`, `Agent 4` or `GPU 0`, depending on the version and its options."""
    numbers = (re.search(r"\d{1,9}", name) for name in names)
    return np.array([int(found[0]) if found else UNKNOWN for found in numbers], np.int64)[codes]


def _is_header(cells: list[str]) -> bool:
    named = "Direction" in cells or ("Domain" in cells and ("Function" in cells or "Operation" in cells))
    return named and "Start_Timestamp" in cells and ("End_Timestamp" in cells or "Stop_Timestamp" in cells)


def _batches(table: Table) -> Iterator[Batch]:
    found = {field: table.column(*names) for field, (_, names) in _COLUMNS.items()}
    at = {field: position for field, position in found.items() if position is not None}
    for block in filter(len, read_blocks(table, {position: _COLUMNS[f][0] for f, position in at.items()})):
        if "Operation" in table.header:
            # rocprofv2 mixes kernels, copies and barriers.
            if "kernel" in at:
                yield _batch("kernel", block.where(block.matches(at["kernel"], ".")), at, "kernel")
            yield _batch("transfer", block.where(block.matches(at["name"], "(?i)copy|fill")), at)
        elif "domain" in at:
            yield _batch("region" if block.matches(at["domain"], "MARKER").any() else "api", block, at)
        else:
            yield _batch("transfer", block, at)


def _batch(kind: OperationKind, block: Block, at: dict[str, int], name: str = "name") -> Batch:
    names, codes = block.texts[at[name]]
    start, end = block.integers[at["start"]], block.integers[at["end"]]
    batch = Batch(kind, names, codes, start, end, mistimed=mistimed(start, end))
    if "source" in at and "destination" in at:
        source, destination = (agent_numbers(*block.texts[at[side]]) for side in ("source", "destination"))
        to_host = np.array([direction(name) == TO_HOST for name in names])[codes]
        batch.device = np.where(to_host, source, destination)
    batch.stream, batch.bytes = (block.integers.get(at.get(field, -1)) for field in ("stream", "bytes"))
    return batch


def copies_beside(kernel_trace: Path) -> Iterator[Batch]:
    """The same run's copies, which rocprofv3 writes to another file. Reading that one reports its faults."""
    copies = kernel_trace.with_name(kernel_trace.name.replace("kernel_trace", "memory_copy_trace"))
    if copies != kernel_trace and copies.is_file():
        with contextlib.suppress(FormatError):
            yield from _batches(Table(copies, _is_header))


@contextlib.contextmanager
def _open(path: Path) -> Iterator[Trace]:
    table = Table(path, _is_header)
    reading = Reading("rocprofv3" if "Kind" in table.header or "Thread_Id" in table.header else "rocprofv2")
    yield Trace(reading, _batches(table))
    reading.warnings += table.warnings


RANGE_CSV = trace_reader(
    "rocprof copy, API or marker trace",
    lambda path, head: has_header(head, _is_header, "Start_Timestamp"),
    _open,
)
