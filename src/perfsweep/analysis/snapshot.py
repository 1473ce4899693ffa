"""What a later comparison needs to know of a run, small enough to keep with the results."""

import math
from dataclasses import dataclass, field
from typing import Literal

from perfsweep.analysis.findings import Finding
from perfsweep.analysis.roofline import Point
from perfsweep.collect.run import Run
from perfsweep.collect.trials import Trials
from perfsweep.config.variant import Tolerance
from perfsweep.hardware import Ceiling

#: Provenance that differs between any two measurements.
INCIDENTAL = {"date", "load", "job", "BUILD"}


@dataclass(frozen=True)
class Timing:
    """All calls of one kernel or copy direction, or the time in one routine."""

    kind: str
    label: str
    time: float
    calls: float | None = None
    #: The standard deviation of one call.
    deviation: float | None = None


@dataclass(frozen=True)
class Answer:
    """A figure, for a comparison in which a side has no store."""

    value: float
    #: The mean size of its matches, to which `rtol` is relative.
    size: float
    tolerance: Tolerance | None = None


@dataclass(frozen=True)
class Snapshot:
    id: str
    experiment: str = ""
    setup: str = ""
    parameters: str = ""
    compiler: str = ""
    flag_set: str = ""
    threads: int | None = None
    ranks: int | None = None
    status: str = "ok"
    reason: str = ""
    times: list[float] = field(default_factory=list)
    trials: Trials = field(default_factory=Trials)
    #: The figure that it is ranked by, if any, with a value for each repeat.
    figure: str = ""
    figure_values: list[float] = field(default_factory=list)
    figure_unit: str = ""
    better: Literal["lower", "higher"] = "lower"
    answers: dict[str, Answer] = field(default_factory=dict)
    #: As in the run.
    compared: list[str] = field(default_factory=list)
    question: str = ""
    accepted: str = ""
    #: The whole program's time as a profiler saw it.
    profiled_time: float | None = None
    timings: list[Timing] = field(default_factory=list)
    found: list[Finding] = field(default_factory=list)
    #: For each pattern that applies: found, clear or not_measured.
    patterns: dict[str, str] = field(default_factory=dict)
    points: list[Point] = field(default_factory=list)
    ceilings: list[Ceiling] = field(default_factory=list)
    #: Flags, versions and hardware.
    facts: dict[str, str] = field(default_factory=dict)
    #: False if it was rebuilt from summary.csv, which holds few of the facts.
    complete: bool = True

    @property
    def imported(self) -> bool:
        """Whether it was read from tool output that was measured elsewhere."""
        return not self.setup

    @property
    def failed(self) -> bool:
        return self.status not in ("ok", "skipped", "pending")


@dataclass(frozen=True)
class SnapshotFile:
    variants: list[Snapshot]


def capture(run: Run, findings: list[Finding], points: list[Point], ceilings: list[Ceiling]) -> Snapshot:
    return Snapshot(
        id=run.id,
        experiment=run.experiment,
        setup=run.setup,
        parameters=spell_parameters(run),
        compiler=run.compiler,
        flag_set=run.flag_set,
        threads=run.threads,
        ranks=run.ranks,
        status=run.status,
        reason=run.reason,
        times=run.times,
        trials=run.trials,
        figure=run.rank_by,
        figure_values=list(filter(math.isfinite, run.ranking.values)) if run.rank_by else [],
        figure_unit=run.ranking.unit,
        better=run.ranking.better,
        answers={
            name: Answer(figure.values[0], figure.size, figure.tolerance)
            for name, figure in run.figures.items()
            if figure.values and math.isfinite(figure.size)
        },
        compared=run.compared,
        question=run.question,
        accepted=run.accepted,
        profiled_time=run.profile.program.metrics.get("time"),
        timings=[
            timing
            for region in run.profile.regions
            if (timing := timing_of(region.kind, region.label, region.metrics))
        ],
        found=[finding for finding in findings if finding.status == "found"],
        patterns=pattern_states(findings),
        points=points,
        ceilings=ceilings,
        facts=_facts(run),
    )


def spell_parameters(run: Run) -> str:
    return " ".join(f"{name}={value}" for name, value in run.parameters.items())


def timing_of(kind: str, label: str, metrics: dict[str, float]) -> Timing | None:
    time = metrics.get("self_time", metrics.get("time"))
    if kind not in ("kernel", "transfer", "region") or time is None or not 0 < time < math.inf:
        return None
    return Timing(kind, label, time, metrics.get("calls"), metrics.get("call_deviation"))


def pattern_states(findings: list[Finding]) -> dict[str, str]:
    """Found anywhere outweighs clear, and clear outweighs not measured."""
    order = ["not_measured", "clear", "found"]
    return {each.pattern: each.status for each in sorted(findings, key=lambda each: order.index(each.status))}


def describe_hardware(run: Run) -> dict[str, str]:
    cpu = run.hardware.cpu or run.profile.hardware.cpu
    gpu = run.hardware.gpu or run.profile.hardware.gpu
    facts = {"CPU": cpu.model or cpu.architecture, "CPU cores": str(cpu.cores or "")} if cpu else {}
    if gpu and (run.uses_gpu or run.imported):
        facts |= {"GPU": gpu.model or gpu.architecture, "GPU driver": gpu.driver}
    return {name: value for name, value in facts.items() if value}


def _facts(run: Run) -> dict[str, str]:
    shape = {"compiler": run.compiler, "threads": run.threads, "ranks": run.ranks, "nodes": run.nodes}
    return {
        **{name: str(value) for name, value in shape.items() if value},
        **{name.replace("_", " "): value for name, value in run.provenance.items() if name not in INCIDENTAL},
        **describe_hardware(run),
    }
