"""Speed-up and efficiency against the number of threads and ranks."""

from collections import defaultdict
from typing import Any

from perfsweep.analysis.scaling import Curve, Step
from perfsweep.report import wording
from perfsweep.report.blocks import Block, Inline, Picture, Section, note
from perfsweep.report.charts.chart import Chart
from perfsweep.report.report import Report
from perfsweep.report.sections import cells

MOST_CHARTS = 4
#: As many as there are colours that stay distinct.
MOST_CURVES = 6


def scaling_section(report: Report) -> Section:
    if not report.curves:
        return Section("scaling", "Scaling", absent="give an experiment several `threads` or `ranks`.")
    together = defaultdict(list)
    for curve in report.curves:
        last = curve.steps[-1].run
        together[last.variant.experiment if not last.imported else curve.series, curve.scaling].append(curve)
    blocks: list[Block] = [
        _picture(name, curves) for (name, _), curves in list(together.items())[:MOST_CHARTS]
    ]
    names = _names(report.curves)
    rows = [_row(names[curve.series], curve, step) for curve in report.curves for step in curve.steps]
    gain = cells.speedup_title([step.run for curve in report.curves for step in curve.steps])
    columns: list[Inline] = ["Series", "Scaling", "Ranks", "Threads", gain, "Interval", "Efficiency"]
    blocks += cells.table(columns, rows, 2000, "summary.csv")
    if any(step.run.imported for curve in report.curves for step in curve.steps):
        blocks.append(
            note("Imported runs were timed once, under a profiler, so their curve has no intervals.")
        )
    return Section("scaling", "Scaling", blocks)


def _names(curves: list[Curve]) -> dict[str, str]:
    runs = [curve.steps[-1].run for curve in curves]
    names = wording.short_names(runs, with_workers=False)
    return {
        curve.series: names[run.id] if not run.imported else curve.series
        for curve, run in zip(curves, runs, strict=True)
    }


def _picture(subject: str, curves: list[Curve]) -> Picture:
    shown, scaling = curves[:MOST_CURVES], curves[0].scaling
    names = _names(shown)
    rows = [_point(names[curve.series], step) for curve in shown for step in curve.steps]
    axes = [axis for axis in ("ranks", "threads") if any((row[axis] or 1) > 1 for row in rows)]
    labels = {"scaling": scaling, "workers": " × ".join(axes).capitalize()}
    some = f" The first {MOST_CURVES} of {len(curves)} series." if len(curves) > MOST_CURVES else ""
    caption = f"{subject}: {scaling} scaling, from the first point of each series.{some}"
    return Picture(Chart("scaling", f"{subject} {scaling}", rows, labels), caption)


def _point(series: str, step: Step) -> dict[str, Any]:
    point = {
        "series": series,
        "workers": step.run.workers,
        "ranks": step.run.ranks,
        "threads": step.run.threads,
    }
    return point | {
        f"{name}{suffix}": value
        for name, estimate in (("speedup", step.speedup), ("efficiency", step.efficiency))
        for suffix, value in (("", estimate.value), ("_low", estimate.low), ("_high", estimate.high))
    }


def _row(series: str, curve: Curve, step: Step) -> list[Inline]:
    return [
        series,
        curve.scaling,
        cells.amount(step.run.ranks, "count"),
        cells.amount(step.run.threads, "count"),
        cells.multiple(step.speedup),
        cells.interval(step.speedup),
        cells.amount(step.efficiency.value, "fraction"),
    ]
