"""The folders as they are now. Paths are absolute."""

import os
import stat
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePath
from typing import Literal

from perfsweep.errors import ConfigError

#: Empty for what is missing, and for devices, pipes and sockets.
Kind = Literal["folder", "file", "program", "link", ""]
#: A folder that holds one of these was made by CMake, perfsweep or venv.
_GENERATED = ("CMakeCache.txt", "store/raw", "pyvenv.cfg")


@dataclass(frozen=True)
class Blob:
    """A file that has to come from git."""

    #: Equal for equal content.
    name: str
    size: int
    #: Gives the path of a temporary file with its content.
    check_out: Callable[[], Path]


class Disk:
    def kind(self, path: Path) -> Kind:
        try:
            mode = path.lstat().st_mode
        except OSError:
            return ""
        if stat.S_ISREG(mode):
            return "program" if mode & stat.S_IXUSR else "file"
        return "folder" if stat.S_ISDIR(mode) else "link" if stat.S_ISLNK(mode) else ""

    def children(self, folder: Path) -> list[Path]:
        try:
            return sorted(folder.iterdir())
        except OSError as error:
            remedy = "Fix its permissions, or leave it out with `exclude`."
            raise ConfigError(f"cannot be read: {error.strerror}", file=folder, remedy=remedy) from error

    def target(self, link: Path) -> Path:
        return link.readlink()

    def resolve(self, path: Path) -> Path:
        """Without links, unless they form a circle."""
        return Path(os.path.realpath(path))

    def blob(self, file: Path) -> Blob | None:
        """None for a file that is read where it lies."""
        return None

    def exists(self, path: Path) -> bool:
        return self.kind(self.resolve(path)) not in ("", "link")

    def is_generated(self, folder: Path) -> bool:
        return any(self.kind(folder / mark) for mark in _GENERATED)

    def matches(self, folder: Path, pattern: str) -> list[str]:
        """The paths that a shell would find from `folder` for a wildcard pattern."""
        found = [PurePath()]
        for part in PurePath(pattern).parts:
            if any(mark in part for mark in "*?["):
                found = [path / name for path in found for name in self._matching(folder / path, part)]
            else:
                found = [path / part for path in found]
        return [str(path) for path in found if self.exists(folder / path)]

    def _matching(self, folder: Path, pattern: str) -> list[str]:
        real = self.resolve(folder)
        names = [child.name for child in self.children(real)] if self.kind(real) == "folder" else []
        visible = (name for name in names if pattern.startswith(".") or not name.startswith("."))
        return [name for name in visible if fnmatchcase(name, pattern)]


DISK = Disk()
