"""Gathers what the store holds for a plan into runs."""

import math
import statistics

from perfsweep.collect import timings
from perfsweep.collect.ignored import note_ignored_settings
from perfsweep.collect.printed import Output, fortran_number
from perfsweep.collect.readings import Readings
from perfsweep.collect.run import Run, Work
from perfsweep.errors import ConfigError
from perfsweep.knowledge.library import Knowledge
from perfsweep.plan.baselines import find_counterparts
from perfsweep.store.plan import VariantPlan
from perfsweep.store.progress import Progress
from perfsweep.table.formulas import evaluate
from perfsweep.table.join import build_profile

_OUTDATED = "It was measured before the last change to its sources or settings. Run its experiment again."


def gather_runs(progress: Progress, knowledge: Knowledge) -> list[Run]:
    readings, store = Readings(progress), progress.store
    counterparts = find_counterparts([planned.variant for planned in progress.plan.variants])
    runs = []
    for planned in progress.plan.variants:
        variant, run = planned.variant, _named(planned, progress.plan.site)
        if repeats := timings.add_status(run, planned, progress):
            timings.add_times(run, repeats)
            run.outputs = [Output.of(store, each) for each in repeats.values()]
            run.trials = timings.trials(planned, repeats, progress)
            timings.add_figures(run, variant)
            run.history = timings.history(planned, progress)
            _add_declared_work(run, planned)
            found = [
                *timings.timing_readings(run, variant, repeats, store),
                *readings.collect(run, planned),
            ]
            run.profile = build_profile(
                found, knowledge, run.hardware, statistics.median(run.times), variant.profiling.focus
            )
        elif debug := planned.tasks_of("debug"):
            run.profile = build_profile(readings.of_task(run, planned, debug[0]), knowledge)
        if before := counterparts.get(run.id):
            run.before = before.id
        elif variant.before and run.status == "ok":
            run.warnings.append(f"Experiment {variant.before} has no variant like it to compare with.")
        runs.append(run)
    note_ignored_settings(runs, progress)
    return runs


def _named(planned: VariantPlan, site: str) -> Run:
    variant = planned.variant
    return Run(
        id=variant.id,
        experiment=variant.experiment,
        application=variant.application,
        setup=variant.setup,
        parameters=variant.parameters,
        tuned=variant.tuned,
        compiler=variant.compiler,
        flag_set=variant.flag_set,
        threads=variant.threads,
        ranks=variant.ranks,
        nodes=planned.launch.nodes,
        uses_gpu=variant.gpu,
        scaling=variant.scaling,
        series=variant.series,
        case=variant.case,
        question=variant.question,
        rank_by=variant.rank_by,
        provenance={"site": site},
        warnings=[_OUTDATED] * planned.outdated + planned.notes,
    )


def _add_declared_work(run: Run, planned: VariantPlan) -> None:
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
