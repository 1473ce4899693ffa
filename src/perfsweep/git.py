"""Asks git about a repository, with commands that never write to it."""

import os
import subprocess
from pathlib import Path

from perfsweep.errors import ConfigError


def git(folder: Path, *arguments: str) -> bytes:
    command = ["git", "--no-optional-locks", "--literal-pathspecs", "-C", str(folder), *arguments]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    except FileNotFoundError as error:
        raise ConfigError("git is not installed", remedy="Install it, or load its module.") from error
    if done.returncode:
        said = os.fsdecode(done.stderr).strip().partition("\n")[0].removeprefix("fatal: ")
        raise ConfigError(f"git says: {said}", file=folder, remedy="Check that `git status` works there.")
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
