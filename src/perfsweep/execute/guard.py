"""Makes sure that the files which a job reads in place are those that it was planned for."""

import functools
from collections.abc import Mapping
from pathlib import Path

from perfsweep.errors import PerfsweepError
from perfsweep.store.files import count_files
from perfsweep.store.hashes import FileHashes
from perfsweep.store.layout import CONTENT, Store
from perfsweep.store.outside import Outside, read_in
from perfsweep.store.plan import VariantPlan
from perfsweep.store.records import Execution
from perfsweep.store.trees import Tree, single_tree

_AGAIN = "Run the same command again."


def check_scripts(scripts: Mapping[str, str], store: Store) -> None:
    """To be called once they have been sourced."""
    if not scripts:
        return
    hashes = FileHashes(store.hashes)
    for name, content in scripts.items():
        if hashes.of(store.study / name) != content:
            raise PerfsweepError(f"'{name}' changed after the job was planned", remedy=_AGAIN)


def check_copy(key: str, files: int, store: Store) -> None:
    if count_files(store.copy(key)) < files:
        cause = "has lost files since the job was planned, as in a scratch purge"
        raise PerfsweepError(cause, file=store.copy(key), remedy=_AGAIN)


class Guard:
    """Watches one variant's linked inputs, wrappers and libraries, and all else that it was seen to read."""

    def __init__(self, planned: VariantPlan, store: Store, folder: Path) -> None:
        """`folder` is its binary's folder of measurements."""
        self.planned, self.store, self.folder = planned, store, folder
        linked = [staged for staged in planned.inputs if staged.input.link and not staged.input.built]
        self.linked = {staged.input.origin: staged.content for staged in linked}
        self.names = [*self.linked, *filter(self._is_shared, planned.in_place)]
        self.seen: dict[str, Tree] = {}

    @functools.cached_property
    def hashes(self) -> FileHashes:
        return FileHashes(self.store.hashes)

    def covers(self, path: str) -> bool:
        """Whether the plan knows that file already."""
        known = (self.store.study / name for name in (*self.linked, *self.planned.in_place))
        return any(Path(path).resolve().is_relative_to(each.resolve()) for each in known)

    def note(self, paths: list[str]) -> None:
        Outside(self.store, self.hashes).note(self.folder, paths)

    def before(self) -> None:
        self._check_read("after the job was planned")
        for staged in self.planned.inputs:
            if not (staged.input.link or staged.input.built):
                check_copy(staged.content, staged.files, self.store)
        self.seen = self._look()
        for name, tree in self.seen.items():
            if not (self._is_as_planned(name, tree) or self._is_folder(name)):
                raise PerfsweepError(f"'{name}' changed after the job was planned", remedy=_AGAIN)

    def after(self, record: Execution) -> None:
        """A program may well write into a linked folder, so that result stands until the next call."""
        self._check_read("while the program ran")
        for name, tree in self._look().items():
            if tree == self.seen[name] and self._is_as_planned(name, tree):
                continue
            if not self._is_folder(name):
                remedy = _AGAIN
                if name in self.linked:
                    remedy += " If the program writes to it, remove `link`."
                raise PerfsweepError(f"'{name}' changed while the program ran", remedy=remedy)
            record.provisional = True
            record.warnings.append(
                f"The linked folder {name} has changed, so the next call measures it again."
            )

    def _check_read(self, when: str) -> None:
        for name in Outside(self.store, self.hashes).changes(read_in(self.folder)):
            raise PerfsweepError(f"'{name}' changed {when}", remedy=_AGAIN)

    def _look(self) -> dict[str, Tree]:
        """A tree has each file's time of change, which shows an edit that was undone."""
        return {name: single_tree(self.store.study / name, CONTENT, self.hashes) for name in self.names}

    def _is_as_planned(self, name: str, tree: Tree) -> bool:
        if name in self.linked:
            return tree.key == self.linked[name]
        return tree.entries[0].content == self.planned.in_place[name]

    def _is_folder(self, name: str) -> bool:
        return (self.store.study / name).is_dir()

    def _is_shared(self, name: str) -> bool:
        """A compute node may have its own version of a login node's file, or none."""
        if not self.planned.allocation:
            return True
        path = Path(name)
        if not path.exists():
            return False
        edited = max(path.stat().st_ctime, path.lstat().st_ctime) > self.store.plan.stat().st_mtime
        return edited or self.hashes.of(path) == self.planned.in_place[name]
