"""Files that are written whole or not at all, and versioned JSON records."""

import contextlib
import datetime
import hashlib
import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TextIO, TypeVar

import msgspec

from perfsweep.errors import StoreError, unwritable
from perfsweep.store.layout import SET_ASIDE

FORMAT = 1
T = TypeVar("T")


class _Version(msgspec.Struct):
    format: int


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """A stream that takes the place of `path` once it is complete.

    Readers see the old content or the new, even if the disk fills or the process is killed.
    """
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("w", encoding="utf-8", errors="replace", newline="") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    except (FileExistsError, NotADirectoryError) as error:
        raise StoreError("is not a folder", file=path.parent, remedy="Name a folder to write to.") from error
    except OSError as error:
        raise unwritable(error, path) from error
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def write_atomically(path: Path, data: bytes | str) -> None:
    with replacing(path) as stream:
        if isinstance(data, bytes):
            stream.buffer.write(data)
        else:
            stream.write(data)


def save(path: Path, record: object) -> None:
    """Store a dataclass or a mapping, with the format version beside its fields."""
    fields = {"format": FORMAT, **msgspec.to_builtins(record)}
    write_atomically(path, msgspec.json.format(msgspec.json.encode(fields), indent=1) + b"\n")


def load(path: Path, kind: type[T], arrange: Callable[[Any], Any] | None = None) -> T:
    """`arrange` gives the stored fields the shape of `kind`, where the two differ."""
    try:
        data = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
        version = msgspec.json.decode(data, type=_Version).format
        if version > FORMAT:
            raise StoreError(
                f"has format version {version}, and this perfsweep reads up to version {FORMAT}",
                file=path,
                remedy="Upgrade perfsweep.",
            )
        if arrange:
            return msgspec.convert(arrange(msgspec.json.decode(data)), kind, str_keys=True)
        return msgspec.json.decode(data, type=kind)
    except OSError as error:
        raise StoreError(f"cannot be read: {error.strerror}", file=path, remedy="Check the path.") from error
    except (msgspec.MsgspecError, UnicodeDecodeError) as error:
        raise StoreError(
            f"is damaged: {error}", file=path, remedy="Restore it, or move it away to have it made again."
        ) from error


def count_files(folder: Path) -> int:
    """A scratch purge removes old files and leaves their folders."""
    return sum(not Path(parent, name).is_symlink() for parent, _, names in os.walk(folder) for name in names)


def set_aside(folder: Path) -> None:
    folder.rename(
        folder.with_name(f"{folder.name}{SET_ASIDE}{datetime.datetime.now(datetime.UTC):%Y%m%dT%H%M%S%f}")
    )


def digest(content: Any) -> str:
    """A name for plain data that depends on its content alone, not on the order of mappings."""
    return hashlib.sha256(msgspec.json.encode(content, order="sorted")).hexdigest()[:20]


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def files_below(folder: Path) -> list[Path]:
    """Regular files, without following links."""
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return [path for path in paths if path.is_file() and not path.is_symlink()]


def share(original: Path, twin: Path) -> None:
    """Makes `twin` a hard link, if the file system has those."""
    draft = twin.with_name(f".{uuid.uuid4().hex}")
    with contextlib.suppress(OSError):
        os.link(original, draft)
        draft.replace(twin)


def link_or_copy(origin: str, target: str) -> None:
    try:
        os.link(origin, target)
    except OSError:
        if Path(origin).is_file():
            shutil.copy(origin, target)
