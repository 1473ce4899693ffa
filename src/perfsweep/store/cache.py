"""Keeps what was read from raw files, so that none is read twice."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

from perfsweep.bundle import PACKAGE
from perfsweep.store.files import digest
from perfsweep.store.layout import Store

T = TypeVar("T")


@functools.cache
def code_stamp(part: str = "") -> str:
    """Changes when perfsweep, or one of its packages, is upgraded or edited."""
    files = (path for path in (PACKAGE / part).rglob("*.*") if path.suffix != ".pyc")
    return digest(sorted((path.name, (status := path.stat()).st_size, status.st_mtime_ns) for path in files))


def cached(store: Store, key: Any, kind: Any, make: Callable[[], T]) -> T:
    path = store.cache / "read" / digest(key)
    with contextlib.suppress(OSError, msgspec.MsgspecError):
        stored: T = msgspec.msgpack.decode(path.read_bytes(), type=kind)
        return stored
    value = make()
    # An entry that is cut short fails to decode, and is made again.
    with contextlib.suppress(OSError, TypeError, OverflowError, UnicodeError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(msgspec.msgpack.encode(value))
    return value
