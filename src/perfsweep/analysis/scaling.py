"""Speed-up between two runs, and strong and weak scaling along a series."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Literal

from perfsweep.analysis.drift import Sample, fair_ratio
from perfsweep.analysis.statistics import Estimate, ratio
from perfsweep.collect.run import Run


@dataclass(frozen=True)
class Step:
    run: Run
    #: Over the curve's first step.
    speedup: Estimate
    efficiency: Estimate


@dataclass(frozen=True)
class Curve:
    series: str
    scaling: Literal["strong", "weak"]
    #: By rising number of workers.
    steps: list[Step]


def count_comparisons(runs: list[Run]) -> dict[str, int]:
    """For each run's id, how many speed-ups its case holds: their intervals must hold together."""
    timed = Counter(
        run.variant.relations.case or run.variant.experiment
        for run in runs
        if run.status == "ok" and run.ranking.values
    )
    return {run.id: max(1, timed[run.variant.relations.case or run.variant.experiment] - 1) for run in runs}


def speedup(run: Run, reference: Run, comparisons: int = 1) -> Estimate | None:
    """How many times faster a right answer came than the reference's.

    In weak scaling, a time is credited with the work that the added workers brought; a rate already is.
    """
    if run.status != "ok" or reference.status != "ok" or run.rank_by != reference.rank_by:
        return None
    mine, theirs = (
        Sample(each.ranking.values, each.timed.trials, bool(each.rank_by)) for each in (run, reference)
    )
    if run.id == reference.id:
        return Estimate(1.0) if ratio(mine.values[:1], mine.values[:1]) else None
    if run.ranking.better == "higher":
        return fair_ratio(mine, theirs, comparisons)
    gain = fair_ratio(theirs, mine, comparisons)
    return (
        gain.times(run.workers / reference.workers)
        if gain and run.variant.scoring.scaling == "weak"
        else gain
    )


def compared_values(run: Run, gain: Estimate) -> tuple[float, float] | None:
    """The run's value and its reference's in the rounds that gave this speed-up, if there were any."""
    if gain.sides is None or run.ranking.better == "higher":
        return gain.sides
    return gain.sides[1], gain.sides[0]


def scaling_curves(runs: list[Run]) -> list[Curve]:
    by_id = {run.id: run for run in runs}
    series: dict[str, list[Run]] = defaultdict(list)
    for run in map(_with_profiled_time, runs):
        if (
            run.variant.relations.series
            and run.status == "ok"
            and run.ranking.values
            and (run.threads or run.ranks)
        ):
            series[run.variant.relations.series].append(run)
    comparisons = count_comparisons(runs)
    curves = [_curve(name, members, by_id, comparisons) for name, members in series.items()]
    return [curve for curve in curves if len({step.run.workers for step in curve.steps}) > 1]


def _with_profiled_time(run: Run) -> Run:
    """An import has no repeats, only the time that its profiler saw."""
    time = run.profile.program.metrics.get("time")
    return run.with_times([time]) if time and run.imported and not run.timed.times else run


def _curve(name: str, members: list[Run], by_id: dict[str, Run], comparisons: dict[str, int]) -> Curve:
    members = sorted(members, key=lambda run: (run.workers, run.ranks or 1))
    baseline = by_id.get(members[0].baseline)
    if baseline and _is_serial_version(baseline, members[0]):
        members.insert(0, baseline)
    first = members[0]
    gains = [(run, speedup(run, first, comparisons[run.id])) for run in members]
    steps = [Step(run, gain, gain.times(first.workers / run.workers)) for run, gain in gains if gain]
    return Curve(name, members[-1].variant.scoring.scaling, steps)


def _is_serial_version(baseline: Run, run: Run) -> bool:
    same_build = (
        baseline.variant.compiler,
        baseline.variant.revision,
        baseline.variant.flag_set,
        baseline.uses_gpu,
    ) == (
        run.variant.compiler,
        run.variant.revision,
        run.variant.flag_set,
        run.uses_gpu,
    )
    return same_build and baseline.status == "ok" and baseline.workers == 1 < run.workers
