"""The files of a folder of sources. Nothing outside the folder is ever read."""

import functools
import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from perfsweep.decoding import to_text
from perfsweep.fortran.source.lines import Line

FIXED_SUFFIXES = {".f", ".for", ".ftn", ".f77"}
FORTRAN_SUFFIXES = FIXED_SUFFIXES | {".f90", ".f95", ".f03", ".f08", ".h90", ".cuf", ".inc", ".fpp", ".fypp"}
CUDA_SUFFIXES = {".cu", ".cuh", ".hip", ".cpp", ".cc", ".c"}
HEADER_SUFFIXES = {".h", ".fh"}
_SUFFIXES = FORTRAN_SUFFIXES | CUDA_SUFFIXES | HEADER_SUFFIXES
#: Larger files are generated tables, not code that anyone tunes.
_FILE_BYTES = 8 * 2**20
_INCLUDE = re.compile(r"""\s*#\s*include\s*["<]([^">]*)""")


class Files:
    """They are named by their paths within the folder."""

    def __init__(self, folder: str) -> None:
        self.root = Path(folder).resolve()
        # Hundreds of files may include the same headers.
        self._numbered = functools.lru_cache(maxsize=256)(self._number)
        #: By their last part.
        self.files: dict[str, list[str]] = {}
        for parent, folders, names in os.walk(self.root) if folder else []:
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            inside = os.path.relpath(parent, self.root)
            for name in sorted(names):
                if PurePosixPath(name).suffix.lower() in _SUFFIXES:
                    self.files.setdefault(name, []).append(os.path.normpath(f"{inside}/{name}"))

    def __contains__(self, file: str) -> bool:
        return file in self.files.get(file.rpartition("/")[2], [])

    def __iter__(self) -> Iterator[str]:
        return itertools.chain(*self.files.values())

    def resolve(self, name: str) -> str:
        """The file whose path shares the longest ending with `name`."""
        parts = PurePosixPath(name).parts[::-1]

        def shared(file: str) -> int:
            pairs = zip(parts, PurePosixPath(file).parts[::-1], strict=False)
            return len(list(itertools.takewhile(lambda pair: pair[0] == pair[1], pairs)))

        candidates = [each for each in self.files.get(parts[0], []) if self.target(each)] if parts else []
        return name if name in candidates else max(candidates, key=shared, default="")

    def target(self, file: str) -> str:
        """Where its links lead. Empty if that is outside the folder."""
        return _target(self.root, file)

    def lines(self, name: str) -> list[str]:
        file = self.resolve(name)
        return _read_lines(self.root / self.target(file)) if file else []

    def rough_text(self, file: str) -> str:
        """Right in all that is ASCII, and much quicker than `lines` for a search through all files."""
        target = self.target(file)
        data = _read(self.root / target) if target else b""
        return to_text(data) if b"\0" in data else data.decode("latin-1")

    def with_includes(self, file: str, entered: tuple[str, ...] = ()) -> list[Line]:
        """With the nearest file of that name in the place of each `#include`, under whatever condition."""
        lines = []
        for line in self._numbered(file):
            include = _INCLUDE.match(line.text) if "#" in line.text else None
            if not include:
                lines.append(line)
            elif (header := self._header(file, include[1])) not in ("", file, *entered):
                lines += self.with_includes(header, (*entered, file))
        return lines

    def _number(self, file: str) -> list[Line]:
        return [Line(file, number, text) for number, text in enumerate(self.lines(file), 1)]

    def _header(self, file: str, name: str) -> str:
        """A build that links its sources into one folder has chosen among headers of the same name."""
        beside = os.path.normpath(PurePosixPath(file).parent / name)
        candidates = self.files.get(PurePosixPath(name).name, [])
        links = [each for each in candidates if self.target(each) not in ("", each)]
        found = links[0] if links else self.resolve(beside)
        return self.target(found) if found else ""


@functools.lru_cache(maxsize=2**14)
def _target(root: Path, file: str) -> str:
    path = Path(os.path.realpath(root / file))
    return path.relative_to(root).as_posix() if path.is_relative_to(root) and path.is_file() else ""


@functools.lru_cache(maxsize=256)
def _read_lines(path: Path) -> list[str]:
    data = _read(path)
    # splitlines would also break at form feeds, which compilers do not count as lines.
    return to_text(data).removesuffix("\n").split("\n") if data else []


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes() if path.stat().st_size <= _FILE_BYTES else b""
    except OSError:
        return b""
