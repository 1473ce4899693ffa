"""Files of the results folder: written whole or not at all, and linked from the report."""

import contextlib
import os
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO
from urllib.parse import quote

from perfsweep.errors import StoreError


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """A text stream that takes the place of `path` once it is complete."""
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("w", encoding="utf-8", errors="replace", newline="") as stream:
            yield stream
        draft.replace(path)
    except OSError as error:
        if isinstance(error, FileExistsError | NotADirectoryError):
            raise StoreError(
                "is not a folder", file=path.parent, remedy="Name a folder to write to."
            ) from error
        remedy = "Free some space or fix the permissions, then run the same command again."
        raise StoreError(f"cannot be written: {error.strerror}", file=path, remedy=remedy) from error
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def write_text(path: Path, text: str) -> None:
    with replacing(path) as stream:
        stream.write(text)


def find_file(folder: Path, name: str) -> Path:
    """A study's paths start from the results folder; an import's, from where it was called."""
    return Path(name) if Path(name).exists() and not (folder / name).exists() else folder / name


def link_to(folder: Path, name: str) -> str:
    """Relative, to survive copying the study, and quoted, so that it is never another kind of URL."""
    return quote(os.fsencode(os.path.relpath(find_file(folder, name).resolve(), folder.resolve())))
