"""Finds the files outside the store that a build or a program only read."""

import contextlib
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from perfsweep.bundle import PACKAGE
from perfsweep.native.libraries import PORTABLE, NoCompilerError, build_library, preloading
from perfsweep.store.layout import Store
from perfsweep.store.outside import is_system_file

#: Names the file that takes the notes of native/opened.c.
NOTES = "PERFSWEEP_OPENED"
#: The machine's own state, and caches: they change without changing a result.
_VOLATILE = re.compile(
    r"^/(proc|sys|dev|run|etc|var/(run|lib|cache|spool|log))/|/(\.(git|nv|cache|ccache|lmod\.d)|__pycache__)/"
    # Slurm's PMIx keeps each step's files in a folder with the job's and the step's numbers.
    r"|/(pmix\.\d+\.\d+|spmix_appdir[\d_.]*)/"
)
_PATH = re.compile(rb"/[\w.+@-][\w./+@-]{2,250}")
#: The kernel dates files by a clock that lags by up to a tick.
_TICK = 0.02


def watching(store: Store, env: Mapping[str, str]) -> dict[str, str]:
    """The variables that preload the library. None without a C compiler."""
    with contextlib.suppress(NoCompilerError):
        return preloading(build_library("opened", PORTABLE, store, env), env)
    return {}


@contextlib.contextmanager
def notes_in_memory() -> Iterator[Path]:
    """A path that a command's processes can append to, without the cost of a shared file system."""
    with os.fdopen(os.memfd_create("opened"), "rb") as file:
        yield Path(f"/proc/{os.getpid()}/fd/{file.fileno()}")


@dataclass(frozen=True)
class Opened:
    #: By the letter of their notes.
    paths: dict[str, set[str]]
    #: When the command started, in seconds since 1970.
    began: float

    @classmethod
    def of(cls, notes: bytes, began: float) -> "Opened":
        paths = defaultdict(set)
        for note in filter(None, os.fsdecode(notes).split("\0")):
            paths[note[0]].add(note[1:])
        return cls(paths, began)

    def has_watched(self, program: Path) -> bool:
        """A static program loads no library. A script is opened by its interpreter."""
        with program.open("rb") as file:
            return (
                bool(self.paths["x"]) if file.read(2) == b"#!" else str(program.resolve()) in self.paths["x"]
            )

    def only_read(self, store: Store, guessed: Iterable[str] = ()) -> set[str]:
        """With those that were missing. `guessed` are files that the command may have read or written."""
        unsure = {*self.paths["u"], *guessed}
        written = {os.path.realpath(path) for path in (*self.paths["w"], *filter(self._is_new, unsure))}
        read = {path for path in (*self.paths["r"], *self.paths["x"], *unsure) if os.path.isfile(path)}  # noqa: PTH113
        missing = {path for path in self.paths["m"] if not os.path.lexists(path)}
        results, ours = f"{store.results.resolve()}/", _own_folders()
        found = set()
        for path in read | missing:
            real, plain = os.path.realpath(path), os.path.normpath(path)
            # As it was named, where that is possible, so that a link that is turned elsewhere shows.
            name = plain if os.path.realpath(plain) == real and not plain.startswith(results) else real
            if real in written or real.startswith((results, *ours)) or _VOLATILE.search(name):
                continue
            if path in read or not is_system_file(name):
                found.add(name)
        return found

    def edited(self, paths: Iterable[str]) -> list[str]:
        """Those that something else changed after the command had started."""
        return sorted(path for path in paths if self._is_new(path, margin=0))

    def _is_new(self, path: str, margin: float = _TICK) -> bool:
        try:
            status = Path(path).stat()
        except OSError:
            return False
        # A new hard link changes only the one, and an archive may set the other in the future.
        return self.began - margin < min(status.st_ctime, status.st_mtime)


def paths_in(texts: Iterable[bytes]) -> set[str]:
    """The files that these name by their whole paths. Nothing marks the end of a Fortran string."""
    found = set()
    for word in {os.fsdecode(word) for text in texts for word in _PATH.findall(text)}:
        starts = (word[:end] for end in range(len(word), 2, -1))
        found.add(next(filter(os.path.isfile, starts), ""))
    return found - {""}


def _own_folders() -> tuple[str, ...]:
    """perfsweep and its Python take part in some builds, and an upgrade of either measures nothing."""
    standard_library = Path(os.__file__).parent
    return f"{PACKAGE.resolve()}/", f"{standard_library.resolve()}/", os.path.realpath(sys.executable)
