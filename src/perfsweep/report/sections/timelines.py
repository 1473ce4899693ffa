"""An overview of each GPU trace, with links to the files for Perfetto and for the vendor's viewer."""

from pathlib import PurePath

from perfsweep.analysis.activity import Activity
from perfsweep.collect.run import Run
from perfsweep.report.blocks import Block, Fold, Inline, Items, Picture, Section, Sentence, TextSpan, note
from perfsweep.report.charts.chart import Chart
from perfsweep.report.links import link_to
from perfsweep.report.report import Report
from perfsweep.report.sections import cells
from perfsweep.report.timelines import Timeline

MOST_CHARTS = 4
MOST_FILES = 8
COLUMNS: list[Inline] = [
    "Variant",
    "Span",
    "Kernels",
    "Copies",
    "GPU busy",
    "For Perfetto",
    "Trace",
    "Problem",
]


def timelines_section(report: Report, timelines: list[Timeline]) -> Section:
    traced = [(each.run.id, each.activity) for each in timelines if each.activity and each.activity.span]
    fullest = dict(sorted(traced, key=lambda pair: sum(pair[1].busy)))
    charted = [run for run in report.by_interest if run.id in fullest][:MOST_CHARTS]
    blocks: list[Block] = [_picture(run.id, report.names[run.id], fullest[run.id]) for run in charted]
    blocks += cells.table(COLUMNS, [_row(report, each) for each in timelines], 1000, "The timelines folder")
    if timelines:
        blocks.append(
            note(
                "Open a file at ui.perfetto.dev. The span runs from the first GPU operation to the last, and "
                "the GPU is busy for the share of it that kernels or copies cover. What overlaps counts once."
            )
        )
    if native := native_files(report, [run for run in report.runs if run.uses_gpu]):
        blocks.append(
            Fold(["Files for the vendors' own viewers"], [Items(native)], open=len(native) <= MOST_FILES)
        )
    return Section("timelines", "Timelines", blocks, "trace a GPU setup with nsys or rocprof.")


def _picture(run: str, name: str, activity: Activity) -> Picture:
    rows = []
    for index, (kernels, copies, busy) in enumerate(
        zip(activity.kernels, activity.copies, activity.busy, strict=True)
    ):
        start = index * activity.bin_width
        end = min(start + activity.bin_width, activity.span)
        shares = {"kernels": kernels, "copies": copies, "idle": max(0.0, end - start - busy)}
        rows.append(
            {"start_s": start, "end_s": end}
            | {lane: round(time / (end - start), 4) for lane, time in shares.items()}
        )
    return Picture(
        Chart("timeline", run, rows), f"{name}: the share of each moment in kernels, in copies and idle."
    )


def _row(report: Report, timeline: Timeline) -> list[Inline]:
    activity = timeline.activity
    measures: list[Inline] = [""] * 4
    if activity and activity.span:
        times = (activity.span, sum(activity.kernels), sum(activity.copies))
        measures = [
            *(cells.amount(time or None, "s") for time in times),
            cells.amount(sum(activity.busy) / activity.span, "fraction"),
        ]
    return [
        report.names[timeline.run.id],
        *measures,
        TextSpan("timeline", timeline.file) if timeline.file else "",
        _file(report, timeline.sources[0], len(timeline.sources) - 1),
        TextSpan(timeline.problem, tone="bad"),
    ]


def native_files(report: Report, runs: list[Run]) -> list[Sentence]:
    sentences: list[Sentence] = []
    for run in runs:
        files = [file for tool in run.tools for file in tool.native_files]
        if links := [part for file in files[:MOST_FILES] for part in (", ", _file(report, file))]:
            more = f" and {len(files) - MOST_FILES} more beside them" if len(files) > MOST_FILES else ""
            sentences.append([f"{report.names[run.id]}: ", *links[1:], more])
    return sentences


def _file(report: Report, path: str, more: int = 0) -> TextSpan:
    name = PurePath(path).name
    if more:
        name += f" and {more} beside it"
    return cells.name(name, link_to(report.folder, path))
