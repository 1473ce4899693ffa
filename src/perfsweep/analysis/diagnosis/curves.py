"""How speed, work and bandwidth changed along a run's scaling curve as workers were added."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from perfsweep.analysis.diagnosis.code import lost_vector_share
from perfsweep.analysis.doubts import find_doubts
from perfsweep.analysis.scaling import scaling_curves
from perfsweep.collect.run import Run

#: The slope between closer counts of workers, such as 58 and 59, is mostly noise.
LEAST_STEP = 1.5
#: A curve shows its early behaviour only if it has a step this small.
EARLY_WORKERS = 4
#: Imports solved the same problem if their flops are this close. Halos add a few percent.
SAME_WORK = 1.1
#: Otherwise they ran the same code if their flops for each byte are. Write allocation can halve those.
SAME_INTENSITY = 2
#: OpenMP can keep a compiler from vectorising. From this share on, the serial build is no step of the curve.
OTHER_CODE = 0.1
#: Quantities that stay level along a perfect curve, for a fixed amount of work.
GROWING = {
    "useful_time_growth": "useful_time",
    "instruction_growth": "instructions",
    "cycle_growth": "cycles",
}


class _Step(NamedTuple):
    run: Run
    #: Work for each second, and the work itself, on any scale that the curve shares.
    speed: float
    work: float

    @property
    def bandwidth(self) -> float | None:
        metrics = self.run.profile.program.metrics
        return metrics.get("memory_bandwidth") or metrics.get("l3_bandwidth")


def curve_facts(runs: list[Run]) -> dict[str, dict[str, float]]:
    """By run id. The first step of a curve has nothing to be compared with, and gets no facts."""
    facts = {}
    for curve in (*_timed_curves(runs), *_imported_curves(runs)):
        fastest = {step.run.workers: step for step in sorted(curve, key=lambda step: step.speed)}
        ladder = [fastest[workers] for workers in sorted(fastest)]
        for step in curve:
            earlier = [other for other in ladder if other.run.workers < step.run.workers]
            if earlier and not _shares_cores(step.run):
                facts[step.run.id] = (
                    _speed(step, earlier) | _growth(step, earlier[0]) | _traffic(step, earlier)
                )
    return facts


def _timed_curves(runs: list[Run]) -> Iterator[list[_Step]]:
    for curve in scaling_curves([run for run in runs if run.ranking.values and not run.uses_gpu]):
        # Start-up, and other work on the machine, bend a curve whatever the program does.
        steps = [
            step
            for step in curve.steps
            if not any(doubt.kind in ("too short", "busy machine") for doubt in find_doubts(step.run))
        ]
        if len(steps) > 1 and lost_vector_share(steps[1].run, steps[0].run) >= OTHER_CODE:
            del steps[0]
        if steps:
            weak = curve.scaling == "weak"
            yield [_Step(step.run, step.speedup.value, step.run.workers if weak else 1) for step in steps]


def _imported_curves(runs: list[Run]) -> Iterator[list[_Step]]:
    """Imports need not have done the same work, so flops or bytes for each second are their speed."""
    series: list[list[Run]] = []
    for run in sorted(runs, key=lambda run: run.workers):
        imported = run.variant.relations.series and not run.ranking.values and not run.uses_gpu
        if imported and (run.threads or run.ranks) and run.profile.program.metrics.get("time"):
            if members := next((each for each in series if _is_same_program(each[-1], run)), None):
                members.append(run)
            else:
                series.append([run])
    for members in series:
        metrics = [run.profile.program.metrics for run in members]
        counts = ("flops", "memory_bytes", "l3_bytes")
        work = next((name for name in counts if all(each.get(name) for each in metrics)), "")
        yield [
            _Step(run, each.get(work, 1) / each["time"], each.get(work, 1))
            for run, each in zip(members, metrics, strict=True)
        ]


def _is_same_program(one: Run, other: Run) -> bool:
    """Files do not say what they measured, so only a difference that more workers cannot cause parts them."""
    models = {cpu.model for run in (one, other) if (cpu := run.context.hardware.cpu) and cpu.model}
    labels = [{region.label for region in run.profile.of_kind("region")} for run in (one, other)]
    if (
        one.variant.relations.series != other.variant.relations.series
        or len(models) > 1
        or (all(labels) and labels[0].isdisjoint(labels[1]))
    ):
        return False
    first, second = one.profile.program.metrics, other.profile.program.metrics

    def ratio(name: str) -> float | None:
        pair = first.get(name), second.get(name)
        return max(pair[0] / pair[1], pair[1] / pair[0]) if pair[0] and pair[1] else None

    return (ratio("flops") or math.inf) < SAME_WORK or (ratio("arithmetic_intensity") or 1) < SAME_INTENSITY


def _shares_cores(run: Run) -> bool:
    """More workers than cores flatten any curve."""
    cpu = run.context.hardware.cpu
    return bool(cpu and cpu.cores and run.workers > cpu.cores * (run.nodes or 1))


def _speed(step: _Step, earlier: list[_Step]) -> dict[str, float]:
    first, workers = earlier[0], step.run.workers
    speedup = step.speed / first.speed
    facts = {
        "speedup": speedup,
        "efficiency": speedup * first.run.workers / workers,
        "speed_over_best": step.speed / max(other.speed for other in earlier),
    }
    facts["timing_doubts"] = sum(bool(find_doubts(each.run)) for each in (*earlier, step))
    if distant := [other for other in earlier if workers >= LEAST_STEP * other.run.workers]:
        facts["slope"] = _slope(distant[-1], step)
    second = [*earlier, step][1]
    if first.run.workers == 1:
        facts["early_speedup"] = second.speed / first.speed
        if second.run.workers <= EARLY_WORKERS:
            facts["early_efficiency"] = facts["early_speedup"] / second.run.workers
    cpu = step.run.context.hardware.cpu
    if cpu and cpu.cores and cpu.numa_domains and (step.run.nodes or 1) == 1:
        domain = cpu.cores / cpu.numa_domains
        within = [other for other in earlier if other.run.workers <= domain]
        if within and workers >= LEAST_STEP * domain and within[-1].run.workers * LEAST_STEP >= domain:
            facts["slope_across_domains"] = _slope(within[-1], step)
    return facts


def _slope(start: _Step, end: _Step) -> float:
    """On logarithmic axes: 1 is perfect scaling, 0 a plateau."""
    return math.log(end.speed / start.speed) / math.log(end.run.workers / start.run.workers)


def _growth(step: _Step, first: _Step) -> dict[str, float]:
    now, then = step.run.profile.program.metrics, first.run.profile.program.metrics
    return {
        fact: now[metric] / then[metric] * first.work / step.work
        for fact, metric in GROWING.items()
        if now.get(metric) and then.get(metric)
    }


def _traffic(step: _Step, earlier: list[_Step]) -> dict[str, float]:
    first, bandwidth = earlier[0], step.bandwidth
    if not (bandwidth and first.bandwidth):
        return {}
    return {
        "first_bandwidth_per_worker": first.bandwidth / first.run.workers,
        "bandwidth_efficiency": bandwidth / first.bandwidth * first.run.workers / step.run.workers,
        "bandwidth_over_best": bandwidth / max(other.bandwidth or 0 for other in earlier),
    }
