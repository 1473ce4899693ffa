"""Bounds-checked access to the little-endian files of a version 4 database."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from perfsweep.errors import FormatError

MAGIC = b"HPCTOOLKIT"


class Binary:
    """One file. Pointers in it are offsets from its start."""

    def __init__(self, path: Path, kind: bytes) -> None:
        self.path = path
        self.data = path.read_bytes()
        if not self.data.startswith(MAGIC + kind):
            raise self.damaged("it does not begin as HPCToolkit's files do")
        if (version := self.unpack("B", 14)[0]) != 4:
            cause = f"the database is in format version {version}, and only 4 is known"
            raise FormatError(cause, file=path, remedy="Use a newer perfsweep, or an older hpcprof.")
        if not self.data.endswith(b"_" + kind + b".db"):
            raise self.damaged(f"it ends at byte {len(self.data)} without its footer")

    def section(self, index: int) -> int:
        """The header lists a size and a pointer for each section."""
        return int(self.unpack("Q", 0x18 + 0x10 * index)[0])

    def unpack(self, layout: str, offset: int) -> tuple[Any, ...]:
        self._check(offset, struct.calcsize(f"<{layout}"))
        return struct.unpack_from(f"<{layout}", self.data, offset)

    def array(
        self, layout: str, offset: int, count: int, stride: int | None = None
    ) -> Iterator[tuple[Any, ...]]:
        """Later minor versions may lengthen a structure, so the file states the stride."""
        size = struct.calcsize(f"<{layout}")
        stride = size if stride is None else stride
        if stride < size:
            raise self.damaged(f"the array at byte {offset} has elements that are too short")
        self._check(offset, count * stride)
        return struct.iter_unpack(
            f"<{layout}{stride - size}x", memoryview(self.data)[offset : offset + count * stride]
        )

    def text(self, offset: int) -> str:
        """Empty for a null pointer."""
        self._check(offset, 1)
        return self.data[offset : self.data.find(0, offset)].decode(errors="replace") if offset else ""

    def damaged(self, cause: str) -> FormatError:
        return FormatError(
            f"the file is damaged: {cause}", file=self.path, remedy="Copy it again, or rerun hpcprof."
        )

    def _check(self, offset: int, size: int) -> None:
        if offset + size > len(self.data):
            raise self.damaged(f"it refers to byte {offset + size}, past its end")
