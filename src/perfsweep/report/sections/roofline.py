"""Hot kernels and regions under their machine's roofs, with arrows from before to after."""

from collections.abc import Callable
from typing import Any

from perfsweep.analysis.comparison import Change
from perfsweep.analysis.quantities import quantity
from perfsweep.analysis.roofline import Point
from perfsweep.analysis.snapshot import Variant
from perfsweep.hardware import Ceiling
from perfsweep.report import wording
from perfsweep.report.blocks import Block, Fold, Inline, Picture, Section, note
from perfsweep.report.charts.chart import Chart
from perfsweep.report.material import Material
from perfsweep.report.sections import cells

MOST_CHARTS = 3
MOST_SINGLE_CHARTS = 4
#: Numbered points on one chart, and machines, each of which takes a colour.
MOST_REGIONS = 16
MOST_MACHINES = 6
UNITS = {"fp64": "flop/s", "fp32": "flop/s", "launch_latency": "s"}
ROOF_WORDS = {
    "fp64": "FP64 peak",
    "fp32": "FP32 peak",
    "host_device": "host-device link",
    "launch_latency": "launch latency",
}
CAPTION = "Filled points are at main memory, open ones at the caches."
ABSENT = "count flops and bytes with ncu, rocprof or LIKWID, or declare them under the application's `work`."


def roofline_section(material: Material) -> Section:
    placed = [variant for run in material.by_interest if (variant := material.variants[run.id]).points]
    if not placed:
        return Section("roofline", "Roofline", _ceilings(material), ABSENT)
    families = {
        name: variants
        for name, runs in material.families.items()
        if (variants := [variant for run in runs if (variant := material.variants[run.id]).points])
    }
    blocks: list[Block] = [
        Picture(roofline_chart(name, variants, material.changes, material.names), f"{name}. {CAPTION}")
        for name, variants in list(families.items())[:MOST_CHARTS]
    ]
    for variant in placed[:MOST_SINGLE_CHARTS] if len(placed) > 1 else []:
        name = material.names[variant.id]
        chart = roofline_chart(f"{variant.id} alone", [variant], material.changes, material.names)
        blocks.append(Fold([f"{name} alone"], [Picture(chart, f"{name}. {CAPTION}")]))
    blocks += points_table(placed, material.names, material.link_to_detail)
    if any(point.declared for variant in placed for point in variant.points):
        blocks.append(note("Declared points rest on the counts under `work`, not on counters."))
    return Section("roofline", "Roofline", [*blocks, *_ceilings(material)])


def roofline_chart(
    subject: str, variants: list[Variant], changes: list[Change], names: dict[str, str]
) -> Chart:
    earlier = {
        (change.after.id, new.region, new.level): old for change in changes for old, new in change.moves
    }
    machines: dict[str, list[Ceiling]] = {}
    points = []
    for number, (variant, levels) in enumerate(_hottest(variants), 1):
        machine = _machine(variant, levels[0].device)
        if machine not in machines and len(machines) == MOST_MACHINES:
            continue
        wanted = {"memory", "l3", "l2", "l1", "fp64", levels[0].precision}
        ceilings = [
            each for each in variant.ceilings if each.device == levels[0].device and each.name in wanted
        ]
        machines[machine] = max(machines.get(machine, []), ceilings, key=len)
        name = (levels[0].label or "whole program") + (f" ({names[variant.id]})" if len(variants) > 1 else "")
        for point in levels:
            old = earlier.get((variant.id, point.region, point.level))
            points.append(_row("point", machine, name, point.performance, number, point, old))
    roofs = [
        _row("roof", machine, each.name, each.value) for machine, found in machines.items() for each in found
    ]
    return Chart("roofline", subject, [*points, *roofs])


def points_table(
    variants: list[Variant], names: dict[str, str], link: Callable[[str, str], str]
) -> list[Block]:
    levels = ["memory", "l3", "l2", "l1"]
    rows: list[list[Inline]] = []
    for variant in variants:
        for points in _by_region(variant):
            point, intensities = points[0], {str(each.level): each.intensity for each in points}
            notes = [point.origin if point.origin != "measured" else "", "declared counts" * point.declared]
            rows.append(
                [
                    cells.name(point.label or "whole program", link(variant.id, point.region)),
                    names[variant.id],
                    cells.amount(point.performance, "flop/s"),
                    *(cells.amount(intensities.get(level)) for level in levels),
                    _roof_words(point.bound),
                    cells.amount(point.share, "fraction"),
                    ", ".join(filter(None, notes)),
                ]
            )
    per_byte = [f"Flop/byte, {_roof_words(level)}" for level in levels]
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


def _roof_words(name: str) -> str:
    return ROOF_WORDS.get(name, name.upper() if len(name) == 2 else name)


def _by_region(variant: Variant) -> list[list[Point]]:
    regions: dict[tuple[str, str], list[Point]] = {}
    for point in variant.points:
        regions.setdefault((point.device, point.region), []).append(point)
    return sorted(regions.values(), key=lambda points: -(points[0].time or 0))


def _hottest(variants: list[Variant]) -> list[tuple[Variant, list[Point]]]:
    """The longest regions of each variant in turn, so that every setup is on the chart."""
    ranked = [
        (place, index, levels)
        for index, variant in enumerate(variants)
        for place, levels in enumerate(_by_region(variant))
    ]
    chosen = sorted(ranked, key=lambda entry: entry[:2])[:MOST_REGIONS]
    return [
        (variants[index], levels)
        for _, index, levels in sorted(chosen, key=lambda entry: (entry[1], entry[0]))
    ]


def _machine(variant: Variant, device: str) -> str:
    ceilings = [each for each in variant.ceilings if each.device == device]
    cores = next((wording.counted(each.cores, "core") for each in ceilings if each.cores), "")
    origin = "data sheet" * any(each.origin == "data sheet" for each in ceilings)
    model = wording.shortened(variant.facts.get(device.upper(), device.upper()), 32)
    return ", ".join(filter(None, [model, cores, origin if ceilings else "no roofs known"]))


def _row(
    item: str,
    machine: str,
    name: str,
    value: float,
    number: int | None = None,
    point: Point | None = None,
    before: Point | None = None,
) -> dict[str, Any]:
    return {
        "item": item,
        "machine": machine,
        "number": number,
        "name": name,
        "level": point.level if point else "",
        "value": value,
        "unit": "flop/s" if point else UNITS.get(name, "bytes/s"),
        "intensity": point.intensity if point else None,
        "value_before": before.performance if before else None,
        "intensity_before": before.intensity if before else None,
    }


def _ceilings(material: Material) -> list[Block]:
    distinct = {
        (variant.facts.get(each.device.upper(), each.device.upper()), each): None
        for run in material.valid
        for variant in [material.variants[run.id]]
        for each in (*run.ceilings, *run.profile.ceilings, *variant.ceilings)
    }
    rows: list[list[Inline]] = [
        [
            model,
            cells.amount(each.cores, "count"),
            _roof_words(each.name),
            quantity(each.value, UNITS.get(each.name, "bytes/s")),
            each.origin,
        ]
        for model, each in distinct
    ]
    table = cells.table(["Machine", "Cores", "Roof", "Value", "Origin"], rows)
    if not any(variant.points for variant in material.variants.values()):
        return [note(f"No region could be placed: {ABSENT}"), Fold(["The roofs"], table)] if table else []
    return [Fold(["The roofs"], table)] if table else []
