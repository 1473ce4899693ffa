"""Dispatches that arrive one at a time, as fields by name: from JSON, databases and the console."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from perfsweep.readers.amd.counters import SHAPE_FIELDS, add_shapes, describe, mistimed
from perfsweep.readers.traces.batches import UNKNOWN, Batch, Operation, OperationKind, as_integers, batched

_ROWS = 5_000


class Dispatch(NamedTuple):
    """A kernel launch, or any other operation. `fields` go by the names that `counters.field_of` gives."""

    kind: OperationKind
    name: str
    fields: Mapping[str, float]
    counters: Mapping[str, float] = {}


def dispatch_batches(dispatches: Iterable[Dispatch]) -> Iterator[Batch]:
    stream = iter(dispatches)
    while chunk := list(itertools.islice(stream, _ROWS)):
        for kind in dict.fromkeys(dispatch.kind for dispatch in chunk):
            rows = [dispatch for dispatch in chunk if dispatch.kind == kind]
            (batch,) = batched(map(_operation, rows))
            if kind == "kernel":
                present = [field for field in SHAPE_FIELDS if any(field in row.fields for row in rows)]
                add_shapes(batch, {f: np.array([row.fields.get(f, np.nan) for row in rows]) for f in present})
            if not any("start" in row.fields for row in rows):
                batch.start = batch.end = None
            if batch.start is not None and batch.end is not None:
                dispatched = as_integers([int(row.fields.get("dispatched", 0)) for row in rows])
                cycles = np.array([row.counters.get("GRBM_COUNT", 0.0) for row in rows])
                batch.mistimed = mistimed(batch.start, batch.end, dispatched, cycles)
            yield batch


def _operation(dispatch: Dispatch) -> Operation:
    numbers = (
        int(dispatch.fields.get(field, UNKNOWN)) for field in ("start", "end", "device", "queue", "bytes")
    )
    start, end, device, queue, size = numbers
    values = {describe(name): value for name, value in dispatch.counters.items()}
    return Operation(dispatch.kind, dispatch.name, start, end, device, queue, size, values=values)
