"""The records that close each attempt at a build or an execution."""

import itertools
import os
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, Literal, TypeVar

import msgspec

from perfsweep.config.answer_rules import FigureRule
from perfsweep.errors import unwritable
from perfsweep.hardware import Hardware
from perfsweep.store.files import checksum, count_files, load

RECORD = "record.json"
STDOUT, STDERR = "stdout.txt", "stderr.txt"
BUILD_LOG = "build.log"
#: Names the output files of an execution that were not kept.
DROPPED = "dropped.json"
#: Closes a task of several passes, or a timing with `repeats: auto`.
OUTCOME = "outcome"
WARM_UP = "warm-up"
#: A traced run inside a warm-up, to show that the GPU is used.
PROOF = "proof"

#: The directed rounding modes, as C's fenv.h names them.
ROUNDING_MODES = ("upward", "downward", "towardzero")

State = Literal["ok", "failed", "timed_out", "interrupted", "not_on_gpu", "not_measured"]


@dataclass
class BuildRecord:
    status: State
    #: ISO 8601, UTC.
    started: str
    reason: str = ""
    #: Hashes the code that runs.
    identity: str = ""
    #: Relative to the attempt's folder.
    binary: str = ""
    library_folders: list[str] = field(default_factory=list)
    remark_files: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    provenance: dict[str, str] = field(default_factory=dict)
    #: How many files the build left beside this record, to notice a purge.
    files: int = 0
    #: Whether it calls an OpenMP runtime. None if that is not known, as for a script.
    openmp: bool | None = None
    #: As in the plan.
    sourced: dict[str, str] | None = None
    #: Of the binary as a file, to notice damage.
    checksum: str = ""
    #: How long the build command took.
    seconds: float | None = None

    def is_whole(self, folder: Path) -> bool:
        binary = folder / self.binary
        if not (binary.is_file() and binary.stat().st_size and os.access(binary, os.X_OK)):
            return False
        return count_files(folder) > self.files and (not self.checksum or self.checksum == checksum(binary))


@dataclass
class Placement:
    """Where one rank really ran."""

    rank: int
    host: str
    cpus: list[int]
    #: None if nothing limited what it saw.
    gpus: str | None = None


class Execution(msgspec.Struct, rename={"history_key": "lineage"}):
    status: State
    started: str
    reason: str = ""
    seconds: float | None = None
    cpu_seconds: float | None = None
    #: The part of `cpu_seconds` that was spent in the operating system.
    system_seconds: float | None = None
    page_faults: int | None = None
    #: How long the first thread of rank 0 neither ran nor waited for a core.
    slept_seconds: float | None = None
    peak_memory_bytes: int | None = None
    gpu_energy_joules: float | None = None
    #: Of all its nodes, from Cray's pm_counters.
    node_energy_joules: float | None = None
    #: Shared by the executions that were timed side by side.
    round: str = ""
    #: How long its first thread was ready to run while other work had the core. Of the rank that waited most.
    delayed_seconds: float = 0.0
    #: Whether no other job could use its nodes.
    exclusive: bool = False
    #: The most threads that any rank was seen to have.
    threads_seen: int | None = None
    #: The programs that it left running when it ended.
    left_running: list[str] = []
    #: By name, the path, size and date of each shared library that it loaded from outside its build.
    libraries: dict[str, str] = {}
    placements: list[Placement] = []
    hardware: Hardware = msgspec.field(default_factory=Hardware)
    warnings: list[str] = []
    #: Each rank's files for the readers, and files for the vendor's viewer. Relative to the attempt's folder.
    outputs: dict[int, list[str]] = {}
    native_files: list[str] = []
    #: As in the plan.
    history_key: str = ""
    context: str = ""
    #: True if a linked folder was not as planned. The next call then measures again.
    provisional: bool = False
    provenance: dict[str, str] = {}


@dataclass
class Kept:
    """Closes a reference: outputs that stay whatever becomes of the build and the timings they are from."""

    status: State
    started: str
    #: The variant that gave them.
    variant: str = ""
    history_key: str = ""
    commit: str = ""
    #: By the folder of each output, when its execution started.
    outputs: dict[str, str] = field(default_factory=dict)
    ranks: int = 1
    files: int = 0
    #: Of those files, to tell which ones a purge has taken.
    names: list[str] = field(default_factory=list)
    figures: dict[str, FigureRule] = field(default_factory=dict)
    #: The figures and fields for which it holds runs with other rounding.
    rounded: list[str] = field(default_factory=list)
    #: Whether `perfsweep accept` made it.
    accepted: bool = False


R = TypeVar("R", BuildRecord, Execution)


@dataclass
class Attempt(Generic[R]):
    folder: Path
    record: R

    @property
    def ok(self) -> bool:
        return self.record.status == "ok"


def read_attempts(folder: Path, kind: type[R]) -> dict[str, Attempt[R]]:
    """For each name, its latest closed attempt."""
    try:
        entries = [name.rpartition(".") for name in os.listdir(folder)]  # noqa: PTH208 (much faster)
    except FileNotFoundError:
        return {}
    found: dict[str, Attempt[R]] = {}
    for number, name in sorted(((int(n), name) for name, _, n in entries if n.isdigit()), reverse=True):
        attempt = folder / f"{name}.{number}"
        if name not in found and (attempt / RECORD).exists():
            found[name] = Attempt(attempt, load(attempt / RECORD, kind))
    return found


def new_attempt(folder: Path, name: str) -> Path:
    """Making the folder is what claims it, so two jobs never get the same one."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        numbers = [int(path.suffix[1:]) for path in folder.glob(f"{name}.*") if path.suffix[1:].isdigit()]
        for number in itertools.count(max(numbers, default=0) + 1):
            try:
                (folder / f"{name}.{number}").mkdir()
            except FileExistsError:
                continue
            break
    except OSError as error:
        raise unwritable(error, folder) from error
    return folder / f"{name}.{number}"


def repeat_names(repeats: int) -> list[str]:
    return [f"repeat-{number}" for number in range(1, repeats + 1)]


def library_stamp(path: str) -> str:
    """Empty if there is no such file here."""
    try:
        status = Path(path).stat()
    except OSError:
        return ""
    return f"{path} ({status.st_size} bytes, {time.strftime('%F %T', time.gmtime(status.st_mtime))})"
