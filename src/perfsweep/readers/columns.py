"""Large CSV tables as arrays, a block of lines at a time.

pandas parses a block if it is entirely regular. Any other block goes through `Table`, which knows about
locales, spreadsheets and program output, and names the line of a damaged row.
"""

import io
import itertools
import os
import re
import warnings
from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from perfsweep.readers.delimited import Row, Table
from perfsweep.readers.text import decode_block, line_blocks, number_lines
from perfsweep.readers.traces.batches import UNKNOWN, Flags, Floats, Integers, as_integers, encode

ColumnType = Literal["text", "integer", "float"]

#: Of all blocks in hand. Each call of pandas costs 20 ms, so they are as large as memory allows: parsing
#: takes nine times their size, and more for a wide table's short cells.
_HELD_BYTES, _WIDE_HELD_BYTES = 36 * 2**20, 9 * 2**20
_WIDE_COLUMNS = 32
_MOST_THREADS = 4
#: How many are held as Python strings at a time.
_CELLS = 500_000
#: Less than this is parsed sooner than pandas is imported.
_WORTH_PANDAS = 2**20
#: The kinds of array that may serve. Left to choose, pandas reads whole numbers as such, which is quicker.
_ARRAY_KINDS = {"integer": "if", "float": "iuf"}


@dataclass
class Block:
    """Columns by their position in the table. A missing float is NaN, a missing integer UNKNOWN."""

    #: The distinct texts, and each row's position among them.
    texts: dict[int, tuple[list[str], Integers]] = field(default_factory=dict)
    integers: dict[int, Integers] = field(default_factory=dict)
    floats: dict[int, Floats] = field(default_factory=dict)

    def __len__(self) -> int:
        columns = (
            *(codes for _, codes in self.texts.values()),
            *self.integers.values(),
            *self.floats.values(),
        )
        return len(columns[0])

    def matches(self, position: int, pattern: str) -> Flags:
        """The rows whose text in this column holds the pattern."""
        names, codes = self.texts[position]
        return np.array([bool(re.search(pattern, name)) for name in names], np.bool_)[codes]

    def where(self, rows: Flags | slice) -> "Block":
        if not isinstance(rows, slice) and rows.all():
            return self
        return Block(
            {position: (names, codes[rows]) for position, (names, codes) in self.texts.items()},
            {position: column[rows] for position, column in self.integers.items()},
            {position: column[rows] for position, column in self.floats.items()},
        )

    def followed_by(self, other: "Block") -> "Block":
        joined = Block(
            integers={p: np.concatenate([column, other.integers[p]]) for p, column in self.integers.items()},
            floats={p: np.concatenate([column, other.floats[p]]) for p, column in self.floats.items()},
        )
        for position, (names, codes) in self.texts.items():
            later_names, later_codes = other.texts[position]
            distinct, recoded = encode([*later_names, *(names[code] for code in codes.tolist())])
            joined.texts[position] = (
                distinct,
                np.concatenate([recoded[len(later_names) :], recoded[later_codes]]),
            )
        return joined


class _Attempt(NamedTuple):
    """Some lines, the decimal mark that pandas was told, and its block with the number of lines."""

    data: bytes
    decimal: str | None
    result: Future[tuple[Block | None, int]]


def read_blocks(table: Table, wanted: Mapping[int, ColumnType]) -> Iterator[Block]:
    line = table.header_line + 1
    for data, decimal, attempt in _parsed_ahead(table, wanted):
        block, lines = attempt.result()
        # An earlier block may have settled the decimal mark in the meantime.
        if block is not None and decimal == table.numbers.decimal:
            yield block
        else:
            yield from _parse_any(table, wanted, data, line)
        line += lines


def _parsed_ahead(table: Table, wanted: Mapping[int, ColumnType]) -> Iterator[_Attempt]:
    """In the file's order. pandas lets other threads run while it parses."""

    def parse(data: bytes, decimal: str | None) -> tuple[Block | None, int]:
        block = _parse_regular(table, wanted, data, decimal) if len(data) >= _WORTH_PANDAS else None
        return block, int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))

    threads = min(_MOST_THREADS, len(os.sched_getaffinity(0)))
    size = (_WIDE_HELD_BYTES if len(table.header) > _WIDE_COLUMNS else _HELD_BYTES) // (threads + 1)
    queue: deque[_Attempt] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for data in line_blocks(table.path, size, table.header_line):
            decimal = table.numbers.decimal
            queue.append(_Attempt(data, decimal, pool.submit(parse, data, decimal)))
            if len(queue) > threads:
                yield queue.popleft()
        yield from queue


def _parse_regular(
    table: Table, wanted: Mapping[int, ColumnType], data: bytes, decimal: str | None
) -> Block | None:
    import pandas as pd

    if not data.endswith(b"\n") or b"\x1b" in data or b"\0" in data:
        return None
    warnings.filterwarnings("ignore", category=pd.errors.ParserWarning)
    # A row that is too long shows in one more column, and one that is too short in the last.
    width = len(table.header)
    types = {width - 1: "text", width: "float", **wanted}
    header = table.delimiter.join(map(str, range(width + 1)))
    try:
        frame = pd.read_csv(
            io.BytesIO(f"{header}\n".encode() + data),
            sep=table.delimiter,
            decimal=decimal or ".",
            usecols=list(types),
            dtype={str(position): "category" for position, kind in types.items() if kind == "text"},
            keep_default_na=False,
            na_values=[""],
            skipinitialspace=True,
            index_col=False,
            low_memory=False,
        )
    except (ValueError, OverflowError):
        return None
    if frame[str(width)].notna().any() or frame[str(width - 1)].hasnans:
        return None
    block = Block()
    for position, kind in wanted.items():
        column = frame[str(position)].array
        if isinstance(column, pd.Categorical):
            if (column.codes < 0).any():
                return None
            names = [name.strip() for name in column.categories.tolist()]
            block.texts[position] = names, column.codes.astype(np.int64)
            continue
        values = np.asarray(column)
        if values.dtype.kind not in _ARRAY_KINDS[kind]:
            return None
        if kind == "float":
            block.floats[position] = values.astype(np.float64, copy=False)
        elif values.dtype.kind == "i" or (decimal and (np.abs(values) < 2**53).all()):
            block.integers[position] = values.astype(np.int64, copy=False)
        else:
            return None
    return block


def _parse_any(
    table: Table, wanted: Mapping[int, ColumnType], data: bytes, first_line: int
) -> Iterator[Block]:
    stream = table.parse(number_lines(decode_block(data), table.path, first_line))
    while rows := list(itertools.islice(stream, _CELLS // len(table.header) + 1)):
        yield _block_of(rows, table, wanted)


def _block_of(rows: list[Row], table: Table, wanted: Mapping[int, ColumnType]) -> Block:
    block, numbers = Block(), table.numbers
    for position, kind in wanted.items():
        cells = ((cells[position], line) for line, cells in rows)
        if kind == "text":
            block.texts[position] = encode(cell for cell, _ in cells)
        elif kind == "integer":
            block.integers[position] = as_integers(
                [numbers.integer(c, line) if c else UNKNOWN for c, line in cells]
            )
        else:
            block.floats[position] = np.array([numbers.optional(*cell) for cell in cells], np.float64)
    return block
