"""How each variant's time went from build to build."""

import statistics

from perfsweep.analysis import quantities
from perfsweep.analysis.comparison import judge
from perfsweep.analysis.drift import Sample, fair_ratio
from perfsweep.collect.run import PastTiming, Run
from perfsweep.report.blocks import Block, Inline, Picture, Section, TextSpan, tip
from perfsweep.report.charts.chart import Chart
from perfsweep.report.report import Report
from perfsweep.report.sections import cells
from perfsweep.report.sections.changes import outcome_cell

MOST_CHARTS = 6
#: As many as have room for their labels.
MOST_BUILDS = 10
COLUMNS: list[Inline] = ["Variant", "Build", "Date", "Wall time", "Its change", "Against the build before"]


def history_section(report: Report) -> Section:
    histories = {
        run.id: past
        for run in report.runs
        if len(past := [each for each in run.timed.history if each.times]) > 1
    }
    ordered = [
        run
        for run in {run.id: run for run in (*report.by_interest, *report.runs)}.values()
        if run.id in histories
    ]
    blocks: list[Block] = [_picture(report, run, histories[run.id]) for run in ordered[:MOST_CHARTS]]
    steps = sum(len(past) - 1 for past in histories.values())
    rows = [
        _row(report.names[run], past, earlier, steps)
        for run, history in histories.items()
        for earlier, past in zip([None, *history], history, strict=False)
    ]
    blocks += cells.table(COLUMNS, rows, 2000, "The folder of raw results")
    if rows:
        text = "Builds are timed apart, so only large changes show. `perfsweep compare` settles small ones."
        blocks.append(tip(text))
    absent = "change the application and run the study again; earlier builds' times are kept."
    return Section("history", "History", blocks, absent)


def _build(past: PastTiming) -> str:
    return past.commit or f"binary {past.binary[:6]}"


def _picture(report: Report, run: Run, history: list[PastTiming]) -> Picture:
    rows = [
        {
            "number": number,
            "build": _build(past),
            "date": past.date,
            "seconds": time,
            "median": statistics.median(past.times),
        }
        for number, past in list(enumerate(history, 1))[-MOST_BUILDS:]
        for time in past.times
    ]
    caption = f"{report.names[run.id]}: each repeat and the median, by commit or else by binary."
    return Picture(Chart("history", run.id, rows), caption)


def _row(name: str, past: PastTiming, earlier: PastTiming | None, comparisons: int) -> list[Inline]:
    sides = [Sample(each.times, each.trials) for each in (past, earlier) if each]
    comparable = earlier and not (past.differs or earlier.differs)
    slowdown = fair_ratio(sides[0], sides[1], comparisons) if comparable else None
    return [
        name,
        _build(past),
        past.date[:16].replace("T", " "),
        cells.amount(statistics.median(past.times), "s"),
        TextSpan(quantities.change(slowdown.value), value=slowdown.value) if slowdown else "",
        outcome_cell(judge(slowdown)) if slowdown else _not_compared(past),
    ]


def _not_compared(past: PastTiming) -> str:
    return "another answer than the reference" if past.differs else ""
