"""A region's metrics, and what each metric means on each vendor's hardware."""

from perfsweep import phrases
from perfsweep.report import wording
from perfsweep.report.blocks import Block, Fold, Inline, Section, TextSpan
from perfsweep.report.report import Report
from perfsweep.report.sections import cells
from perfsweep.table.metrics import Metric, Native, describe
from perfsweep.table.profile import Region

#: What timing alone gives.
UNPROFILED = {
    "time",
    "cpu_time",
    "peak_memory",
    "figure",
    "system_time",
    "page_faults",
    "sleep_time",
    "delay_time",
}


def metrics_table(report: Report, region: Region) -> list[Block]:
    rows: list[list[Inline]] = []
    for metric in _described(report, set(region.metrics)):
        origin = TextSpan(wording.shortened(region.origins.get(metric.name, ""), 200), tone="quiet")
        value = cells.amount(region.metrics[metric.name], "" if metric.unit == "ratio" else metric.unit)
        rows.append([TextSpan(metric.title, hint=_hint(metric)), value, origin])
    return cells.table(["Metric", "Value", "Measured as"], rows)


def glossary_section(report: Report) -> Section:
    regions = [
        *(spot.region for spot in report.detailed.values()),
        *(run.profile.program for run in report.valid),
    ]
    names = {name for region in regions for name in region.metrics}
    rows: list[list[Inline]] = [
        [
            TextSpan(metric.title, hint=metric.name),
            metric.meaning,
            *map(_native, (metric.amd, metric.nvidia, metric.cpu)),
        ]
        for metric in _described(report, names if names - UNPROFILED else set())
    ]
    table = cells.table(["Metric", "Meaning", "AMD", "NVIDIA", "CPU"], rows)
    title = [f"{phrases.counted(len(rows), 'metric')}, with the counters behind them"]
    return Section("metrics", "What the metrics mean", [Fold(title, table)] if table else [])


def _described(report: Report, names: set[str]) -> list[Metric]:
    """Time and calls, then the catalogue's order."""
    order = dict.fromkeys(["time", "calls", *report.knowledge.topic("metrics")])
    return [describe(name, report.knowledge) for name in order if name in names and name != "figure"]


def _hint(metric: Metric) -> str:
    natives = (("AMD", metric.amd), ("NVIDIA", metric.nvidia))
    return " ".join(
        [metric.meaning, *(f"{vendor}: {native.counter}." for vendor, native in natives if native.counter)]
    )


def _native(native: Native) -> str:
    return ". ".join(filter(None, [native.counter, native.note]))
