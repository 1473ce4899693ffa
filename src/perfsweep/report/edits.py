"""Names the files in which two copies of a source folder or an input differ."""

import filecmp
import functools
from pathlib import Path

from perfsweep.phrases import listed
from perfsweep.store.files import files_below
from perfsweep.store.layout import CONTENT, Store

MOST_NAMED = 6


@functools.lru_cache(maxsize=256)
def describe_edit(before: str, after: str, folders: tuple[Path, ...]) -> str:
    """`before` and `after` are the keys of copies, which any of these results folders may hold."""
    if not (before and after):
        return "added" if after else "removed"
    old, new = _files(before, folders), _files(after, folders)
    if not (old and new) or CONTENT in old:
        return "edited"
    names = {
        "edited": [name for name in new if name in old and not filecmp.cmp(old[name], new[name], False)],
        "added": [name for name in new if name not in old],
        "removed": [name for name in old if name not in new],
    }
    return "; ".join(f"{verb} {listed(own, MOST_NAMED)}" for verb, own in names.items() if own) or "edited"


def _files(key: str, folders: tuple[Path, ...]) -> dict[str, Path]:
    # The key comes from a file that anyone may have written.
    copies = (Store(folder, folder).copy(key) for folder in folders if key.isalnum())
    for copy in copies:
        if paths := sorted(files_below(copy)):
            return {str(path.relative_to(copy)).removeprefix(f"{CONTENT}/"): path for path in paths}
    return {}
