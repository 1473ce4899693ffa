"""Puts a variant's inputs into a fresh run folder, and takes the untouched ones out again."""

import os
import shutil
from pathlib import Path

from perfsweep.errors import PerfsweepError
from perfsweep.store.layout import CONTENT, Store
from perfsweep.store.plan import Staged

#: Of a staged file. With an old time, any write shows, however soon it comes.
STAGED_TIME = 1e9


def stage(inputs: list[Staged], folder: Path, store: Store, built: Path) -> dict[Path, int]:
    """Returns each copied file with its time of change."""
    copies: list[Path] = []
    folder.mkdir()
    for staged in inputs:
        item, target = staged.input, folder / staged.input.name
        if item.built or item.link:
            origin = (built / "source" if item.built else store.study) / item.origin
        else:
            origin = store.copy(staged.content) / CONTENT
        if not origin.exists():
            remedy = "Check that the build makes it." if item.built else "Run the command again."
            raise PerfsweepError(f"input '{item.origin}' does not exist", remedy=remedy)
        target.parent.mkdir(parents=True, exist_ok=True)
        if item.link:
            target.symlink_to(origin.absolute())
        elif origin.is_dir():
            shutil.copytree(origin, target, symlinks=True, dirs_exist_ok=True)
            copies += [path for path in target.rglob("*") if path.is_file()]
        else:
            copies.append(Path(shutil.copy(origin, target)))
        if item.alias:
            (folder / item.alias).symlink_to(item.name)
    for path in copies:
        os.utime(path, (0, STAGED_TIME))
    return {path: path.lstat().st_mtime_ns for path in copies}


def unstage(copies: dict[Path, int]) -> None:
    """The store holds them once already."""
    for path, modified in copies.items():
        if os.path.lexists(path) and path.lstat().st_mtime_ns == modified:
            path.unlink()
