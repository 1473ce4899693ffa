"""Hashes of files' content, remembered for as long as a file stays untouched."""

import contextlib
import os
import time
from pathlib import Path

import msgspec

from perfsweep.errors import ConfigError, StoreError
from perfsweep.folders.disk import Blob
from perfsweep.store.files import checksum, write_atomically

#: A file this young could change again without its times changing.
_SETTLED_NS = 2 * 10**9


def stamp(status: os.stat_result) -> str:
    """The change time cannot be set back, unlike the modification time."""
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


class FileHashes:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.earlier: dict[str, str] = {}
        self.used: dict[str, str] = {}
        with contextlib.suppress(OSError, msgspec.MsgspecError):
            self.earlier = msgspec.json.decode(path.read_bytes(), type=dict[str, str])

    def of(self, path: Path) -> str:
        try:
            status = path.stat()
            key = stamp(status)
            if not (known := self.used.get(key) or self.earlier.get(key)):
                known = checksum(path)
        except OSError as error:
            remedy = "Fix its permissions, or leave it out with `exclude`."
            raise ConfigError(f"cannot be read: {error.strerror}", file=path, remedy=remedy) from error
        if time.time_ns() - status.st_ctime_ns > _SETTLED_NS:
            self.used[key] = known
        return known

    def of_blob(self, blob: Blob) -> str:
        if blob.name not in self.used:
            self.used[blob.name] = self.earlier.get(blob.name) or checksum(blob.check_out())
        return self.used[blob.name]

    def remember(self) -> None:
        if self.used.keys() - self.earlier.keys():
            with contextlib.suppress(StoreError):
                write_atomically(self.path, msgspec.json.encode(self.used))
