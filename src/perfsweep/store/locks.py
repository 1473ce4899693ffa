"""Locks that end with their process, so none is ever left to remove by hand."""

import contextlib
import errno
import fcntl
import os
from collections.abc import Iterator
from pathlib import Path

from perfsweep.errors import unwritable


def is_locked(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            os.lockf(file.fileno(), os.F_TEST, 0)
    except OSError as error:
        return isinstance(error, BlockingIOError | PermissionError) and error.filename is None
    return False


@contextlib.contextmanager
def locked(path: Path, shared: bool = False, wait: bool = True) -> Iterator[bool]:
    """Gives False if another process holds it and `wait` is off.

    On a file system without locks, work may be done twice, but never in one folder.
    """
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    except OSError as error:
        raise unwritable(error, path.parent) from error
    try:
        free = True
        try:
            fcntl.lockf(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
        except OSError as error:
            free = error.errno not in (errno.EACCES, errno.EAGAIN)
        yield free
    finally:
        os.close(file)
