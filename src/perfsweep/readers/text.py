"""Text as people really save it: any encoding, any line ends, colour codes, compressed or not."""

import gzip
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, cast

from perfsweep import limits
from perfsweep.decoding import as_text, to_text
from perfsweep.errors import FormatError

#: How much of a file the readers see when they decide whether it is theirs.
HEAD_CHARACTERS = 2**18

_EXCERPTS = 16
_TAIL_BYTES = 2 * 2**20
_PART_CHARACTERS = 2**22

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_GZIP_MAGIC = b"\x1f\x8b"


def open_text(path: Path) -> io.TextIOWrapper:
    with path.open("rb") as file:
        compressed = file.read(2) == _GZIP_MAGIC
    return as_text(cast(IO[bytes], gzip.GzipFile(path)) if compressed else path.open("rb"))


def without_colour(text: str) -> str:
    return _COLOUR.sub("", text) if "\x1b" in text else text


def read_head(path: Path) -> str:
    with open_text(path) as file:
        return without_colour(file.read(HEAD_CHARACTERS))


def later_excerpts(path: Path) -> Iterator[str]:
    """Stretches of whole lines: the first few megabytes after the head, and the end of the file."""
    with open_text(path) as file:
        # The head may have ended inside the very line that tells the format.
        file.read(HEAD_CHARACTERS // 2)
        for _ in range(_EXCERPTS):
            if not (text := file.read(HEAD_CHARACTERS) + file.readline(HEAD_CHARACTERS)):
                return
            yield without_colour(text)
    with path.open("rb") as raw:
        raw.seek(max(path.stat().st_size - _TAIL_BYTES, 0))
        yield without_colour(to_text(raw.read()))


def read_text(path: Path) -> str:
    """The whole file, for formats that cannot be read piece by piece."""
    parts, size = list[str](), 0
    with open_text(path) as file:
        # The size on disk tells nothing of a compressed file, but spares reading a plain one.
        while max(size, path.stat().st_size) <= limits.WHOLE_FILE_BYTES:
            if not (part := file.read(_PART_CHARACTERS)):
                return without_colour("".join(parts))
            parts.append(part)
            size += len(part)
    cause = f"the file is larger than the limit of {limits.WHOLE_FILE_BYTES // 2**20} MiB for its format"
    raise FormatError(cause, file=path, remedy="Have the tool write CSV, a database or a .cali file.")


def ended_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Each line with its number and its newline, which only a last line can lack."""
    with open_text(path) as file:
        yield from number_lines(file, path)


def number_lines(file: IO[str], path: Path, first: int = 1) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(iter(lambda: file.readline(limits.LINE_BYTES + 1), ""), first):
        if len(line) > limits.LINE_BYTES:
            raise FormatError(
                f"the line is longer than the limit of {limits.LINE_BYTES // 2**20} MiB",
                file=path,
                line=number,
                remedy="Check that this is a profiler's text output.",
            )
        yield number, without_colour(line)


def line_blocks(path: Path, size: int, skipped_lines: int) -> Iterator[bytes]:
    """About `size` bytes of whole lines at a time. `decode_block` gives their text."""
    with open_text(path) as text:
        # Most files need no decoding to be cut into lines, and that saves a quarter of the time.
        raw = cast(io.BufferedReader, text.buffer)
        is_plain = text.encoding.startswith("utf-8") and _ends_lines_plainly(raw)
        file: IO[Any] = raw if is_plain else text
        for _ in range(skipped_lines):
            file.readline()
        while block := file.read(size) + file.readline(limits.LINE_BYTES + 1):
            yield block if is_plain else block.encode()


def _ends_lines_plainly(file: io.BufferedReader) -> bool:
    """A carriage return of its own, as in a progress bar, ends a line of text but not a line of bytes."""
    start = file.peek(1).replace(b"\r\n", b"\n")
    return b"\n" in start and b"\r" not in start[:-1]


def decode_block(block: bytes) -> IO[str]:
    return io.TextIOWrapper(io.BytesIO(block), "utf-8", errors="replace")


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Each line without its newline, numbered from 1."""
    return ((number, line.rstrip("\n")) for number, line in ended_lines(path))
