"""The longest timers of the model itself, side by side."""

from collections import defaultdict

from perfsweep import phrases
from perfsweep.collect.run import Run
from perfsweep.report.blocks import Inline, Section, note
from perfsweep.report.report import Report
from perfsweep.report.sections import cells

MOST_COLUMNS = 6
MOST_ROWS = 60


def timers_section(report: Report) -> Section:
    runs = report.representatives([run for run in report.valid if run.timers], MOST_COLUMNS)
    times = [_times(run) for run in runs]
    names = sorted(
        {name for each in times for name in each},
        key=lambda name: (-max(each.get(name, 0) for each in times), name),
    )
    rows: list[list[Inline]] = [
        [cells.name(name), *(cells.amount(each.get(name), "s") for each in times)] for name in names
    ]
    table = cells.table(
        ["Timer", *(report.names[run.id] for run in runs)], rows, MOST_ROWS, "measurements.csv"
    )
    tools = phrases.listed(reading.tool for run in runs for reading in run.timers)
    explained = note(
        f"From {tools}, in the median repeat and on the slowest worker. Nested timers count, except in NEMO."
    )
    return Section("timers", "The model's timers", [*table, explained] if rows else [])


def _times(run: Run) -> dict[str, float]:
    times: dict[str, float] = defaultdict(float)
    for record in (record for reading in run.timers for record in reading.records):
        if record.kind == "region" and record.metric in ("time", "self_time"):
            times[record.region] = max(times[record.region], record.value or 0)
    return times
