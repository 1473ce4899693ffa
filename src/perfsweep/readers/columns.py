"""Large CSV tables as arrays, a block of lines at a time.

pandas parses a block if it is entirely regular. Any other block goes through `Table`, which knows about
locales, spreadsheets and program output, and names the line of a damaged row.
"""

import io
import re
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from perfsweep.readers.delimited import Table
from perfsweep.readers.text import decode_block, line_blocks, number_lines
from perfsweep.readers.traces.batches import UNKNOWN, Flags, Floats, Integers, as_integers, encode

ColumnType = Literal["text", "integer", "float"]

_BLOCK_BYTES = 4 * 2**20
#: Less than this is parsed sooner than pandas is imported.
_WORTH_PANDAS = 2**20
_DTYPES = {"text": "category", "integer": "int64", "float": "float64"}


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


def read_blocks(table: Table, wanted: Mapping[int, ColumnType]) -> Iterator[Block]:
    line = table.header_line + 1
    for data in line_blocks(table.path, _BLOCK_BYTES, table.header_line):
        block = _parse_regular(table, wanted, data) if len(data) >= _WORTH_PANDAS else None
        yield _parse_any(table, wanted, data, line) if block is None else block
        line += data.count(b"\n")


def _parse_regular(table: Table, wanted: Mapping[int, ColumnType], data: bytes) -> Block | None:
    import pandas as pd

    if not data.endswith(b"\n") or b"\x1b" in data or b"\0" in data:
        return None
    # A row that is too long shows in one more column, and one that is too short in the last.
    width = len(table.header)
    types = {width - 1: "text", width: "float", **wanted}
    header = table.delimiter.join(map(str, range(width + 1)))
    try:
        with warnings.catch_warnings(action="ignore"):
            frame = pd.read_csv(
                io.BytesIO(f"{header}\n".encode() + data),
                sep=table.delimiter,
                decimal=table.numbers.decimal or ".",
                usecols=list(types),
                dtype={str(position): _DTYPES[kind] for position, kind in types.items()},
                keep_default_na=False,
                na_values=[""],
                skipinitialspace=True,
                index_col=False,
                low_memory=False,
            )
    except (ValueError, OverflowError):
        return None
    required = [str(p) for p, kind in types.items() if kind == "text" or p == width - 1]
    if frame[str(width)].notna().any() or frame[required].isna().any(axis=None):
        return None
    block = Block()
    for position, kind in wanted.items():
        column = frame[str(position)]
        if kind == "text":
            names = [name.strip() for name in column.cat.categories]
            block.texts[position] = names, column.cat.codes.to_numpy(np.int64)
        elif kind == "integer":
            block.integers[position] = column.to_numpy(np.int64)
        else:
            block.floats[position] = column.to_numpy()
    return block


def _parse_any(table: Table, wanted: Mapping[int, ColumnType], data: bytes, first_line: int) -> Block:
    rows = list(table.parse(number_lines(decode_block(data), table.path, first_line)))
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
