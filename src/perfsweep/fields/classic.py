"""Where a classic NetCDF file keeps its data, by the grammar in the NetCDF User's Guide.

The library does not tell. It reads at a seventh of the speed of the file, and gives zeros past the end of one
that is cut short.
"""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from perfsweep.errors import FormatError
from perfsweep.fields.handles import UNFINISHED

#: By the number of the type, from 1.
_ITEM_BYTES = (1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8)


@dataclass(frozen=True)
class Extent:
    start: int
    #: In bytes, for each axis.
    strides: tuple[int, ...]


def find_extents(path: Path) -> list[Extent]:
    """In the order of its variables. The library has found the header sound."""
    with path.open("rb") as file:
        version = file.read(4)[3]

        def number(width: int = 8 if version == 5 else 4) -> int:
            return int.from_bytes(file.read(width), "big")

        def skip(item_bytes: int = 1) -> None:
            file.seek(_padded(number() * item_bytes), 1)

        def entries() -> range:
            number(4)
            return range(number())

        def skip_attributes() -> None:
            for _ in entries():
                skip()
                skip(_ITEM_BYTES[number(4) - 1])

        records, lengths, variables = number(), [], []
        for _ in entries():
            skip()
            lengths.append(number())
        skip_attributes()
        for _ in entries():
            skip()
            shape = [lengths[number()] for _ in range(number())]
            skip_attributes()
            item_bytes, _ = _ITEM_BYTES[number(4) - 1], number()
            variables.append((shape, item_bytes, number(4 if version == 1 else 8)))
    # The axis of length zero is the unlimited one. The records of all its variables are interleaved.
    growing = [math.prod(shape[1:]) * item for shape, item, _ in variables if shape[:1] == [0]]
    record = sum(map(_padded, growing) if len(growing) > 1 else growing)
    extents, size = [], path.stat().st_size
    for shape, item, start in variables:
        strides = [
            math.prod(shape[axis + 1 :]) * item if shape[axis] else record for axis in range(len(shape))
        ]
        counts = [length or records for length in shape]
        if all(counts) and (end := start + item + int(np.dot(np.subtract(counts, 1), strides))) > size:
            cause = f"is cut short: it has {size:,} bytes, and its header calls for at least {end:,}"
            raise FormatError(cause, file=path, remedy=UNFINISHED)
        extents.append(Extent(start, tuple(strides)))
    return extents


def _padded(size: int) -> int:
    return size + -size % 4
