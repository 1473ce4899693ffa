"""Hot kernels and routines: matched across setups and cases, and listed."""

from collections import defaultdict

from perfsweep.analysis.hotspots import Hotspot, Matched, match_kernels, match_routines
from perfsweep.collect.run import Run
from perfsweep.report import wording
from perfsweep.report.blocks import (
    Block,
    Heading,
    Inline,
    Section,
    note,
)
from perfsweep.report.report import Report
from perfsweep.report.sections import cells

MOST_CASES = 4
MOST_COLUMNS = 6
MOST_VERSIONS = 10
MOST_MATCHED = 15
#: Rows in the table of all kernels, shared among the runs.
MOST_ROWS = 2400
#: A sampled routine below this share is noise, and there are hundreds of them.
LEAST_HOST_SHARE = 0.005
METRICS = {
    "calls": ("Calls", "count"),
    "memory_bandwidth": ("Memory bandwidth", "bytes/s"),
    "flop_rate": ("Flop rate", "flop/s"),
    "occupancy": ("Occupancy", "fraction"),
}


def kernels_section(report: Report) -> Section:
    cases = [
        (name, tables)
        for name, runs in report.valid_by_case.items()
        if (tables := _side_by_side(report, runs))
    ]
    blocks: list[Block] = []
    for name, tables in cases[:MOST_CASES]:
        blocks += [Heading(f"Side by side: {name}"), *tables]
    for setup, runs in _versions(report).items():
        if tables := _compared(report, runs):
            blocks += [Heading(f"Across cases: {setup}"), *tables]
    if listing := _listing(report):
        blocks += [Heading("By variant"), *listing]
    return Section("kernels", "Hot kernels and routines", blocks, "add perf, nsys or rocprof to `profilers`.")


def _versions(report: Report) -> dict[str, list[Run]]:
    """Each setup's most interesting run in each case, since a program's versions are often cases."""
    setups: dict[str, dict[str, Run]] = defaultdict(dict)
    for run in (run for run in report.by_interest if not run.imported and report.hotspots[run.id]):
        setups[run.setup].setdefault(run.case, run)
    several = {setup: list(runs.values())[:MOST_VERSIONS] for setup, runs in setups.items() if len(runs) > 1}
    return dict(list(several.items())[:MOST_CASES])


def _side_by_side(report: Report, case: list[Run]) -> list[Block]:
    timed = [run for run in case if any(spot.time for spot in report.hotspots[run.id])]
    return _compared(report, report.representatives(timed, MOST_COLUMNS))


def _compared(report: Report, runs: list[Run]) -> list[Block]:
    on_gpus = [run for run in runs if run.profile.of_kind("kernel")]
    blocks: list[Block] = []
    if len(runs) > max(1, len(on_gpus)):
        blocks += _matched(
            "Routine, with its kernels", match_routines([report.hotspots[run.id] for run in runs]), runs
        )
    if len(on_gpus) > 1:
        blocks += _matched("Kernel", match_kernels([report.hotspots[run.id] for run in on_gpus]), on_gpus)
    return blocks


def _matched(what: str, matched: Matched, runs: list[Run]) -> list[Block]:
    if all(len(times) == 1 for times in matched.values()):
        return []
    totals = {run.id: sum(times.get(run.id, 0) for times in matched.values()) for run in runs}
    weights = {
        label: max(time / totals[run] for run, time in times.items()) for label, times in matched.items()
    }
    labels = sorted((label for label in matched if weights[label] >= 0.01), key=lambda label: -weights[label])
    names = wording.short_names(runs)
    rows: list[list[Inline]] = [
        [cells.name(label), *(cells.amount(matched[label].get(run.id), "s") for run in runs)]
        for label in labels[:MOST_MATCHED]
    ]
    return cells.table([what, *(names[run.id] for run in runs)], rows)


def _listing(report: Report) -> list[Block]:
    listed = [
        (place, spot)
        for run in report.by_interest
        for place, spot in enumerate(report.hotspots[run.id])
        if spot.region.kind == "kernel" or spot.share is None or spot.share >= LEAST_HOST_SHARE
    ]
    # Past the limit, every run keeps its longest.
    kept = sorted(sorted(range(len(listed)), key=lambda index: listed[index][0])[:MOST_ROWS])
    rows = [_row(report, listed[index][1]) for index in kept]
    columns: list[Inline] = [
        "Name",
        "Variant",
        "Kind",
        "Time",
        "Share",
        "Each call",
        *(title for title, _ in METRICS.values()),
    ]
    cut = (
        f" The longest {MOST_ROWS:,} of {len(listed):,}; measurements.csv has them all."
        if len(listed) > MOST_ROWS
        else ""
    )
    explained = note(
        "Times are those of the profiled run. A kernel's share is of its variant's kernel time. A host "
        "routine's time is its busiest thread's, and its share is of all threads' time together. "
        f"# numbers a routine's parallel regions.{cut}"
    )
    return [*cells.table(columns, rows), explained] if rows else []


def _row(report: Report, spot: Hotspot) -> list[Inline]:
    region, calls = spot.region, spot.region.metrics.get("calls")
    return [
        cells.name(region.label, report.link_to_detail(spot.run.id, region.name)),
        report.names[spot.run.id],
        "kernel" if region.kind == "kernel" else "host",
        cells.amount(spot.time, "s"),
        cells.amount(spot.share, "fraction"),
        cells.amount(spot.time / calls if spot.time and calls else None, "s"),
        *(cells.amount(region.metrics.get(metric), unit) for metric, (_, unit) in METRICS.items()),
    ]
