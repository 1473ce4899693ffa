"""A forecast for each counted run and each of its targets."""

import re
import statistics
from dataclasses import dataclass, replace

from perfsweep.analysis.forecast.model import Model, Time
from perfsweep.analysis.forecast.port import Planner, Port, Step
from perfsweep.analysis.forecast.times import apportioned_seconds, has_lines, sampled_seconds
from perfsweep.collect.run import Run
from perfsweep.fortran.survey import Nest, Survey
from perfsweep.knowledge.library import Knowledge
from perfsweep.knowledge.targets import Target, targets

_MUCH_MORE = 1.25


@dataclass(frozen=True)
class Forecast:
    run: Run
    #: As the study spells it.
    name: str
    model: Model
    nests: list[Nest]
    #: For each nest, the seconds that the counted run spent in it.
    cpu: list[float]
    is_sampled: bool
    #: For each parallel nest, by its place.
    gpu: dict[int, Time]
    #: The case's fastest CPU variant.
    best: Run
    port: Port
    #: The case's variants that ran on such a GPU.
    measured: list[Run]
    #: The forecast without the remote obstacles, if that promises much more.
    hoped: "Forecast | None" = None

    @property
    def seconds(self) -> float:
        """Of the run after the whole plan."""
        return self.port.steps[-1].seconds if self.port.steps else seconds_of(self.best)

    def share(self, seconds: float) -> float:
        return seconds / seconds_of(self.run)

    def speedup(self, step: Step) -> tuple[float, float, float]:
        """Over the best CPU variant: the least, the expected and the most."""
        best, rest = seconds_of(self.best), step.host + step.copies
        return best / (rest + step.copies + step.high), best / step.seconds, best / (rest + step.low)


def find_forecasts(runs: list[Run], knowledge: Knowledge) -> list[Forecast]:
    valid = [run for run in runs if run.status == "ok" and run.timed.times]
    counted = [(run, run.survey) for run in valid if run.survey]
    known = targets(knowledge) if counted else {}
    return [
        _forecast(run, survey, name, known[name], valid)
        for run, survey in counted
        for name in run.variant.forecast
        if name in known
    ]


def seconds_of(run: Run) -> float:
    return statistics.median(run.timed.times)


def _forecast(run: Run, survey: Survey, name: str, target: Target, runs: list[Run]) -> Forecast:
    nests, ranks = survey.nests, run.ranks or 1
    best = min(
        (
            each
            for each in runs
            if each.variant.relations.case == run.variant.relations.case and not each.uses_gpu
        ),
        key=seconds_of,
    )
    on_target = [each for each in runs if _ran_on(each, target)]
    ceilings = {
        str(c.name): c.value for each in on_target for c in each.context.ceilings if c.device == "gpu"
    }
    measured = [each for each in on_target if each.variant.relations.case == run.variant.relations.case]
    model = Model(target, [*measured, run][0].variant.compiler, ceilings)
    is_sampled = has_lines(run.calls)
    cpu = sampled_seconds(nests, run.calls) if is_sampled else apportioned_seconds(nests, seconds_of(run))
    gpu = {number: model.time(nest, ranks) for number, nest in enumerate(nests) if nest.is_kernel}
    # What stays on the host keeps the best variant's threads and flags, if its samples tell how fast that is.
    is_alike = (
        (best.ranks or 1) == ranks and best.variant.revision == run.variant.revision and has_lines(best.calls)
    )
    host, total = (sampled_seconds(nests, best.calls), best) if is_alike else (cpu, run)
    port = Planner(survey, host, seconds_of(total), gpu, model, ranks).port()
    forecast = Forecast(run, name, model, nests, cpu, is_sampled, gpu, best, port, measured)
    hoped = _forecast(run, survey.hoped, name, target, runs) if survey.hoped else None
    pays = hoped and hoped.seconds * _MUCH_MORE < min(forecast.seconds, seconds_of(best))
    return replace(forecast, hoped=hoped) if pays else forecast


def _ran_on(run: Run, target: Target) -> bool:
    gpu = run.context.hardware.gpu
    return bool(run.uses_gpu and gpu and re.search(target.match, gpu.model, re.IGNORECASE))
