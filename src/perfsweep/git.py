"""Runs git. No command here writes to a repository of the user's."""

import contextlib
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from perfsweep.errors import ConfigError

#: Follows a commit's hash where the files are not as it has them.
EDITED = "+edits"
#: With these on, a command on a temporary index would write to the repository, or leave files out.
_TURNED_OFF = ("core.splitIndex", "core.sparseCheckout", "core.fsmonitor", "submodule.recurse")
#: A git hook has these set, and they would lead every command to its repository.
_PLACES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


def git(folder: Path, *arguments: str, env: Mapping[str, str] | None = None, stdin: bytes = b"") -> bytes:
    settings = (word for name in _TURNED_OFF for word in ("-c", f"{name}=false"))
    command = ["git", "--no-optional-locks", "--literal-pathspecs", *settings, "-C", str(folder), *arguments]
    inherited = {name: value for name, value in os.environ.items() if name not in _PLACES}
    try:
        done = subprocess.run(command, input=stdin, capture_output=True, env={**inherited, **(env or {})})
    except FileNotFoundError as error:
        raise ConfigError("git is not installed", remedy="Install it, or load its module.") from error
    if done.returncode:
        said = os.fsdecode(done.stderr).strip().partition("\n")[0].removeprefix("fatal: ")
        place = (env or {}).get("GIT_DIR", folder)
        raise ConfigError(f"git says: {said}", file=place, remedy="Check that `git status` works there.")
    return done.stdout


def git_text(folder: Path, *arguments: str) -> str:
    return os.fsdecode(git(folder, *arguments)).removesuffix("\n")


def full_hash(folder: Path, revision: str) -> str:
    git(folder, "rev-parse", "--git-dir")
    try:
        return git_text(folder, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    except ConfigError as error:
        remedy = "Name a branch, tag or commit that `git log` shows there; a remote branch is `origin/NAME`."
        raise ConfigError(f"has no revision '{revision}'", file=folder, remedy=remedy) from error


def present_commit(folder: Path) -> str:
    """Empty unless git tracks something in the folder."""
    with contextlib.suppress(ConfigError):
        if git(folder, "log", "-1", "--format=%h", "--", "."):
            commit = git_text(folder, "rev-parse", "--short", "HEAD")
            is_edited = git(folder, "status", "--porcelain", "--untracked-files=no", "--", ".")
            return commit + EDITED if is_edited else commit
    return ""
