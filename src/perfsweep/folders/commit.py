"""The folders as they would be with one commit checked out, and its submodules updated."""

from collections import defaultdict
from pathlib import Path

from perfsweep.errors import ConfigError
from perfsweep.folders.checkout import Checkout
from perfsweep.folders.disk import DISK, Blob, Disk, Kind
from perfsweep.folders.repository import Repository

_SUBMODULE = "160000"
_KINDS: dict[str, Kind] = {"120000": "link", "100755": "program"}
#: As Linux has it.
_MOST_LINKS = 40


class Commit(Disk):
    """All outside the repository is as on disk, and so are the clones inside it that it does not track."""

    def __init__(self, repository: Repository, commit: str, with_untracked: bool = False) -> None:
        self.repository, self.top, self.with_untracked = repository, repository.top, with_untracked
        self.checkout = Checkout(repository, commit)
        self._folders: dict[Path, set[Path]] = defaultdict(set)
        self._names = {self.top / name: name for name in self.checkout.tracked}
        for path in self._names:
            self._add(path)
        #: The paths from which on another view holds.
        self._others: dict[Path, Disk | None] = {}
        for path in repository.untracked if with_untracked else repository.clones:
            if path not in self._folders and self._names.keys().isdisjoint([path, *path.parents]):
                self._add(path)
                self._others[path] = DISK

    def kind(self, path: Path) -> Kind:
        if (view := self._view(path)) is not self:
            return view.kind(path) if view else ""
        if path in self._names:
            return _KINDS.get(self.checkout.tracked[self._names[path]].mode, "file")
        return "folder" if path in self._folders or path == self.top else ""

    def children(self, folder: Path) -> list[Path]:
        if (view := self._view(folder)) is not self:
            return view.children(folder) if view else []
        return sorted(self._folders.get(folder, []))

    def target(self, link: Path) -> Path:
        view = self._view(link)
        return (
            view.target(link) if view and view is not self else self.checkout.link_target(self._names[link])
        )

    def blob(self, file: Path) -> Blob | None:
        if (view := self._view(file)) and view is not self:
            return view.blob(file)
        return self.checkout.blob(self._names[file])

    def resolve(self, path: Path) -> Path:
        real, parts, links = Path("/"), [*path.absolute().parts], 0
        while parts:
            part = parts.pop(0)
            real = real.parent if part == ".." else real / part
            if links < _MOST_LINKS and self.kind(real) == "link":
                real, parts, links = real.parent, [*self.target(real).parts, *parts], links + 1
        return real

    def _add(self, path: Path) -> None:
        while path != self.top and path not in self._folders[path.parent]:
            self._folders[path.parent].add(path)
            path = path.parent

    def _view(self, path: Path) -> Disk | None:
        """None inside a submodule that was never checked out."""
        for above in (path, *path.parents):
            name = self._names.get(above)
            if name and above not in self._others and self.checkout.tracked[name].mode == _SUBMODULE:
                self._others[above] = self._submodule(name)
            if above in self._others:
                return self._others[above]
            if name or above in self._folders or above == self.top:
                return self
        return DISK

    def _submodule(self, name: str) -> "Commit | None":
        folder, commit = self.top / name, self.checkout.tracked[name].hash
        if not (repository := self.repository.submodule(self.checkout.submodule_name(name), folder)):
            return None
        try:
            return Commit(repository, commit, self.with_untracked)
        except ConfigError as error:
            remedy = f"Run `git --git-dir={repository.git_folder} fetch`."
            raise ConfigError(
                f"the submodule lacks the commit {commit:.12}", file=folder, remedy=remedy
            ) from error


class Views:
    """Keeps what git has said, for one planning."""

    def __init__(self) -> None:
        self._repositories: dict[Path, Repository] = {}
        self._commits: dict[tuple[Path, str, bool], Commit] = {}

    def of(self, source: Path, commit: str, with_untracked: bool = False) -> Disk:
        """Without a commit, the folders as they are."""
        if not commit:
            return DISK
        if source not in self._repositories:
            self._repositories[source] = Repository.around(source)
        key = (source, commit, with_untracked)
        if key not in self._commits:
            self._commits[key] = Commit(self._repositories[source], commit, with_untracked)
        return self._commits[key]
