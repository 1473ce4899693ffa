"""The folder in which one setup is built again after each edit. Its path stays, as CMake demands."""

import filecmp
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from perfsweep.store.files import count_files, link_or_copy, load, save
from perfsweep.store.hashes import FileHashes
from perfsweep.store.layout import Store
from perfsweep.store.outside import READ, Outside, read_in
from perfsweep.store.plan import Build
from perfsweep.store.records import BUILD_LOG

#: Holds the remarks on the files that the last build did not compile.
EARLIER_REMARKS = "earlier-remarks.log"
#: make does not notice a change of its own rules.
_RULES = re.compile(r"(?i)(gnu)?makefile.*|make\.\w+.*|.*\.(mk|mak|make)")
_INTERMEDIATE = ("*.o", "*.mod", "*.smod", "*.a", "CMakeFiles")
_REMARK = re.compile(r"(\S+?):\d+:\d+: (?:missed|optimized|note|remark): ")


@dataclass
class _Finished:
    """Exists only while no build is under way in the folder."""

    sources: list[str]
    files: int
    remarks: list[str]
    #: Object files and CMake's cache hold the folder's whole path.
    place: str


class IncrementalFolder:
    def __init__(self, build: Build, store: Store) -> None:
        self.build, self.pristine = build, store.copy(build.source)
        # As long as an attempt's path, so that one can stand for the other inside a binary.
        self.folder = store.build(build.incremental_key).absolute() / "build.0"
        self.source, self._state = self.folder / "source", self.folder / "finished.json"
        self._names = sorted(_entries(self.pristine))
        self._remarks: list[str] = []
        self._outside = Outside(store, FileHashes(store.hashes))

    def update(self) -> bool:
        """Brings the edits in. False if it had to start afresh."""
        last = load(self._state, _Finished) if self._state.exists() else None
        self._state.unlink(missing_ok=True)
        # make does not know most of the files that it depends on outside the sources.
        if last and (last.place != ascii(self.folder) or self._outside.changes(read_in(self.folder))):
            last = None
        if last and count_files(self.source) >= last.files and {*last.sources} <= {*map(ascii, self._names)}:
            changed = [name for name in self._names if not _is_same(self.pristine / name, self.source / name)]
            if not any(
                _RULES.fullmatch(Path(name).name) or (self.pristine / name).is_symlink() for name in changed
            ):
                for name in changed:
                    (self.source / name).parent.mkdir(parents=True, exist_ok=True)
                    (self.source / name).unlink(missing_ok=True)
                    shutil.copy(self.pristine / name, self.source / name)
                # A makefile that exits 0 after an error must not leave the last program in its place.
                if (binary := Path(os.path.normpath(self.source / self.build.binary))).is_relative_to(
                    self.source
                ):
                    binary.unlink(missing_ok=True)
                self._remarks = _without(last.remarks, {Path(name).name for name in changed})
                return True
        self.reset()
        return False

    def reset(self) -> None:
        self._remarks = []
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.copytree(self.pristine, self.source, symlinks=True)

    def finish(self, attempt: Path, is_whole: bool) -> None:
        """Gives the attempt what a clean build would have left there, apart from object files."""
        lines = (attempt / BUILD_LOG).read_text(errors="replace").splitlines()
        fresh = [line.rpartition("/build.0/source/")[2] for line in lines if _REMARK.match(line)]
        earlier = _without(self._remarks, set(map(_file_of, fresh)))
        if earlier:
            (attempt / EARLIER_REMARKS).write_text("\n".join(earlier) + "\n")
        own, other = (os.fsencode(f"{each.parent.name}/{each.name}") for each in (self.folder, attempt))

        def copy(origin: str, target: str) -> None:
            name = os.path.relpath(origin, self.source)
            if _is_same(self.pristine / name, Path(origin)):
                link_or_copy(str(self.pristine / name), target)
            elif Path(origin).is_file():
                # A program must find its own libraries and data, and not those of a later edit.
                Path(target).write_bytes(Path(origin).read_bytes().replace(own, other))
                shutil.copystat(origin, target)

        left_out = shutil.ignore_patterns(*_INTERMEDIATE)
        shutil.copytree(self.source, attempt / "source", symlinks=True, ignore=left_out, copy_function=copy)
        save(attempt / READ, read_in(self.folder))
        (attempt / BUILD_LOG).write_bytes((attempt / BUILD_LOG).read_bytes().replace(own, other))
        if is_whole:
            names, files = [*map(ascii, self._names)], count_files(self.source)
            save(self._state, _Finished(names, files, earlier + fresh, ascii(self.folder)))

    def fits(self, attempt: Path) -> bool:
        return len(str(attempt.absolute())) == len(str(self.folder))


def _entries(folder: Path) -> list[str]:
    return [
        str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_symlink() or path.is_file()
    ]


def _is_same(one: Path, other: Path) -> bool:
    if one.is_symlink() or other.is_symlink():
        return one.is_symlink() and other.is_symlink() and one.readlink() == other.readlink()
    if not (one.is_file() and other.is_file()) or one.stat().st_mode != other.stat().st_mode:
        return False
    filecmp.clear_cache()
    return filecmp.cmp(one, other, shallow=False)


def _file_of(remark: str) -> str:
    return Path(remark.partition(":")[0]).name


def _without(remarks: list[str], files: set[str]) -> list[str]:
    return [line for line in remarks if _file_of(line) not in files]
