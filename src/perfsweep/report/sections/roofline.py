"""Hot kernels and regions under their machine's roofs, with arrows from before to after."""

from collections.abc import Callable
from typing import Any

from perfsweep import phrases
from perfsweep.analysis import roofline
from perfsweep.analysis.comparison import Change
from perfsweep.analysis.quantities import quantity
from perfsweep.analysis.roofline import Point
from perfsweep.analysis.side_by_side import match_kernels
from perfsweep.analysis.snapshot import Snapshot
from perfsweep.hardware import Ceiling
from perfsweep.report import wording
from perfsweep.report.blocks import Block, Fold, Inline, Picture, Section, tip
from perfsweep.report.charts.chart import Chart
from perfsweep.report.report import Report
from perfsweep.report.sections import cells
from perfsweep.table.chips import DATA_SHEET

MOST_CHARTS = 3
MOST_SINGLE_CHARTS = 4
#: On one chart. Each variant takes a colour.
MOST_REGIONS = 24
MOST_VARIANTS = 6
LEVELS = roofline.LEVELS[::-1]
UNITS = {"fp64": "flop/s", "fp32": "flop/s", "launch_latency": "s"}
ROOF_WORDS = {
    "fp64": "FP64",
    "fp32": "FP32",
    "host_device": "host-device link",
    "launch_latency": "launch latency",
}
CAPTION = "each region at each memory level. Read a point against the roof of its level."
ABSENT = "measure flops and bytes with ncu, rocprof or LIKWID, count them with `forecast`, or declare `work`."


def roofline_section(report: Report) -> Section:
    placed = [variant for run in report.by_interest if (variant := report.snapshots[run.id]).points]
    if not placed:
        return Section("roofline", "Roofline", _ceilings(report), ABSENT)
    cases = {
        name: [report.snapshots[run.id] for run in report.representatives(ours, MOST_VARIANTS)]
        for name, runs in report.valid_by_case.items()
        if (ours := [run for run in runs if report.snapshots[run.id].points])
    }
    blocks: list[Block] = [
        Picture(roofline_chart(name, variants, report.changes, report.names), f"{name}: {CAPTION}")
        for name, variants in list(cases.items())[:MOST_CHARTS]
    ]
    for variant in placed[:MOST_SINGLE_CHARTS] if len(placed) > 1 else []:
        name = report.names[variant.id]
        chart = roofline_chart(f"{variant.id} alone", [variant], report.changes, report.names)
        blocks.append(Fold([f"{name} alone"], [Picture(chart, f"{name}: {CAPTION}")]))
    blocks += _points_table(placed, report.names, report.link_to_detail)
    if any(point.declared for variant in placed for point in variant.points):
        blocks.append(tip("Declared points rest on the counts under `work`, not on counters."))
    if any(point.counted for variant in placed for point in variant.points):
        blocks.append(tip("Counted points take flops and bytes from the source and its trip counts."))
    return Section("roofline", "Roofline", [*blocks, *_ceilings(report)])


def roofline_chart(
    subject: str, variants: list[Snapshot], changes: list[Change], names: dict[str, str]
) -> Chart:
    """A kernel has one number in all variants, whatever their compilers call it."""
    earlier = {
        (change.after.id, new.region, new.level): old for change in changes for old, new in change.moves
    }
    loops = {
        (variant, kernel.label): place
        for place, row in enumerate(match_kernels(variants))
        for variant, kernel in row.items()
    }
    numbers: dict[int | str, int] = {}
    machines: dict[str, list[Ceiling]] = {}
    rows = []
    for variant in variants:
        regions = _by_region(variant)[: MOST_REGIONS // len(variants)]
        # A GPU run's host regions are in the table: they would need roofs of their own.
        regions = [points for points in regions if points[0].device == regions[0][0].device]
        machine, ceilings = _machine(variant, [points[0] for points in regions])
        shared = {"variant": names.get(variant.id, variant.id), "machine": machine}
        for point in (point for points in regions for point in points):
            number = numbers.setdefault(loops.get((variant.id, point.label), point.label), len(numbers) + 1)
            old = earlier.get((variant.id, point.region, point.level))
            label = f"{point.label} (counted)" if point.counted else point.label
            rows.append(shared | _row(label, point.performance, number, point, old))
        if machines.get(machine) != ceilings:
            machines[machine] = ceilings
            rows += [shared | _row(each.name, each.value) for each in ceilings]
    return Chart("roofline", subject, rows)


def _points_table(
    variants: list[Snapshot], names: dict[str, str], link: Callable[[str, str], str]
) -> list[Block]:
    rows: list[list[Inline]] = []
    for variant in variants:
        for points in _by_region(variant):
            point, intensities = points[0], {str(each.level): each.intensity for each in points}
            notes = [
                point.origin,
                "declared counts" if point.declared else "",
                "counted, not measured" if point.counted else "",
            ]
            rows.append(
                [
                    cells.name(point.label, link(variant.id, point.region)),
                    names[variant.id],
                    cells.amount(point.performance, "flop/s"),
                    *(cells.amount(intensities.get(level)) for level in LEVELS),
                    roof_words(point.bound),
                    cells.amount(point.share, "fraction"),
                    ", ".join(filter(None, notes)),
                ]
            )
    per_byte = [f"Flop/byte, {roof_words(level)}" for level in LEVELS]
    columns: list[Inline] = [
        "Region",
        "Variant",
        "Performance",
        *per_byte,
        "Nearest roof",
        "Share of it",
        "From",
    ]
    return cells.table(columns, rows, 1000, "snapshot.json")


def roof_words(name: str) -> str:
    return ROOF_WORDS.get(name, name.upper() if len(name) == 2 else name)


def _by_region(variant: Snapshot) -> list[list[Point]]:
    regions: dict[tuple[str, str], list[Point]] = {}
    for point in variant.points:
        regions.setdefault((point.device, point.region), []).append(point)
    return sorted(regions.values(), key=lambda points: -(points[0].time or 0))


def _machine(variant: Snapshot, points: list[Point]) -> tuple[str, list[Ceiling]]:
    """Its name, and the roofs that bear on these points."""
    device = points[0].device
    wanted = dict.fromkeys([*LEVELS, *sorted(point.precision for point in points)])
    ceilings = [
        each for name in wanted for each in variant.ceilings if (each.device, each.name) == (device, name)
    ]
    cores = next((phrases.counted(each.cores, "core") for each in ceilings if each.cores), "")
    origin = "data sheet" if any(each.origin.startswith(DATA_SHEET) for each in ceilings) else ""
    model = wording.shortened(variant.facts.get(device.upper(), device.upper()), 26)
    return ", ".join(filter(None, [model, cores, origin if ceilings else "no roofs known"])), ceilings


def _row(
    name: str,
    value: float,
    number: int | None = None,
    point: Point | None = None,
    before: Point | None = None,
) -> dict[str, Any]:
    return {
        "item": "point" if point else "roof",
        "number": number,
        "name": name,
        "level": point.level if point else "",
        "value": value,
        "unit": "flop/s" if point else UNITS.get(name, "bytes/s"),
        "intensity": point.intensity if point else None,
        "value_before": before.performance if before else None,
        "intensity_before": before.intensity if before else None,
    }


def _ceilings(report: Report) -> list[Block]:
    distinct = {
        (variant.facts.get(each.device.upper(), each.device.upper()), each): None
        for run in report.valid
        for variant in [report.snapshots[run.id]]
        for each in (*run.context.ceilings, *run.profile.ceilings, *variant.ceilings)
    }
    rows: list[list[Inline]] = [
        [
            model,
            cells.amount(each.cores, "count"),
            roof_words(each.name),
            quantity(each.value, UNITS.get(each.name, "bytes/s")),
            each.origin,
        ]
        for model, each in distinct
    ]
    table = cells.table(["Machine", "Cores", "Roof", "Value", "Origin"], rows)
    if not any(variant.points for variant in report.snapshots.values()):
        return [tip(f"No region could be placed: {ABSENT}"), Fold(["The roofs"], table)] if table else []
    return [Fold(["The roofs"], table)] if table else []
