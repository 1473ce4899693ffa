"""A throwaway git repository above a build's sources, for builds that ask git for their version."""

import contextlib
import shutil
from collections.abc import Iterator
from pathlib import Path

from perfsweep.errors import ConfigError
from perfsweep.git import EDITED, git, git_text


@contextlib.contextmanager
def history_in(folder: Path, origin: Path, commit: str) -> Iterator[None]:
    """It borrows the history of `origin`, and nothing that the build does to it can reach there.

    It is not in the sources' own folder, since many builds fetch their submodules if they find `.git` there.
    """
    own = folder / ".git"
    shutil.rmtree(own, ignore_errors=True)
    try:
        # Most builds need no git, and a compute node may have none.
        with contextlib.suppress(ConfigError):
            if commit:
                _clone(origin, own.absolute(), commit)
        yield
    finally:
        shutil.rmtree(own, ignore_errors=True)


def _clone(origin: Path, own: Path, commit: str) -> None:
    top, revision = git_text(origin, "rev-parse", "--show-toplevel"), commit.removesuffix(EDITED)
    git(own.parent, "clone", "--quiet", "--bare", "--shared", "--template=", top, str(own))
    git(own, "config", "--remove-section", "remote.origin")
    git(own, "config", "core.bare", "false")
    if not git_text(own, "rev-parse", "HEAD").startswith(revision):
        git(own, "update-ref", "--no-deref", "HEAD", revision)
    if revision == commit:
        # `git describe --dirty` then finds no change, although the copy leaves files out.
        git(own.parent, "read-tree", "HEAD")
        names = git(own.parent, "ls-files", "-z")
        git(own.parent, "update-index", "--skip-worktree", "-z", "--stdin", stdin=names)
