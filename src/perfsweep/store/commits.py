"""Lists a source folder as a git commit has it. The working tree is neither read nor changed."""

import functools
import os
import posixpath
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

import pathspec

from perfsweep.errors import ConfigError
from perfsweep.git import git, git_text
from perfsweep.store.trees import LEFT_OUT, Entry, Tree

_LINK, _SUBMODULE, _PROGRAM = "120000", "160000", "100755"


def commit_tree(source: Path, commit: str, patterns: Sequence[str]) -> Tree:
    spec = pathspec.GitIgnoreSpec.from_lines([*LEFT_OUT, *patterns])
    top = Path(git_text(source, "rev-parse", "--show-toplevel"))
    inside = git_text(source, "rev-parse", "--show-prefix").rstrip("/")
    files = [entry for entry in _entries(top, commit, (inside,), "") if not spec.match_file(entry.path)]
    folders = {str(parent) for entry in files for parent in PurePosixPath(entry.path).parents[:-1]}
    entries = [*files, *(Entry(name, "folder") for name in folders)]
    return Tree(sorted(entries, key=lambda entry: entry.path.split("/")))


def _entries(top: Path, commit: str, paths: tuple[str, ...], name: str) -> Iterator[Entry]:
    """The files at the last of `paths`, under a new name. The others are those that led to it by links."""
    inside = paths[-1]
    for line in git_text(top, "ls-tree", "-r", "-z", commit, "--", inside or ".").split("\0")[:-1]:
        about, _, path = line.partition("\t")
        mode, _, content = about.split()
        own = posixpath.normpath(posixpath.join(name, posixpath.relpath(path, inside or ".")))
        read = functools.partial(git, top, "cat-file", "blob", content)
        if mode == _SUBMODULE:
            yield from _submodule(top / path, content, own)
        elif mode != _LINK:
            yield Entry(own, "program" if mode == _PROGRAM else "file", content, read)
        else:
            link = os.fsdecode(read())
            target = posixpath.normpath(posixpath.join(posixpath.dirname(path), link))
            if target.startswith(("/", "../")) or target == "..":
                yield Entry(own, "link", os.path.normpath(top / target))
            elif PurePosixPath(target).is_relative_to(inside):
                yield Entry(own, "link", link)
            elif not any(PurePosixPath(each).is_relative_to(target) for each in paths):
                yield from _entries(top, commit, (*paths, target), own)


def _submodule(folder: Path, commit: str, name: str) -> Iterator[Entry]:
    """One that was never checked out is as empty as it is in the working tree."""
    if (folder / ".git").exists():
        try:
            yield from _entries(folder, commit, ("",), name)
        except ConfigError as error:
            cause = f"the submodule lacks the commit {commit:.12}"
            raise ConfigError(cause, file=folder, remedy="Run `git fetch` in it.") from error
