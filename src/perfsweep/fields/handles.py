"""Keeps a bounded number of files open, and turns a library's failure into an error for the user."""

import contextlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from perfsweep.errors import FormatError

#: An open NetCDF-4 file holds about 1 MB, and a process may often open only 1,024 files.
_MOST_OPEN = 64
_LOCKING = "HDF5_USE_FILE_LOCKING"
UNFINISHED = "Check that the program closes it before it ends, and that the disk had room."


class Handles:
    def __init__(self) -> None:
        self._open: dict[object, Any] = {}

    def get(self, path: Path, opener: Callable[[Path], Any]) -> Any:
        key = path, opener
        handle = self._open.pop(key) if key in self._open else opener(path)
        self._open[key] = handle
        if len(self._open) > _MOST_OPEN:
            self._open.pop(next(iter(self._open))).close()
        return handle

    def close(self) -> None:
        while self._open:
            with contextlib.suppress(OSError, RuntimeError):
                self._open.popitem()[1].close()


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    # netCDF4 and h5py raise any of these for a damaged file.
    except (OSError, RuntimeError, ValueError, KeyError, IndexError, AttributeError, TypeError) as error:
        said = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise FormatError(f"cannot be read ({said[:200]})", file=path, remedy=UNFINISHED) from error


@contextlib.contextmanager
def without_locks() -> Iterator[None]:
    """Lustre and GPFS may refuse HDF5's locks. netCDF4 has only this switch, which no model may inherit."""
    is_set_here = _LOCKING not in os.environ
    os.environ.setdefault(_LOCKING, "FALSE")
    try:
        yield
    finally:
        if is_set_here:
            del os.environ[_LOCKING]
