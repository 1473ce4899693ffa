"""Lists, hashes and copies source folders and inputs."""

import functools
import hashlib
import os
import shutil
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pathspec

from perfsweep import limits
from perfsweep.errors import ConfigError, StoreError, unwritable
from perfsweep.store.files import digest
from perfsweep.store.hashes import FileHashes, stamp

#: Version control, editors' files, and what an earlier build by hand left behind.
LEFT_OUT = (
    *(".git", ".svn/", ".hg/", ".snakemake/", ".venv/", ".toolchain/", "__pycache__/", ".DS_Store"),
    *("*~", ".*.sw?", ".nfs*", "slurm-*.out", "*.o", "*.mod", "*.smod", "/CMakeCache.txt", "CMakeFiles/"),
)
_STUDY_FILES = ("results", "Snakefile", "slurm", "profiles/default", "config/runs.yaml", "config/sites")


@dataclass(frozen=True)
class Entry:
    path: str
    kind: Literal["folder", "file", "program", "link"]
    #: A file's hash, or a link's target.
    content: str = ""
    #: Where a file is copied from, and its state when it was hashed; or its bytes, or how to get them.
    origin: tuple[Path, str] | bytes | Callable[[], bytes] = b""


@dataclass
class Tree:
    entries: list[Entry]

    @functools.cached_property
    def key(self) -> str:
        return digest([(ascii(entry.path), entry.kind, ascii(entry.content)) for entry in self.entries])

    @functools.cached_property
    def files(self) -> int:
        return sum(entry.kind in ("file", "program") for entry in self.entries)

    def is_in(self, folder: Path) -> bool:
        """A scratch purge takes old files out of a copy."""
        return folder.exists() and all(os.path.lexists(folder / entry.path) for entry in self.entries)

    def copy_to(self, folder: Path) -> None:
        """The folder appears whole or not at all."""
        draft = folder.with_name(f".{folder.name}.{uuid.uuid4().hex[:8]}")
        try:
            draft.mkdir(parents=True)
            for entry in self.entries:
                _write(entry, draft / entry.path)
            draft.rename(folder)
        except OSError as error:
            raise unwritable(error, folder) from error
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def source_tree(source: Path, study: Path, patterns: Sequence[str], hashes: FileHashes) -> Tree:
    """Without version control, build folders, the study's own files, and what `patterns` name."""
    spec = pathspec.GitIgnoreSpec.from_lines([*LEFT_OUT, *patterns])
    own = {study.resolve() / name for name in _STUDY_FILES}

    def skips(path: Path, name: str, is_folder: bool) -> bool:
        ignored = spec.check_file(name + "/" * is_folder).include
        if ignored is not None or path in own:
            return ignored is not False
        return is_folder and any(
            os.path.lexists(path / mark) for mark in ("CMakeCache.txt", "store/raw", "pyvenv.cfg")
        )

    root = source.resolve()
    found: list[tuple[str, Path, str]] = []
    size = 0
    for name, path, link in _walk(root, "", root, (root,), skips):
        found.append((name, path, link))
        size += 0 if link else path.stat().st_size
        if len(found) > limits.SOURCE_FILES or size > limits.SOURCE_BYTES:
            cause = f"holds more than {limits.SOURCE_FILES:,} files or {limits.SOURCE_BYTES // 2**30} GiB"
            remedy = f"Leave out data and build folders with `exclude`; the limit was passed at '{name}'."
            raise ConfigError(cause, file=source, remedy=remedy)
    return Tree([_entry(name, path, link, hashes) for name, path, link in found])


def single_tree(path: Path, name: str, hashes: FileHashes) -> Tree:
    """One file or folder, whole, under a new name."""
    real = path.resolve()
    if not (real.is_dir() or real.is_file()):
        raise ConfigError("is neither a file nor a folder", file=path, remedy="Name a regular file.")
    below = _walk(real, f"{name}/", real, (real,), lambda *_: False) if real.is_dir() else ()
    return Tree([_entry(own, origin, link, hashes) for own, origin, link in [(name, real, ""), *below]])


def text_tree(name: str, data: bytes) -> Tree:
    return Tree([Entry(name, "file", hashlib.sha256(data).hexdigest()[:32], data)])


def _walk(
    folder: Path, prefix: str, root: Path, above: tuple[Path, ...], skips: Callable[[Path, str, bool], bool]
) -> Iterator[tuple[str, Path, str]]:
    """Names, real paths and link targets. Links out of the tree are followed, or builds would write there."""
    try:
        children = sorted(folder.iterdir())
    except OSError as error:
        remedy = "Fix its permissions, or leave it out with `exclude`."
        raise ConfigError(f"cannot be read: {error.strerror}", file=folder, remedy=remedy) from error
    for child in children:
        name = prefix + child.name
        real = Path(os.path.realpath(child)) if child.is_symlink() else child
        is_folder = real.is_dir()
        if skips(real, name, is_folder):
            continue
        if real != child and real.is_relative_to(root) and folder.is_relative_to(root):
            yield name, real, os.path.relpath(real, folder)
        elif is_folder and not any(ancestor.is_relative_to(real) for ancestor in above):
            yield name, real, ""
            yield from _walk(real, f"{name}/", root, (*above, real), skips)
        elif real.is_file():
            yield name, real, ""


def _entry(name: str, path: Path, link: str, hashes: FileHashes) -> Entry:
    if link:
        return Entry(name, "link", link)
    if path.is_dir():
        return Entry(name, "folder")
    status = path.stat()
    return Entry(
        name, "program" if status.st_mode & 0o100 else "file", hashes.of(path), (path, stamp(status))
    )


def _write(entry: Entry, target: Path) -> None:
    if entry.kind == "folder":
        target.mkdir()
    elif entry.kind == "link":
        target.symlink_to(entry.content)
    elif isinstance(entry.origin, bytes):
        target.write_bytes(entry.origin)
    elif callable(entry.origin):
        target.write_bytes(entry.origin())
        target.chmod(0o755 if entry.kind == "program" else 0o644)
    else:
        origin, hashed = entry.origin
        shutil.copyfile(origin, target)
        status = origin.stat()
        if stamp(status) != hashed:
            raise StoreError(
                "changed while it was being copied", file=origin, remedy="Run the command again."
            )
        # Generated files must stay newer than what they were made from, or make remakes them.
        os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
        target.chmod(0o755 if entry.kind == "program" else 0o644)
