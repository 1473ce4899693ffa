"""Where results are kept, and the records that close them. docs/architecture.md shows the layout."""

import itertools
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, Literal, TypeVar

from perfsweep.errors import unwritable
from perfsweep.hardware import Hardware
from perfsweep.storage import load

RECORD = "record.json"
#: An input's name inside its copy.
CONTENT = "content"
#: Closes a task of several passes.
OUTCOME = "outcome"
WARM_UP = "warm-up"
#: A traced run inside a warm-up, to show that the GPU is used.
PROOF = "proof"
#: Follows a folder's name once it has been set aside to be measured again.
SET_ASIDE = "~"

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


@dataclass
class Execution:
    status: State
    started: str
    reason: str = ""
    seconds: float | None = None
    cpu_seconds: float | None = None
    peak_memory_bytes: int | None = None
    gpu_energy_joules: float | None = None
    placements: list[Placement] = field(default_factory=list)
    hardware: Hardware = field(default_factory=Hardware)
    warnings: list[str] = field(default_factory=list)
    #: Each rank's files for the readers, and files for the vendor's viewer. Relative to the attempt's folder.
    outputs: dict[int, list[str]] = field(default_factory=dict)
    native_files: list[str] = field(default_factory=list)
    #: As in the plan.
    lineage: str = ""
    context: str = ""
    provenance: dict[str, str] = field(default_factory=dict)


R = TypeVar("R", BuildRecord, Execution)


@dataclass
class Attempt(Generic[R]):
    folder: Path
    record: R

    @property
    def ok(self) -> bool:
        return self.record.status == "ok"


class Store:
    def __init__(self, study: Path, results: Path | None = None) -> None:
        self.study = study
        self.results = results or study / "results"
        self.root = self.results / "store"
        self.cache = self.results / "cache"
        self.plan = self.root / "plan.json"

    def copy(self, key: str) -> Path:
        return self.root / "copies" / key

    def build(self, key: str) -> Path:
        return self.root / "builds" / key

    def raw(self, situation: str) -> Path:
        return self.root / "raw" / situation

    def ceilings(self, key: str) -> Path:
        return self.root / "ceilings" / key

    def lock(self, name: str) -> Path:
        return self.cache / "locks" / name

    def survey(self, key: str) -> Path:
        return self.root / "machines" / f"{key}.json"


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
