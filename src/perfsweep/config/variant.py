"""One combination of experiment, parameters, setup, threads and ranks, with every choice made."""

from dataclasses import dataclass, field
from typing import Any, Literal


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


@dataclass(frozen=True)
class FigureRule:
    pattern: str
    stream: str = "output"
    match: Literal["first", "last", "all"] = "last"
    unit: str = ""
    better: Literal["lower", "higher"] = "lower"
    min: float | None = None
    max: float | None = None
    #: rtol and atol, if it must agree with the baseline's.
    agree: dict[str, float] | None = None


@dataclass(frozen=True)
class Check:
    pattern: str
    must_match: bool
    stream: str = "output"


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


@dataclass
class Variant:
    id: str
    experiment: str
    application: str
    setup: str
    recipe: Recipe
    parameters: dict[str, str] = field(default_factory=dict)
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

    steps: list[Step] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    wrapper: list[str] = field(default_factory=list)
    args: list[str] = field(default_factory=list)
    inputs: list[Input] = field(default_factory=list)
    stdin: str = ""
    repeats: int = 5
    warmup: int = 1
    timeout: float = 600.0
    max_output_bytes: int = 256 * 2**20
    profiling: Profiling = field(default_factory=Profiling)

    figures: dict[str, FigureRule] = field(default_factory=dict)
    checks: list[Check] = field(default_factory=list)
    gpu_evidence: str = ""
    #: Formulas for flops and bytes by region; "" is the whole program.
    work: dict[str, dict[str, str]] = field(default_factory=dict)
    rank_by: str = ""
    scaling: Literal["strong", "weak"] = "strong"
    #: Variants that solve one problem share a group; those that differ only in threads and ranks, a series.
    group: str = ""
    series: str = ""
    #: The experiment that this one is compared with.
    before: str = ""
    #: Equal for variants that must give the same answer, whatever their setup or experiment.
    problem: str = ""

    @property
    def placeholders(self) -> dict[str, str]:
        own = {"threads": self.threads, "ranks": self.ranks, "setup": self.setup, "compiler": self.compiler}
        return self.parameters | {name: str(value) for name, value in own.items()}


RESERVED_NAMES = ("threads", "ranks", "setup", "compiler", "flags")
