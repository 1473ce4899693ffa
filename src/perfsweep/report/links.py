"""Finds the files that a run names, and links to them from the report."""

import os
from pathlib import Path
from urllib.parse import quote


def find_file(folder: Path, name: str) -> Path:
    """A study's paths start from the results folder; an import's, from where it was called."""
    return Path(name) if Path(name).exists() and not (folder / name).exists() else folder / name


def link_to(folder: Path, name: str) -> str:
    """Relative, to survive copying the study, and quoted, so that it is never another kind of URL."""
    return quote(os.fsencode(os.path.relpath(find_file(folder, name).resolve(), folder.resolve())))
