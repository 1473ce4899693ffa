"""Hot kernels and routines: matched across setups and cases, and listed."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TypeVar

from perfsweep import phrases
from perfsweep.analysis.hotspots import Hotspot
from perfsweep.analysis.inlining import find_hosts
from perfsweep.analysis.routines import is_sampled, routine_of
from perfsweep.analysis.shares import run_seconds
from perfsweep.analysis.side_by_side import match_kernels, match_routines
from perfsweep.analysis.timings import Timing
from perfsweep.collect.run import Run
from perfsweep.report import wording
from perfsweep.report.blocks import (
    Block,
    Heading,
    Inline,
    Section,
    TextSpan,
    note,
)
from perfsweep.report.report import Report
from perfsweep.report.sections import cells

_Column = TypeVar("_Column")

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
        setups[run.variant.setup].setdefault(run.variant.relations.case, run)
    several = {setup: list(runs.values())[:MOST_VERSIONS] for setup, runs in setups.items() if len(runs) > 1}
    return dict(list(several.items())[:MOST_CASES])


def _side_by_side(report: Report, case: list[Run]) -> list[Block]:
    timed = [run for run in case if any(spot.time for spot in report.hotspots[run.id])]
    return _compared(report, report.representatives(timed, MOST_COLUMNS))


def _compared(report: Report, runs: list[Run]) -> list[Block]:
    on_gpus = [run for run in runs if run.profile.of_kind("kernel")]
    blocks = _routines(report, runs) if len(runs) > 1 else []
    if len(on_gpus) > 1:
        blocks += _kernels(report, on_gpus)
    return blocks


def _routines(report: Report, runs: list[Run]) -> list[Block]:
    variants = [report.snapshots[run.id] for run in runs]
    hosts = find_hosts(variants)
    matched = match_routines(variants, hosts)
    if all(len({run for run, _ in times}) == 1 for times in matched.values()):
        return []
    names = wording.short_names(runs)
    columns = [(run, kind) for run in runs for kind in ("region", "kernel")]
    labels = list(matched)
    rows: list[list[Inline]] = [
        [
            cells.routine(label, [routine for routine, host in hosts.items() if host == label]),
            *(cells.amount(matched[label].get((run.id, kind)), "s") for run, kind in columns),
        ]
        for label in (labels[row] for row in _longest(list(matched.values())))
    ]
    timed = {column for times in matched.values() for column in times}
    wholes = [run_seconds(run) if (run.id, kind) in timed else None for run, kind in columns]
    rows.append([TextSpan("The whole run", style="strong"), *(cells.amount(each, "s") for each in wholes)])
    titles = [names[run.id] + (": its kernels" if kind == "kernel" else "") for run, kind in columns]
    blocks = cells.table(["Routine", *titles], rows)
    sampled = [each for each in variants if any(timing.is_sampled for timing in each.timings)]
    if blind := [names[each.id] for each in sampled if not each.has_lines]:
        cause = f"The samples of {phrases.listed(blind)} have no line numbers"
        blocks.append(note(f"{cause}, so an inlined routine counts as part of its caller."))
    return blocks


def _kernels(report: Report, runs: list[Run]) -> list[Block]:
    matched = match_kernels([report.snapshots[run.id] for run in runs])
    if all(len(row) == 1 for row in matched):
        return []
    names = wording.short_names(runs)
    times = [{run: kernel.time for run, kernel in row.items()} for row in matched]
    rows: list[list[Inline]] = [
        [_kernel_name(matched[row], names), *(cells.amount(times[row].get(run.id), "s") for run in runs)]
        for row in _longest(times)
    ]
    return cells.table(["Kernel", *(names[run.id] for run in runs)], rows)


def _kernel_name(kernels: dict[str, Timing], names: dict[str, str]) -> Inline:
    """A loop's line or number may differ between variants, as in `flux#0 / #1`."""
    first, *others = dict.fromkeys(kernel.label for kernel in kernels.values())
    if not others:
        return cells.name(first)
    endings = [label.removeprefix(routine_of(first)) for label in others]
    hint = "; ".join(f"{kernel.label} in {names[run]}" for run, kernel in kernels.items())
    return TextSpan(cells.name(" / ".join([first, *endings])).text, hint=wording.shortened(hint, 600))


def _longest(rows: Sequence[Mapping[_Column, float]]) -> list[int]:
    """The indices of the rows with the largest share of any column."""
    totals: dict[_Column, float] = defaultdict(float)
    for row in rows:
        for column, time in row.items():
            totals[column] += time
    weights = [max(time / totals[column] for column, time in row.items()) for row in rows]
    heavy = [index for index, weight in enumerate(weights) if weight >= 0.01]
    return sorted(heavy, key=lambda index: -weights[index])[:MOST_MATCHED]


def _listing(report: Report) -> list[Block]:
    listed = [
        (place, spot)
        for run in report.by_interest
        for place, spot in enumerate(report.hotspots[run.id])
        if spot.region.kind == "kernel" or spot.weight is None or spot.weight >= LEAST_HOST_SHARE
    ]
    # Past the limit, every run keeps its longest.
    kept = sorted(sorted(range(len(listed)), key=lambda index: listed[index][0])[:MOST_ROWS])
    rows = [_row(report, listed[index][1]) for index in kept]
    columns: list[Inline] = [
        "Name",
        "Variant",
        "Kind",
        "Time",
        "Share of the run",
        "Each call",
        *(title for title, _ in METRICS.values()),
    ]
    cut = (
        f" The longest {MOST_ROWS:,} of {len(listed):,}; measurements.csv has them all."
        if len(listed) > MOST_ROWS
        else ""
    )
    explained = note(
        "A routine's time is its own: with its libraries and waits, but without the routines that it calls. "
        f"A kernel's time is the GPU's, so it overlaps with the host's wait for it.{cut}"
    )
    return [*cells.table(columns, rows), explained] if rows else []


def _row(report: Report, spot: Hotspot) -> list[Inline]:
    region, calls = spot.region, spot.region.metrics.get("calls")
    return [
        cells.name(region.label, report.link_to_detail(spot.run.id, region.name)),
        report.names[spot.run.id],
        "kernel" if region.kind == "kernel" else "routine" if is_sampled(region) else "region",
        cells.amount(spot.time, "s"),
        cells.amount(spot.share, "fraction"),
        cells.amount(spot.time / calls if spot.time and calls else None, "s"),
        *(cells.amount(region.metrics.get(metric), unit) for metric, (_, unit) in METRICS.items()),
    ]
