"""The cache-aware roofline: each machine's roofs, a point for each region and memory level, and arrows."""

import math
import textwrap

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from perfsweep.analysis.quantities import quantity
from perfsweep.report.charts import style
from perfsweep.report.charts.chart import Chart

GIGA = 1e9
#: A shorter arrow would be all head, and hide its point.
LEAST_MOVE = 1.1
LEVELS = {"memory": "o", "l3": "D", "l2": "s", "l1": "^"}
DASHES = {"memory": "-", "l3": "-.", "l2": "--", "l1": ":", "fp64": "-", "fp32": "--"}
#: The room that a point's number takes, as shares of the axes.
NUMBER_WIDTH, NUMBER_HEIGHT = 0.028, 0.03


def draw_roofline(figure: Figure, chart: Chart) -> None:
    """A colour is a variant. Variants on one machine share the roofs of the first."""
    points = [row for row in chart.rows if row["item"] == "point"]
    roofs = [row for row in chart.rows if row["item"] == "roof"]
    variants = style.grouped(points, "variant")
    colours = dict(zip(variants, style.COLOURS, strict=False))
    axes = figure.add_subplot(xscale="log", yscale="log")
    _frame(axes, points, roofs)
    machines = style.grouped(roofs, "variant")
    for variant, rows in machines.items():
        _draw_roofs(axes, {row["name"]: row["value"] for row in rows}, colours[variant], len(machines) == 1)
    numbers: list[tuple[int, float, float]] = []
    for index, (variant, rows) in enumerate(variants.items()):
        for levels in style.grouped(rows, "number").values():
            # Later variants are smaller, so that both show where two coincide.
            _draw_region(axes, levels, colours[variant], size=7 - 3 * index / len(variants))
            _draw_number(axes, levels, numbers)
    keys = [*_variant_keys(variants, machines, colours), *_level_keys(points), *_region_keys(points)]
    lines = sum(str(key.get_label()).count("\n") + 1 for key in keys)
    figure.set_size_inches(style.WIDTH + 1.5, max(4.6, 0.18 * lines + 0.3))
    figure.legend(handles=keys, loc="outside right upper", fontsize=8, labelspacing=0.45)


def _frame(axes: Axes, points: list[style.Row], roofs: list[style.Row]) -> None:
    across = [row[key] for row in points for key in ("intensity", "intensity_before") if row[key]]
    up = [row[key] for row in points for key in ("value", "value_before") if row[key]]
    for rows in style.grouped(roofs, "variant").values():
        peaks = [row["value"] for row in rows if row["name"] not in LEVELS]
        up += peaks
        across += [peak / row["value"] for peak in peaks for row in rows if row["name"] == "memory"]
    axes.set(xlim=(min(across) / 3, max(across) * 4), ylim=(min(up) / GIGA / 3, max(up) / GIGA * 2))
    axes.set(xlabel="Arithmetic intensity (flop/byte)", ylabel="Performance (Gflop/s)")
    style.plain_log_ticks(axes.xaxis, math.log10(12 * max(across) / min(across)))
    style.plain_log_ticks(axes.yaxis, math.log10(6 * max(up) / min(up)))
    axes.grid()


def _draw_roofs(axes: Axes, roofs: dict[str, float], colour: str, alone: bool) -> None:
    left, right = axes.get_xlim()
    slopes = {name: value for name, value in roofs.items() if name in LEVELS}
    peaks = {name: value for name, value in roofs.items() if name not in LEVELS}
    for name, value in roofs.items():
        if name in slopes:
            ends = [left, max(peaks.values()) / value if peaks else right]
            heights = [value * end / GIGA for end in ends]
        else:
            ends = [value / max(slopes.values()) if slopes else left, right]
            heights = [value / GIGA] * 2
        main = DASHES[name] == "-"
        opacity = 1 if main or alone else 0.55
        axes.plot(ends, heights, DASHES[name], color=colour, linewidth=1.6 if main else 0.9, alpha=opacity)
        if alone:
            _name_roof(axes, name, value, ends[-1], colour)


def _name_roof(axes: Axes, name: str, value: float, end: float, colour: str) -> None:
    """A peak is named at the right edge, and a slope along its upper end."""
    slope = name in LEVELS
    x, y = (end / 1.25, value * end / 1.25 / GIGA) if slope else (end, value / GIGA)
    axes.text(
        x,
        y * 1.04,
        f"{_title(name)} {quantity(value, 'bytes/s' if slope else 'flop/s')}",
        {"ha": "right", "va": "bottom", "size": 8, "color": colour},
        rotation=math.degrees(math.atan2(y, x)) if slope else 0,
        rotation_mode="anchor",
        transform_rotates_text=True,
        clip_on=True,
    )


def _draw_region(axes: Axes, levels: list[style.Row], colour: str, size: float) -> None:
    height = levels[0]["value"] / GIGA
    across = [row["intensity"] for row in levels]
    axes.plot([min(across), max(across)], [height, height], color=colour, linewidth=0.5)
    for row in levels:
        face = colour if row["level"] == "memory" else "white"
        axes.plot(row["intensity"], height, LEVELS[row["level"]], color=colour, mfc=face, markersize=size)
        if _moved(row):
            start = (row["intensity_before"], row["value_before"] / GIGA)
            axes.plot(*start, "x", color=style.GREY, markersize=5)
            arrow = {"arrowstyle": "->", "color": style.INK, "linewidth": 0.9, "shrinkB": 4}
            axes.annotate("", (row["intensity"], height), start, arrowprops=arrow)


def _moved(row: style.Row) -> bool:
    factors = (row[name] / before for name in ("value", "intensity") if (before := row[f"{name}_before"]))
    return any(max(factor, 1 / factor) > LEAST_MOVE for factor in factors if factor)


def _draw_number(axes: Axes, levels: list[style.Row], placed: list[tuple[int, float, float]]) -> None:
    """It moves right until it covers no other, and is left out where it already stands."""
    number = levels[0]["number"]
    rightmost = (max(row["intensity"] for row in levels), levels[0]["value"] / GIGA)
    x, y = (axes.transScale + axes.transLimits).transform(rightmost)
    x += NUMBER_WIDTH / 2
    beside = [(other, across) for other, across, up in placed if abs(up - y) < NUMBER_HEIGHT]
    while covered := [other for other, across in beside if abs(across - x) < NUMBER_WIDTH]:
        if number in covered:
            return
        x += NUMBER_WIDTH / 3
    placed.append((number, x, y))
    axes.text(x, y, str(number), transform=axes.transAxes, va="center", size=8, weight="bold")


def _variant_keys(
    variants: dict[str, list[style.Row]], machines: dict[str, list[style.Row]], colours: dict[str, str]
) -> list[Line2D]:
    keys = []
    for variant, (point, *_) in variants.items():
        # No-break spaces keep each roof on one line.
        roofs = ", ".join(
            f"{_title(row['name'])} {quantity(row['value'], row['unit'])}".replace(" ", "\xa0")
            for row in machines.get(variant, [])
            if len(machines) > 1
        )
        lines = [style.label(variant), style.label(point["machine"]), *textwrap.wrap(roofs, 46)]
        keys.append(Line2D([], [], color=colours[variant], linewidth=3, label="\n".join(lines)))
    return keys


def _level_keys(points: list[style.Row]) -> list[Line2D]:
    keys = []
    for level in style.grouped(points, "level"):
        face = style.INK if level == "memory" else "white"
        keys.append(
            Line2D([], [], lw=0.9, color=style.INK, marker=LEVELS[level], mfc=face, label=_title(level))
        )
        keys[-1].set(linestyle=DASHES[level])
    if any(map(_moved, points)):
        keys.append(Line2D([], [], linestyle="", marker="x", color=style.GREY, label="before"))
    return keys


def _region_keys(points: list[style.Row]) -> list[Line2D]:
    regions = sorted(style.grouped(points, "number").items())
    return [
        Line2D([], [], ls="", label=f"{number}: {style.label(rows[0]['name'])}") for number, rows in regions
    ]


def _title(roof: str) -> str:
    return roof if roof == "memory" else roof.upper()
