"""Gathers what the store holds for a plan into runs."""

import math
import statistics

from perfsweep.analysis.run import Run, Work
from perfsweep.errors import ConfigError
from perfsweep.knowledge.library import Knowledge
from perfsweep.plan.model import Planned
from perfsweep.plan.progress import Progress
from perfsweep.study import timings
from perfsweep.study.baselines import Measured, compare_with_baselines
from perfsweep.study.figures import fortran_number
from perfsweep.study.readings import Readings
from perfsweep.table.formulas import evaluate
from perfsweep.table.join import build_profile


def gather_runs(progress: Progress, knowledge: Knowledge) -> list[Run]:
    readings, store = Readings(progress), progress.store
    everything = []
    for planned in progress.plan.variants:
        variant, run = planned.variant, _named(planned, progress.plan.site)
        printed = []
        if repeats := timings.add_status(run, planned, progress):
            timings.add_times(run, repeats)
            printed = timings.add_figures(run, variant, repeats, store)
            run.history = timings.history(planned, progress)
            _add_declared_work(run, planned)
            found = [
                *timings.timing_readings(variant, repeats, printed, store),
                *readings.collect(run, planned),
            ]
            run.profile = build_profile(
                found, knowledge, run.hardware, statistics.median(run.times), variant.profiling.focus
            )
        elif len(planned.tasks) > 1 and planned.tasks[-1].kind == "debug":
            run.profile = build_profile(readings.of_task(run, planned, planned.tasks[-1]), knowledge)
        everything.append(Measured(run, variant, printed))
    compare_with_baselines(everything)
    return [one.run for one in everything]


def _named(planned: Planned, site: str) -> Run:
    variant = planned.variant
    return Run(
        id=variant.id,
        experiment=variant.experiment,
        application=variant.application,
        setup=variant.setup,
        parameters=variant.parameters,
        compiler=variant.compiler,
        flag_set=variant.flag_set,
        threads=variant.threads,
        ranks=variant.ranks,
        nodes=planned.launch.nodes,
        uses_gpu=variant.gpu,
        scaling=variant.scaling,
        series=variant.series,
        group=variant.group,
        rank_by=variant.rank_by,
        provenance={"site": site},
    )


def _add_declared_work(run: Run, planned: Planned) -> None:
    numbers = {name: fortran_number(text) for name, text in planned.variant.placeholders.items()}
    names = {name: value for name, value in numbers.items() if not math.isnan(value)}
    names |= {name: statistics.median(figure.values) for name, figure in run.figures.items() if figure.values}
    for region, formulas in planned.variant.work.items():
        counts = {}
        for quantity, formula in formulas.items():
            try:
                value = evaluate(formula, names)
            except ConfigError:
                value = None
            if value is None or value <= 0:
                run.warnings.append(f"The declared {quantity} ({formula}) gave no positive number.")
            else:
                counts[quantity] = value
        run.declared_work[region] = Work(**counts)
