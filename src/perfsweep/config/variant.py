"""One combination of experiment, parameters, setup, threads and ranks, with every choice made."""

import math
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from os.path import normpath
from typing import Any, Literal

import msgspec

from perfsweep.config.roles import Role


@dataclass(frozen=True)
class Step:
    """One step in preparing a shell. A script's path is relative to the study."""

    action: Literal["source", "load", "unload"]
    name: str


@dataclass(frozen=True)
class Input:
    #: Relative to the study; to the build's copy if `built`.
    origin: str
    #: In the run folder.
    name: str
    link: bool = False
    template: bool = False
    built: bool = False
    #: A second name, staged as a link to the first.
    alias: str = ""


#: rtol and atol; or `auto`, to derive them from runs with other rounding.
Tolerance = dict[str, float] | Literal["auto"]


@dataclass(frozen=True)
class FigureRule:
    pattern: str
    stream: str = "output"
    match: Literal["first", "last", "all"] = "last"
    unit: str = ""
    better: Literal["lower", "higher"] = "lower"
    min: float | None = None
    max: float | None = None
    #: None unless it must agree with the reference.
    agree: Tolerance | None = None
    decimal: str = ""


@dataclass(frozen=True)
class FieldRule:
    #: A name or wildcard pattern in the run folder.
    files: str
    agree: Tolerance
    #: Names or wildcard patterns. Empty for every numeric variable.
    variables: list[str] = field(default_factory=list)
    ignore: list[str] = field(default_factory=list)
    #: Of a binary file's numbers. Empty for NetCDF, HDF5 and text.
    type: str = ""
    #: Of one step in a binary file, in Fortran's order.
    shape: list[int] = field(default_factory=list)
    byte_order: Literal["little", "big"] = "little"


@dataclass(frozen=True)
class TextRule:
    pattern: str
    must_match: bool
    stream: str = "output"


@dataclass(frozen=True)
class Mix:
    """A build in which only some source files get the flags under suspicion."""

    #: Relative to the source. LINK_STEP stands for the linking.
    suspects: list[str]
    #: How the flags of all others differ.
    without: list[str]
    instead: list[str]


@dataclass(frozen=True)
class Space:
    """The combinations that a search may time."""

    #: By parameter, and under compiler, flags, ranks and threads. Only those with several values.
    axes: dict[str, list[str]]
    #: For its whole case.
    budget: int
    #: The text of each set of flags, by its name.
    flags: dict[str, str] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return math.prod(map(len, self.axes.values()))


@dataclass(frozen=True)
class Remedy:
    """Advice that needs no edit, as one compiler takes it."""

    name: str
    title: str
    flags: str = ""
    env: dict[str, str] = field(default_factory=dict)
    #: The patterns that it is tried for, and those of them whose whole advice it is.
    patterns: list[str] = field(default_factory=list)
    settles: list[str] = field(default_factory=list)


@dataclass
class Recipe:
    """How the binary comes to be."""

    #: Relative to the study. Empty for a lone existing program.
    source: str
    binary: str
    #: Placeholders are still in it, since {flags} is not known yet. Empty for an existing binary.
    command: str = ""
    flags: str = ""
    preset: str = ""
    exclude: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    timeout: float = 3600.0
    incremental: bool = False
    #: The full hash of the git commit to build. Empty for the files as they are.
    commit: str = ""
    mix: Mix | None = None
    #: Every call of the compiler gets them last, whatever flags the build itself passes.
    added_flags: list[str] = field(default_factory=list)
    #: With their placeholders. Empty if they have none.
    written_flags: str = ""
    #: Whether `source` or `binary` has a placeholder.
    is_chosen_by_parameter: bool = False


@dataclass
class Profiling:
    #: None for `auto`.
    profilers: list[str] | None = None
    options: dict[str, dict[str, Any]] = field(default_factory=dict)
    ranks: list[int] | None = None
    focus: list[str] = field(default_factory=list)
    ceilings: bool = True
    debug: bool = False
    last_resort: bool = False


class Variant(msgspec.Struct, rename={"case": "group"}):
    id: str
    experiment: str
    application: str
    setup: str
    recipe: Recipe
    parameters: dict[str, str] = {}
    #: The parameters that change only the speed.
    tuned: list[str] = []
    compiler: str = ""
    flag_set: str = ""
    gpu: bool = False
    parallel: bool = False
    #: openacc or openmp; empty on the CPU.
    offload: str = ""
    threads: int = 1
    ranks: int = 1
    ranks_per_node: int | None = None
    mpi: bool = False
    #: Why it does not run, if it does not.
    skipped: str = ""

    steps: list[Step] = []
    env: dict[str, str] = {}
    wrapper: list[str] = []
    args: list[str] = []
    inputs: list[Input] = []
    stdin: str = ""
    #: With `auto_repeats`, the fewest.
    repeats: int = 5
    auto_repeats: bool = False
    #: Whether it may be timed again, beside a variant that is compared with it.
    controls: bool = True
    keep_outputs: str = "one"
    warmup: int = 1
    timeout: float = 600.0
    max_output_bytes: int = 256 * 2**20
    profiling: Profiling = msgspec.field(default_factory=Profiling)

    figures: dict[str, FigureRule] = {}
    checks: list[TextRule] = []
    fields: list[FieldRule] = []
    #: The user's own comparisons of $RUN with $REFERENCE.
    commands: list[str] = []
    gpu_evidence: str = ""
    #: Formulas for flops and bytes by region; "" is the whole program.
    work: dict[str, dict[str, str]] = {}
    rank_by: str = ""
    #: What `rank_by` names if that is no figure.
    ranked_routine: str = ""
    #: A formula for the seconds that one run simulates.
    simulated_time: str = ""
    scaling: Literal["strong", "weak"] = "strong"
    #: Variants that solve one problem share a case; those that differ only in threads and ranks, a series.
    case: str = ""
    series: str = ""
    #: The experiment that this one is compared with.
    before: str = ""
    #: Equal for variants that must give the same answer, whatever their setup or experiment.
    problem: str = ""
    #: The parameters, arguments and experiment's inputs, without what changes only the speed.
    question: str = ""
    #: What the application and the experiment set, likewise.
    own_env: dict[str, str] = {}

    #: As it is written under `revisions`.
    revision: str = ""
    #: The variant that this one is held against: the same one at the first revision, or a search's start.
    origin: str = ""
    role: Role = Role.OWN
    #: Keeps its timings apart from those of the same variant with any other label.
    timing_label: str = ""
    #: Set on the variant from which a search starts.
    space: Space | None = None
    try_remedies: bool = False
    remedies: list[Remedy] = []
    #: The GPUs to forecast for.
    forecast: list[str] = []

    @property
    def grows(self) -> bool:
        """Whether its workers make the problem larger than the one that cpu_serial solves."""
        return self.scaling == "weak" and self.threads * self.ranks > 1

    @property
    def tolerances(self) -> dict[str, Tolerance]:
        """By the name of each figure or field that must agree with the reference."""
        figures = {name: rule.agree for name, rule in self.figures.items() if rule.agree is not None}
        return figures | {rule.files: rule.agree for rule in self.fields}

    @property
    def is_compared(self) -> bool:
        """Whether it is held to a reference."""
        return bool(self.tolerances or self.commands)

    def reads(self, name: str) -> bool:
        """Whether a check or a figure may read this file of the run folder."""
        patterns = [
            *(rule.stream for rule in self.figures.values()),
            *(rule.stream for rule in self.checks),
            *(rule.files for rule in self.fields),
        ]
        return bool(self.commands) or any(
            name == each or fnmatchcase(name, each.replace("**/", "*")) for each in map(normpath, patterns)
        )

    @property
    def derived_tolerances(self) -> list[str]:
        return [name for name, tolerance in self.tolerances.items() if tolerance == "auto"]

    @property
    def placeholders(self) -> dict[str, str]:
        own = {"threads": self.threads, "ranks": self.ranks, "setup": self.setup, "compiler": self.compiler}
        return self.parameters | {name: str(value) for name, value in own.items()}

    @property
    def choice(self) -> dict[str, str]:
        """Its value on every axis that a search can have."""
        own = {
            "compiler": self.compiler,
            "flags": self.flag_set,
            "ranks": self.ranks,
            "threads": self.threads,
        }
        return {name: str(value) for name, value in (self.parameters | own).items()}


#: After how many repeats `repeats: auto` looks whether it can stop.
LOOKS = (5, 10, 16, 24, 36, 50)
RESERVED_NAMES = ("threads", "ranks", "setup", "compiler", "flags")
LINK_STEP = "the link step"
