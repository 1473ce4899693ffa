"""GPU operations as arrays, a bounded number at a time, so that memory does not grow with the trace."""

import itertools
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from perfsweep.readers.traces.counters import Counter

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
OperationKind = Literal["kernel", "transfer", "api", "region"]
_Value = TypeVar("_Value", bound=Hashable)

#: Stands for a device, stream or size that the file does not give.
UNKNOWN = -1
_ROWS = 10_000


class Samples(NamedTuple):
    """Counter values in long form: `values[i]` is that of `counters[counter[i]]` in operation `row[i]`."""

    counters: list[Counter]
    counter: Integers
    row: Integers
    values: Floats


@dataclass
class Batch:
    """Operations of one kind. Each array has one item per operation; times are nanoseconds."""

    kind: OperationKind
    names: list[str]
    #: Positions in `names`.
    name: Integers
    start: Integers | None = None
    end: Integers | None = None
    device: Integers | None = None
    stream: Integers | None = None
    bytes: Integers | None = None
    pageable: Flags | None = None
    samples: list[Samples] = field(default_factory=list)
    #: Operations whose timestamps the format's own evidence contradicts.
    mistimed: Flags | None = None
    #: Launches already seen in an earlier counter pass. They add counters, but no calls or time.
    replayed: Flags | None = None

    def __len__(self) -> int:
        return len(self.name)

    def or_unknown(self, column: Integers | None) -> Integers:
        return np.full(len(self), UNKNOWN) if column is None else column

    def add_column(self, counter: Counter, values: Integers | Floats) -> None:
        """One value for each operation, NaN where there is none."""
        rows = np.arange(len(self))
        self.samples.append(Samples([counter], np.zeros_like(rows), rows, values.astype(np.float64)))


class Operation(NamedTuple):
    """One row of a batch, for formats that have to be parsed a record at a time."""

    kind: OperationKind
    name: str
    start: int
    end: int
    device: int = UNKNOWN
    stream: int = UNKNOWN
    bytes: int = UNKNOWN
    pageable: bool | None = None
    values: Mapping[Counter, float] = {}
    mistimed: bool = False


def batched(operations: Iterable[Operation]) -> Iterator[Batch]:
    stream = iter(operations)
    while rows := list(itertools.islice(stream, _ROWS)):
        for kind in dict.fromkeys(row.kind for row in rows):
            yield _batch(kind, [row for row in rows if row.kind == kind])


def as_integers(numbers: list[int]) -> Integers:
    """A failed measurement can leave a timestamp near 2**64, which becomes UNKNOWN."""
    return np.array([number if abs(number) < 2**62 else UNKNOWN for number in numbers], np.int64)


def encode(values: Iterable[_Value]) -> tuple[list[_Value], Integers]:
    """The distinct values, and each value's position among them."""
    positions: dict[_Value, int] = {}
    codes = np.fromiter((positions.setdefault(value, len(positions)) for value in values), np.int64)
    return list(positions), codes


def _batch(kind: OperationKind, rows: list[Operation]) -> Batch:
    numbers = as_integers([n for r in rows for n in (r.start, r.end, r.device, r.stream, r.bytes)]).reshape(
        -1, 5
    )
    batch = Batch(kind, *encode(row.name for row in rows))
    batch.start, batch.end, batch.device, batch.stream, batch.bytes = numbers.T
    batch.mistimed = np.array([row.mistimed for row in rows])
    if any(row.pageable is not None for row in rows):
        batch.pageable = np.array([bool(row.pageable) for row in rows])
    counters, codes = encode(counter for row in rows for counter in row.values)
    owners = np.repeat(np.arange(len(rows)), [len(row.values) for row in rows])
    values = np.fromiter((value for row in rows for value in row.values.values()), np.float64)
    batch.samples.append(Samples(counters, codes, owners, values))
    return batch
