"""A git repository of the user's. Nothing here writes to it or to its working tree."""

import functools
import os
from pathlib import Path

from perfsweep.folders.disk import DISK
from perfsweep.git import git, git_text

#: Large, and never part of a source.
_NOT_SEARCHED = ("**/results/store/", "**/results/cache/", ".snakemake/", ".venv/")


class Repository:
    def __init__(self, git_folder: Path, top: Path) -> None:
        """`top` is where its files belong. A submodule that was moved or removed has none there now."""
        self.git_folder, self.top = git_folder, top

    @classmethod
    def around(cls, folder: Path) -> "Repository":
        git_folder = git_text(folder, "rev-parse", "--absolute-git-dir")
        return cls(Path(git_folder), Path(git_text(folder, "rev-parse", "--show-toplevel")))

    def ask(self, scratch: Path, *arguments: str, stdin: bytes = b"") -> list[str]:
        """The fields that a command prints with -z. `scratch` takes the index and the working tree."""
        (scratch / "tree").mkdir(exist_ok=True)
        places = {
            "GIT_DIR": str(self.git_folder),
            "GIT_WORK_TREE": str(scratch / "tree"),
            "GIT_INDEX_FILE": str(scratch / "index"),
        }
        return _fields(git(scratch / "tree", *arguments, env=places, stdin=stdin))

    @functools.cached_property
    def untracked(self) -> list[Path]:
        """Files and clones, whether git ignores them or not."""
        if not (self.top / ".git").exists():
            return []
        options = (f"--exclude={pattern}" for pattern in _NOT_SEARCHED)
        return [self.top / name for name in _fields(git(self.top, "ls-files", "-z", "--others", *options))]

    @functools.cached_property
    def clones(self) -> list[Path]:
        """As manage_externals makes them. Those in a build folder are the build's own."""
        clones = (path for path in self.untracked if os.path.lexists(path / ".git"))
        return [clone for clone in clones if not any(map(DISK.is_generated, self._folders_above(clone)))]

    def submodule(self, name: str, folder: Path) -> "Repository | None":
        """None if it was never checked out. git keeps it under its name, wherever its folder has gone."""
        kept = self.git_folder / "modules" / name
        if name and (kept / "HEAD").exists():
            return Repository(kept, folder)
        return Repository.around(folder) if (folder / ".git").exists() else None

    def _folders_above(self, path: Path) -> list[Path]:
        return [self.top / folder for folder in path.relative_to(self.top).parents[:-1]]


def _fields(printed: bytes) -> list[str]:
    return os.fsdecode(printed).split("\0")[:-1]
