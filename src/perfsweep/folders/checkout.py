"""One commit's files, checked out by git into a temporary folder as far as they are needed."""

import functools
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from perfsweep.errors import ConfigError
from perfsweep.folders.disk import Blob
from perfsweep.folders.repository import Repository

#: The attributes with which a checkout writes something other than the stored bytes.
_CONVERTING = ("filter", "ident", "eol", "working-tree-encoding")
_UNCONVERTED = ("unspecified", "unset", "lf")


@dataclass(frozen=True)
class Tracked:
    mode: str
    hash: str
    size: int


class Checkout:
    """Files are named from the repository's top."""

    def __init__(self, repository: Repository, commit: str) -> None:
        self.repository, self.commit = repository, commit
        self._scratch = tempfile.TemporaryDirectory(prefix="perfsweep-")
        self.tracked: dict[str, Tracked] = {}
        for line in self._ask("ls-tree", "-r", "-z", "--long", commit):
            about, _, name = line.partition("\t")
            mode, _, content, size = about.split()
            self.tracked[name] = Tracked(mode, content, int(size) if size.isdigit() else 0)
        self._ask("read-tree", commit)
        self._wanted: set[str] = set()

    def blob(self, name: str) -> Blob:
        self._wanted.add(name)
        content = " ".join([self.tracked[name].hash, *self._conversions.get(name, [])])
        return Blob(content, self.tracked[name].size, functools.partial(self._check_out, name))

    def link_target(self, name: str) -> Path:
        return self._check_out(name, alone=True).readlink()

    def submodule_name(self, path: str) -> str:
        """Empty for a clone that was added without `git submodule`."""
        try:
            settings = self._ask("config", "-z", "--list", f"--blob={self.commit}:.gitmodules")
        except ConfigError:
            return ""
        keys = (each.partition("\n")[0] for each in settings if each.endswith(f".path\n{path}"))
        return next(keys, "").removeprefix("submodule.").removesuffix(".path")

    @functools.cached_property
    def _conversions(self) -> dict[str, list[str]]:
        fields = self._ask("check-attr", "-z", "--stdin", "--cached", *_CONVERTING, names=[*self.tracked])
        found: dict[str, list[str]] = {}
        for name, attribute, value in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
            if value not in _UNCONVERTED:
                found.setdefault(name, []).append(f"{attribute}={value}")
        return found

    def _check_out(self, name: str, alone: bool = False) -> Path:
        """Together with all others that may be asked for, since each start of git takes milliseconds."""
        path = Path(self._scratch.name, "tree", name)
        if not os.path.lexists(path):
            names = [name] if alone else sorted({name, *self._wanted})
            self._ask("-c", "core.symlinks=true", "checkout-index", "--force", "-z", "--stdin", names=names)
            self._wanted.difference_update(names)
        return path

    def _ask(self, *arguments: str, names: list[str] | None = None) -> list[str]:
        stdin = os.fsencode("".join(f"{name}\0" for name in names or []))
        return self.repository.ask(Path(self._scratch.name), *arguments, stdin=stdin)
