"""How evenly ranks, threads and GPUs share the work."""

import statistics
from dataclasses import dataclass

from perfsweep.analysis.routines import loads_by_routine
from perfsweep.collect.run import Run
from perfsweep.report.blocks import Block, Inline, Picture, Section, TextSpan
from perfsweep.report.charts.chart import Chart
from perfsweep.report.report import Report
from perfsweep.report.sections import cells
from perfsweep.table.metrics import describe
from perfsweep.table.profile import Region

#: What shows a worker's load, best first. Waiting threads spin, which inflates the later ones.
LOADS = ["useful_time", "self_time", "flops", "kernel_time", "time", "instructions"]
MOST_CHARTS = 2
MOST_REGIONS = 5
BALANCE = TextSpan("Balance", hint="The mean over the largest: 100% if all have the same load.")
COLUMNS: list[Inline] = [
    "Variant",
    "Where",
    "Measure",
    "Workers",
    TextSpan("Least busy", hint="The smallest load over the largest."),
    BALANCE,
    "Busiest",
]


@dataclass(frozen=True)
class _Loads:
    run: Run
    region: Region
    metric: str
    by_worker: dict[str, float]


def balance_section(report: Report) -> Section:
    # A runtime's helper threads are no team.
    runs = [run for run in report.by_interest if run.workers > 1 or run.imported]
    by_run = [loads for run in runs if (loads := _loads_of(report, run))]
    blocks: list[Block] = [_picture(report, loads[0]) for loads in by_run[:MOST_CHARTS]]
    blocks += cells.table(
        COLUMNS, [_row(report, each) for loads in by_run for each in loads], 600, "measurements.csv"
    )
    return Section(
        "balance", "Balance", blocks, "profile a run on several threads or ranks with perf or LIKWID."
    )


def _loads_of(report: Report, run: Run) -> list[_Loads]:
    hot = [spot.region for spot in report.hotspots[run.id] if (spot.weight or 0) >= 0.02]
    sampled = loads_by_routine(run) if run.calls.costs else {}
    found = []
    for region in (run.profile.program, *hot[:MOST_REGIONS]):
        workers = region.workers
        if region.label in sampled:
            workers = workers | {"self_time": sampled[region.label]}
        split = (name for name in LOADS if len(workers.get(name, {})) > 1 and max(workers[name].values()) > 0)
        if metric := next(split, None):
            found.append(_Loads(run, region, metric, workers[metric]))
    return found


def _picture(report: Report, loads: _Loads) -> Picture:
    metric = describe(loads.metric, report.knowledge)
    rows = [
        {"worker": worker, "value": value, "unit": metric.unit} for worker, value in loads.by_worker.items()
    ]
    caption = f"{report.names[loads.run.id]}: {loads.region.label or 'the whole program'}, by worker."
    return Picture(
        Chart("balance", loads.run.id, rows, {"metric": metric.title, "unit": metric.unit}), caption
    )


def _row(report: Report, loads: _Loads) -> list[Inline]:
    metric, values = describe(loads.metric, report.knowledge), loads.by_worker.values()
    mean = statistics.fmean(values)
    return [
        report.names[loads.run.id],
        cells.name(
            loads.region.label or "whole program", report.link_to_detail(loads.run.id, loads.region.name)
        ),
        TextSpan(metric.title, hint=metric.meaning),
        cells.amount(len(values), "count"),
        cells.amount(min(values) / max(values), "fraction"),
        cells.amount(mean / max(values), "fraction"),
        max(loads.by_worker, key=loads.by_worker.__getitem__),
    ]
