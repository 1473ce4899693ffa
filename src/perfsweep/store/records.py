"""The records that close each attempt at a build or an execution."""

import itertools
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, Literal, TypeVar

import msgspec

from perfsweep.errors import unwritable
from perfsweep.hardware import Hardware
from perfsweep.store.files import load

RECORD = "record.json"
STDOUT, STDERR = "stdout.txt", "stderr.txt"
BUILD_LOG = "build.log"
#: Closes a task of several passes.
OUTCOME = "outcome"
WARM_UP = "warm-up"
#: A traced run inside a warm-up, to show that the GPU is used.
PROOF = "proof"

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
    peak_memory_bytes: int | None = None
    gpu_energy_joules: float | None = None
    placements: list[Placement] = []
    hardware: Hardware = msgspec.field(default_factory=Hardware)
    warnings: list[str] = []
    #: Each rank's files for the readers, and files for the vendor's viewer. Relative to the attempt's folder.
    outputs: dict[int, list[str]] = {}
    native_files: list[str] = []
    #: As in the plan.
    history_key: str = ""
    context: str = ""
    provenance: dict[str, str] = {}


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
