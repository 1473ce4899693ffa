"""A plan: all that a study needs built and measured, as plain data. Its paths are relative to the study."""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from perfsweep.config.variant import Input, Mix, Step, Variant
from perfsweep.hardware import Hardware

#: The kind, and the folder, of the task that every variant has.
TIMING = "time"
#: A run under a profiler, or without optimisation, may take this many times the timeout.
SLOWDOWN = 3
#: The seconds that a job is given for Snakemake's start, modules, staging and exports.
MARGIN = 300.0


@dataclass
class Allocation:
    """What a job asks Slurm for."""

    partition: str = ""
    account: str = ""
    qos: str = ""
    constraint: str = ""
    nodes: int = 1
    tasks: int = 1
    #: None where the launcher binds by explicit masks.
    cpus_per_task: int | None = 1
    gres: str = ""
    memory_mb: int = 0
    options: list[str] = field(default_factory=list)
    max_seconds: float | None = None
    #: The cores that the site wants asked for with each GPU.
    cores_per_gpu: int = 0
    #: Slurm's variables for the allocation that Snakemake itself runs in, if the job is to use that.
    held: dict[str, str] = field(default_factory=dict)


class Build(msgspec.Struct, rename={"incremental_key": "workshop"}):
    key: str
    title: str
    #: The key of the sources' copy.
    source: str
    command: str
    binary: str
    variables: dict[str, str]
    steps: list[Step]
    env: dict[str, str]
    timeout: float
    #: Empty if the compiler was not found.
    compiler_version: str = ""
    remark_files: list[str] = []
    #: The application's own folder, and its git commit when the copy was taken.
    origin: str = ""
    commit: str = ""
    #: None if it runs beside Snakemake.
    allocation: Allocation | None = None
    #: In the sources' copy, to notice a purge.
    files: int = 0
    #: By path, the hash of each script that prepares its shell.
    scripts: dict[str, str] = {}
    #: By name, the hash of each file that those scripts source. It is no part of the key.
    sourced: dict[str, str] = {}
    #: With `incremental`, the key of the folder in which it and its earlier edits are made.
    incremental_key: str = ""
    mix: Mix | None = None
    #: As in the recipe.
    added_flags: list[str] = []
    #: When the stored build started, if a file that it read outside its sources has changed since.
    outdated: str = ""


@dataclass
class Launch:
    #: srun or mpirun with its arguments; empty to start the program directly.
    launcher: list[str] = field(default_factory=list)
    nodes: int = 1
    ranks_per_node: int = 1
    #: openmpi or mpich; empty without MPI.
    mpi: str = ""
    gpu_per_rank: bool = True
    #: For each GPU, the cores nearest to it. Set only where a rank has more threads than those.
    near_cores: list[list[int]] = field(default_factory=list)


@dataclass
class Task:
    """One job's work on one variant."""

    #: Its file in jobs/kinds/.
    kind: str
    #: Its folder, beside the variant's other tasks.
    name: str
    tool: str
    build: str
    #: False under `profilers: auto`, where a tool that cannot measure is no failure.
    required: bool = True
    options: dict[str, Any] = field(default_factory=dict)
    #: The most runs of the application that it can take.
    runs: int = 1
    #: The task whose trace picks this one's kernels.
    trace: str = ""
    env: dict[str, str] = field(default_factory=dict)


@dataclass
class Staged:
    input: Input
    #: The key of its copy. Empty if the build makes it.
    content: str
    #: In that copy, to notice a purge.
    files: int = 0


class VariantPlan(
    msgspec.Struct, rename={"conditions": "situation", "history_key": "lineage", "reference_key": "problem"}
):
    """A variant with its keys in the store, the way it is launched, and its tasks."""

    variant: Variant
    #: Hashes all that decides a measurement, apart from the binary.
    conditions: str = ""
    #: Hashes what makes it the same variant from one build to the next.
    history_key: str = ""
    #: Hashes the part of the conditions that is not in the config: the machine and the user's shell.
    context: str = ""
    #: Hashes what decides the right answer.
    reference_key: str = ""
    #: By path, the hash of each script that prepares its shell.
    scripts: dict[str, str] = {}
    #: By path, the hash of each wrapper and library that it reads where the user keeps it.
    in_place: dict[str, str] = {}
    #: Follows the binary's hash in its folder's name, if that folder is of other such files.
    suffix: str = ""
    launch: Launch = msgspec.field(default_factory=Launch)
    allocation: Allocation | None = None
    #: Tuning variables from the user's shell. A value that could be a secret is hidden.
    inherited: dict[str, str] = {}
    inputs: list[Staged] = []
    #: Empty if it is skipped.
    tasks: list[Task] = []
    #: Profilers that `auto` would use if they were installed, each with the way to get it.
    absent: dict[str, str] = {}
    ceilings: list[str] = []
    #: True if it is an earlier call's, kept because this call runs only other experiments.
    outdated: bool = False

    @property
    def timing(self) -> Task:
        """Every variant that is not skipped has one."""
        (task,) = self.tasks_of(TIMING)
        return task

    def tasks_of(self, kind: str) -> list[Task]:
        return [task for task in self.tasks if task.kind == kind]


@dataclass
class Ceilings:
    """One run of a machine benchmark. It is built where it runs, and launched like a variant."""

    key: str
    title: str
    build: Build
    planned: VariantPlan


@dataclass
class Plan:
    site: str
    slurm: bool
    hardware: Hardware
    variants: list[VariantPlan] = field(default_factory=list)
    builds: dict[str, Build] = field(default_factory=dict)
    ceilings: dict[str, Ceilings] = field(default_factory=dict)


@dataclass
class Job:
    """All that one job needs, so that it never reads runs.yaml."""

    id: str
    #: Its file in jobs/kinds/.
    kind: str
    title: str
    reason: str
    #: The longest it can take.
    seconds: float
    #: Where its results go. Empty until its build is done.
    folder: str = ""
    #: None if it runs beside Snakemake.
    allocation: Allocation | None = None
    #: The jobs that it waits for: their ids, and then their markers once Snakemake has them.
    after: list[str] = field(default_factory=list)
    hardware: Hardware = field(default_factory=Hardware)
    build: Build | None = None
    planned: VariantPlan | None = None
    task: Task | None = None
    #: The build's folder, for a measurement.
    built: str = ""
    #: For timings in rounds, the job of each variant.
    members: "list[Job]" = field(default_factory=list)
    #: For a member: the ids of the members that it is compared with, and how many intervals hold together.
    rivals: list[str] = field(default_factory=list)
    comparisons: int = 1
    #: For a member that has its repeats, and runs only if it is needed as a control.
    is_control: bool = False
    #: For a batch, the jobs that it does one after another.
    parts: "list[Job]" = field(default_factory=list)
    #: For a wait, Slurm's number of the job that an earlier call left behind.
    slurm_id: str = ""

    @property
    def own_work(self) -> "list[Job]":
        """Its builds, tasks and ceilings one by one, without controls."""
        inner = [job for part in self.parts for job in part.own_work] or self.members or [self]
        return [job for job in inner if not job.is_control]

    @property
    def is_capped(self) -> bool:
        """Whether it could outlast the longest job that the cluster allows."""
        longest = self.allocation.max_seconds if self.allocation else None
        return bool(longest and self.seconds > longest)
