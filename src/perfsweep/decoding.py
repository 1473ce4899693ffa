"""Bytes to text, for every file that a person or a tool saved."""

import codecs
import io
from json import detect_encoding
from typing import IO, Any


def _as_windows_text(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# No detector can do this part: one log mixes the output of several programs, and is read as a stream.
codecs.register_error("cp1252", _as_windows_text)


def as_text(raw: IO[bytes], encoding: str = "") -> io.TextIOWrapper:
    """UTF-8 or UTF-16, with every line end turned into a newline. Bytes that do not fit are cp1252."""
    # A log that was emptied while a program wrote to it starts with a run of zeros.
    start = raw.read(4).replace(b"\0\0\0", b"   ")
    raw.seek(0)
    return io.TextIOWrapper(raw, encoding or detect_encoding(start), errors="cp1252")


def to_text(data: bytes) -> str:
    return as_text(io.BytesIO(data)).read()
