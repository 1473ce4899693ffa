"""The setups side by side, with every repeat."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from perfsweep.analysis import quantities
from perfsweep.analysis.ranking import Score
from perfsweep.collect.run import Figure
from perfsweep.report import wording
from perfsweep.report.blocks import Block, Inline, Paragraph, Picture, Section, TextSpan
from perfsweep.report.charts.chart import Chart
from perfsweep.report.headlines import speedup_sides
from perfsweep.report.report import Report
from perfsweep.report.sections import cells
from perfsweep.report.sections.problems import STATUS_WORDS
from perfsweep.report.sections.tuning import tuning_pictures

MOST_CHARTS = 8
MOST_BARS = 24
MOST_FIGURES = 3
MOST_LISTED_REPEATS = 10


def setups_section(report: Report) -> Section:
    if not report.headlines:
        absent = "run the program as a study, which times each setup without a profiler."
        return Section("setups", "Setups", absent=absent)
    blocks: list[Block] = list(islice(_pictures(report), MOST_CHARTS))
    if len(report.headlines) > 1:
        blocks += cells.table(["Case", "Result"], [[each.case, each.text] for _, each in report.headlines])
    explained = (
        "Speed-up is over the baseline, usually cpu_serial. An interval that includes 1 means no "
        "measurable difference. Intervals are at 95%, and those of one case's speed-ups hold together. "
    )
    everything: list[Inline] = [
        explained,
        TextSpan("summary.csv", "summary.csv"),
        " has every column and variant.",
    ]
    return Section("setups", "Setups", [*blocks, *_variants(report), Paragraph(everything, "quiet")])


def _pictures(report: Report) -> Iterator[Picture]:
    """One for each case, then one for each experiment's variants that have no rival."""
    lone = defaultdict(list)
    for case in report.cases:
        if len(case.ranked) > 1:
            yield _picture(case.name, case.name, case.ranked, case.scores)
            yield from tuning_pictures(case)
        elif case.ranked:
            (score,) = case.ranked
            lone[score.run.variant.experiment].append(
                replace(score, speedup=None) if score.baseline is score.run else score
            )
    for experiment, scores in lone.items():
        yield _picture(f"{experiment} unrivalled", experiment, scores, scores)


def _picture(subject: str, title: str, scores: list[Score], among: list[Score]) -> Picture:
    names = wording.short_names([score.run for score in among])
    shown = scores[:MOST_BARS]
    rows = [
        {
            "variant": names[score.run.id],
            "repeat": repeat,
            "value": value,
            "unit": score.run.ranking.unit,
            "median": score.measure.value,
            "speedup": score.speedup.value if score.speedup else None,
        }
        for score in shown
        for repeat, value in enumerate(score.run.ranking.values, 1)
        if score.measure and math.isfinite(value)
    ]
    run = shown[0].run
    labels = {"measure": run.rank_by or "Wall time", "unit": run.ranking.unit, "better": run.ranking.better}
    some = f" The first {MOST_BARS} of {len(scores)}." if len(scores) > MOST_BARS else ""
    gain = " and the speed-up" if any(score.speedup for score in shown) else ""
    if any(score.baseline and speedup_sides(score.run, score.baseline, score.speedup) for score in shown):
        some += " The table says where a speed-up is not the ratio of the medians."
    caption = f"{title}: each repeat (dots), with the median{gain}.{some}"
    return Picture(Chart("repeats", subject, rows, labels), caption)


def _variants(report: Report) -> list[Block]:
    ranked_by = [run.rank_by for run in report.runs if run.rank_by]
    figures = list(dict.fromkeys([*ranked_by, *(name for run in report.runs for name in run.figures)]))
    figures = figures[:MOST_FIGURES]
    columns: list[Inline] = [
        "Variant",
        "Status",
        "Wall time",
        "Interval",
        cells.speedup_title(report.runs),
        "Interval",
        "Over the best CPU variant",
        TextSpan("The speed-up is of", hint="Given where it is not the ratio of the medians."),
        "Repeats",
        *figures,
    ]
    rows = [
        _row(report, score, figures)
        for score in report.scores
        if score.run.status not in ("skipped", "pending")
    ]
    return cells.table(columns, rows, 2000, "summary.csv")


def _row(report: Report, score: Score, figures: list[str]) -> list[Inline]:
    run = score.run
    doubts = ", ".join(doubt.kind for doubt in score.doubts)
    status = TextSpan(STATUS_WORDS[run.status], tone="bad" if run.failed else "quiet", hint=run.reason[:400])
    return [
        report.names[run.id],
        status if run.status != "ok" else TextSpan(f"ok, {doubts}", tone="doubt") if doubts else "ok",
        cells.amount(score.time.value if score.time else None, "s"),
        cells.interval(score.time, "s"),
        cells.multiple(score.speedup),
        cells.interval(score.speedup),
        cells.multiple(score.over_best_cpu),
        speedup_sides(run, score.baseline, score.speedup) if score.baseline else "",
        _repeats(run.timed.times),
        *(_figure(run.figures.get(name)) for name in figures),
    ]


def _repeats(times: list[float]) -> Inline:
    if not times:
        return ""
    factor, symbol = quantities.scale(statistics.median(times), "s")
    # A few repeats stay on one line.
    listed = ("\xa0" if len(times) <= MOST_LISTED_REPEATS / 2 else " ").join(
        quantities.number(time / factor) for time in times[:MOST_LISTED_REPEATS]
    )
    more = f" and {len(times) - MOST_LISTED_REPEATS} more" if len(times) > MOST_LISTED_REPEATS else ""
    return TextSpan(f"{listed}\xa0{symbol}{more}", tone="quiet")


def _figure(figure: Figure | None) -> Inline:
    if not figure or not figure.values:
        return ""
    broken = next((value for value in figure.values if not math.isfinite(value)), None)
    value = statistics.median(figure.values) if broken is None else broken
    digits = f"{value:,.0f}" if 1e5 <= abs(value) < 1e10 else f"{value:,.6g}"
    text = f"{digits} {figure.unit}".rstrip() + (" (differs)" if figure.agrees is False else "")
    return TextSpan(
        text, tone="bad" if figure.agrees is False else "", value=value if broken is None else None
    )
