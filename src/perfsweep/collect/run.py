"""A run is one variant of a study, or one imported path: the unit that is ranked, diagnosed and compared."""

from dataclasses import dataclass, field
from typing import Literal

from perfsweep.collect.costs import Calls
from perfsweep.collect.printed import Output
from perfsweep.collect.trials import Trials
from perfsweep.config.roles import Role
from perfsweep.config.variant import Remedy, Space, Tolerance
from perfsweep.fields.evidence import Evidence
from perfsweep.fortran.survey import Survey
from perfsweep.hardware import Ceiling, Hardware
from perfsweep.readers.records import Reading
from perfsweep.table.profile import Profile

Status = Literal[
    "ok",
    "skipped",
    "pending",
    "build_failed",
    "failed",
    "timed_out",
    "wrong_answer",
    "unjudged",
    "not_on_gpu",
]


@dataclass
class Figure:
    """One of the application's own numbers, with a value for each repeat."""

    values: list[float]
    unit: str = ""
    better: Literal["lower", "higher"] = "lower"
    #: Whether it agrees with the reference. None if that was not checked.
    agrees: bool | None = None
    tolerance: Tolerance | None = None
    #: The mean size of its matches, to which `rtol` is relative.
    size: float = 0.0


@dataclass
class ToolOutcome:
    """What became of one profiler, of the debug run or of the ceilings."""

    tool: str
    #: not_measured is no failure; failed makes the study exit 1.
    status: Literal["ok", "not_measured", "failed"]
    #: The cause and the remedy.
    reason: str = ""
    log: str = ""
    #: Files for the vendor's own viewer.
    native_files: list[str] = field(default_factory=list)
    commands: list[str] = field(default_factory=list)


@dataclass
class Work:
    """Flops and bytes that the user declared, for the whole run or for all calls of a region."""

    flops: float | None = None
    bytes: float | None = None


@dataclass
class PastTiming:
    """The same variant as one build of it ran."""

    #: ISO 8601, UTC.
    date: str
    #: The start of the binary's hash.
    binary: str
    #: The application's git commit, if it has one.
    commit: str
    times: list[float]
    trials: Trials = field(default_factory=Trials)
    output: Output | None = None
    #: Whether its answer fails today's checks.
    differs: bool = False


@dataclass
class Run:
    """Paths are absolute, or relative to the results folder. Times are seconds."""

    #: Unique in the study, such as baseline/size=512/cpu_parallel/threads=2.
    id: str
    experiment: str
    application: str = ""
    #: Empty for an import.
    setup: str = ""
    parameters: dict[str, str] = field(default_factory=dict)
    #: The parameters that change only the speed.
    tuned: list[str] = field(default_factory=list)
    compiler: str = ""
    flag_set: str = ""
    threads: int | None = None
    ranks: int | None = None
    nodes: int | None = None
    uses_gpu: bool = False
    #: weak if the work grows with the number of workers.
    scaling: Literal["strong", "weak"] = "strong"
    #: Runs that differ only in threads and ranks share a series, and form a scaling curve.
    series: str = ""
    #: Runs that solve the same problem share a case, and are ranked against each other.
    case: str = ""
    #: Its place in the plan.
    order: int = 0
    #: As in its variant.
    revision: str = ""
    origin: str = ""
    role: Role = Role.OWN
    space: Space | None = None
    choice: dict[str, str] = field(default_factory=dict)
    try_remedies: bool = False
    remedies: list[Remedy] = field(default_factory=list)
    offload: str = ""
    env: dict[str, str] = field(default_factory=dict)
    #: Equal for runs that must give the same answer, whatever their application.
    question: str = ""

    status: Status = "ok"
    reason: str = ""
    log: str = ""
    log_tail: str = ""
    #: Doubts about how it ran, such as shared cores. Doubts about the times are added by the analysis.
    warnings: list[str] = field(default_factory=list)

    #: What each timed repeat printed and wrote.
    outputs: list[Output] = field(default_factory=list)
    #: One value for each unprofiled repeat. An import has none.
    times: list[float] = field(default_factory=list)
    trials: Trials = field(default_factory=Trials)
    cpu_times: list[float] = field(default_factory=list)
    peak_memory_bytes: list[float] = field(default_factory=list)
    gpu_energy_joules: list[float] = field(default_factory=list)
    #: Of all its nodes, with their GPUs.
    node_energy_joules: list[float] = field(default_factory=list)
    #: The time that one run simulates, in seconds.
    simulated_seconds: float | None = None
    figures: dict[str, Figure] = field(default_factory=dict)
    #: The figure to rank by. Empty for wall time.
    rank_by: str = ""
    #: How many checks on the answer it passed, comparisons with the baseline included.
    checks_passed: int = 0
    #: The figures, fields and commands that hold it to a reference, and those in which it agrees.
    compared: list[str] = field(default_factory=list)
    agreed: list[str] = field(default_factory=list)
    #: Why its answer was held to no reference, although there are checks for that. With the next step.
    unchecked: str = ""
    #: How its answer differs from the reference, from step to step.
    evidence: list[Evidence] = field(default_factory=list)
    #: What the reader should know of a check that it passed.
    answer_notes: list[str] = field(default_factory=list)
    #: When `perfsweep accept` made its reference, if it did.
    accepted: str = ""
    #: The most threads that one rank was seen to have.
    threads_seen: int | None = None
    #: The programs that it left running when it ended.
    left_running: list[str] = field(default_factory=list)
    #: The run that speed-up is measured against, usually the case's cpu_serial. May be itself or empty.
    baseline: str = ""
    #: The matching run of the experiment that this one names as its baseline.
    before: str = ""
    #: Oldest first, ending with the current one.
    history: list[PastTiming] = field(default_factory=list)

    profile: Profile = field(default_factory=Profile)
    calls: Calls = field(default_factory=Calls)
    #: Its loop nests, if they were counted, and the GPUs to forecast for.
    survey: Survey | None = None
    forecast: list[str] = field(default_factory=list)
    #: The tables that the model's own timers wrote in one timed repeat.
    timers: list[Reading] = field(default_factory=list)
    tools: list[ToolOutcome] = field(default_factory=list)
    hardware: Hardware = field(default_factory=Hardware)
    ceilings: list[Ceiling] = field(default_factory=list)
    #: By region name or part of one; "" is the whole program.
    declared_work: dict[str, Work] = field(default_factory=dict)
    #: The copy of the sources that was built.
    source_folder: str = ""
    #: The keys of the store's copies of its `source` and of each `input NAME`.
    contents: dict[str, str] = field(default_factory=dict)
    #: Text for people: command, build_command, flags, compiler_version, commit, host, load, environment...
    provenance: dict[str, str] = field(default_factory=dict)

    @property
    def imported(self) -> bool:
        """Whether it was read from tool output that was measured elsewhere."""
        return not self.setup

    @property
    def failed(self) -> bool:
        return self.status not in ("ok", "skipped", "pending")

    @property
    def workers(self) -> int:
        return (self.threads or 1) * (self.ranks or 1)

    @property
    def lacked_threads(self) -> bool:
        """Whether fewer threads ran than were asked for. Its CPU time shows those that came late."""
        if not (self.threads_seen and self.threads and self.threads_seen < self.threads):
            return False
        return sum(self.cpu_times) < 1.05 * sum(self.times) * self.threads_seen * (self.ranks or 1)

    @property
    def ranking(self) -> Figure:
        """What it is ranked by: its wall times, or the chosen figure."""
        return self.figures.get(self.rank_by, Figure([])) if self.rank_by else Figure(self.times, "s")
