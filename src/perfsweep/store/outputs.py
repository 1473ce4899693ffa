"""Keeps the files that runs write from filling the disk."""

import filecmp
from dataclasses import dataclass
from pathlib import Path

from perfsweep.config.variant import Variant
from perfsweep.store.files import files_below, load, save, share
from perfsweep.store.records import DROPPED

#: An execution always keeps its smallest files up to this size in all, such as logs and timers.
SMALL_BYTES = 4 * 2**20


@dataclass
class _Dropped:
    files: list[str]


def large_outputs(attempt: Path) -> list[Path]:
    large, total = [], 0
    for size, path in sorted((path.stat().st_size, path) for path in files_below(attempt / "run")):
        total += size
        if total > SMALL_BYTES:
            large.append(path)
    return large


def thin(attempt: Path, first: Path, variant: Variant) -> None:
    """Of a later repeat, a large file stays only for a check, and takes room only if it differs."""
    unread = []
    for path in large_outputs(attempt):
        name = path.relative_to(attempt / "run")
        original = first / "run" / name
        if not variant.answer.reads(str(name)):
            unread.append(path)
        elif original.is_file() and not original.is_symlink() and filecmp.cmp(original, path, shallow=False):
            share(original, path)
    drop(attempt, unread)


def drop(attempt: Path, paths: list[Path]) -> None:
    if paths:
        names = [str(path.relative_to(attempt / "run")).encode(errors="replace").decode() for path in paths]
        save(attempt / DROPPED, {"files": [*dropped(attempt), *names]})
    for path in paths:
        path.unlink()


def dropped(attempt: Path) -> list[str]:
    return load(attempt / DROPPED, _Dropped).files if (attempt / DROPPED).exists() else []
