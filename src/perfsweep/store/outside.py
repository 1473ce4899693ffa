"""The files outside the store that a build or a program read, and whether they have changed since."""

import contextlib
import os
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from perfsweep.errors import ConfigError
from perfsweep.store.files import load, save
from perfsweep.store.hashes import FileHashes
from perfsweep.store.layout import Store

#: In a build's folder, and in a binary's folder of measurements.
READ = "read.json"
#: The state of a file that is known to have changed since it was read.
EARLIER = "earlier"
#: A larger file is known by its size and date, since hashing it would hold up every node that reads it.
_HASHED_BYTES = 256 * 2**20


@dataclass
class Read:
    #: Where the files were looked at, and when, in seconds since 1970.
    host: str = ""
    moment: float = 0.0
    #: The state of each, which is empty if it was missing. A path inside the study is relative to that.
    files: dict[str, str] = field(default_factory=dict)


def is_system_file(path: str) -> bool:
    """The operating system's own. It may differ between a login node and the others."""
    is_local = path.startswith("/usr/local/")
    return path.startswith(("/usr/", "/lib", "/bin/", "/sbin/", "/etc/")) and not is_local


def read_in(folder: Path) -> Read:
    return load(folder / READ, Read) if (folder / READ).exists() else Read()


class Outside:
    def __init__(self, store: Store, hashes: FileHashes) -> None:
        self.study, self.hashes = store.study.absolute(), hashes

    def note(self, folder: Path, paths: Iterable[str], edited: Iterable[str] = ()) -> None:
        """Beside those that the folder has noted already. `edited` ones have changed since they were read."""
        states = {name: self.state(name) for name in map(self._name, sorted(paths))}
        states |= dict.fromkeys(map(self._name, edited), EARLIER)
        files = {name: state for name, state in states.items() if name.isprintable()} | read_in(folder).files
        save(folder / READ, Read(os.uname().nodename, time.time(), files))

    def changes(self, read: Read) -> dict[str, str]:
        """The present state of each file that is no longer as it was."""
        states = {name: self.state(name) for name in read.files}
        return {
            name: state
            for name, state in states.items()
            if read.files[name] == EARLIER
            or (state != read.files[name] and self._is_change(self.study / name, read))
        }

    def state(self, name: str) -> str:
        path = self.study / name
        with contextlib.suppress(OSError, ConfigError):
            if path.is_file():
                status = path.stat()
                if is_system_file(name) or status.st_size > _HASHED_BYTES:
                    return f"{status.st_size} {int(status.st_mtime)}"
                return self.hashes.of(path)
        return ""

    def _name(self, path: str) -> str:
        return os.path.relpath(path, self.study) if Path(path).is_relative_to(self.study) else path

    def _is_change(self, path: Path, read: Read) -> bool:
        """Another node may have its own version of a file, or none. So there it must have changed since."""
        try:
            if read.host == os.uname().nodename:
                return path.parent.exists()
            links = [each for each in (path, *path.parents) if each.is_symlink()]
            latest = (path if path.exists() else path.parent).stat().st_ctime
            return max([latest, *(link.lstat().st_ctime for link in links)]) > read.moment
        except OSError:
            return False
