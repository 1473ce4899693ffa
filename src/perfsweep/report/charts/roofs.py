"""The cache-aware roofline: each machine's roofs, a point for each region and memory level, and arrows."""

import math

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from perfsweep.analysis.quantities import quantity
from perfsweep.report.charts import style
from perfsweep.report.charts.chart import Chart
from perfsweep.report.wording import shortened

GIGA = 1e9
LEVELS = {"memory": "o", "l3": "D", "l2": "s", "l1": "^"}
DASHES = {"memory": "-", "l3": "-.", "l2": "--", "l1": ":", "fp64": "-", "fp32": "--"}


def draw_roofline(figure: Figure, chart: Chart) -> None:
    points = [row for row in chart.rows if row["item"] == "point"]
    roofs = [row for row in chart.rows if row["item"] == "roof"]
    machines = list(dict.fromkeys(row["machine"] for row in (*points, *roofs)))
    colours = {machine: style.COLOURS[index % len(style.COLOURS)] for index, machine in enumerate(machines)}
    axes = figure.add_subplot(xscale="log", yscale="log")
    _frame(axes, points, roofs)
    for machine, rows in style.grouped(roofs, "machine").items():
        _draw_roofs(axes, {row["name"]: row["value"] for row in rows}, colours[machine], len(machines) == 1)
    regions = style.grouped(points, "number")
    taken: list[tuple[float, float]] = []
    for rows in regions.values():
        _draw_region(axes, rows, colours[rows[0]["machine"]], taken)
    keys = _keys(points, roofs, colours)
    figure.set_size_inches(style.WIDTH + 1.5, max(4.6, 0.185 * len(keys) + 0.3))
    figure.legend(handles=keys, loc="outside right upper", fontsize=8, labelspacing=0.45)


def _frame(axes: Axes, points: list[style.Row], roofs: list[style.Row]) -> None:
    across = [row[key] for row in points for key in ("intensity", "intensity_before") if row[key]]
    up = [row[key] for row in points for key in ("value", "value_before") if row[key]]
    for rows in style.grouped(roofs, "machine").values():
        peaks = [row["value"] for row in rows if row["name"] not in LEVELS]
        up += peaks
        across += [peak / row["value"] for peak in peaks for row in rows if row["name"] == "memory"]
    axes.set(xlim=(min(across) / 4, max(across) * 5), ylim=(min(up) / GIGA / 4, max(up) / GIGA * 2.5))
    axes.set(xlabel="Arithmetic intensity (flop/byte)", ylabel="Performance (Gflop/s)")
    style.plain_log_ticks(axes.xaxis, math.log10(20 * max(across) / min(across)))
    style.plain_log_ticks(axes.yaxis, math.log10(10 * max(up) / min(up)))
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
            text = f"{name.upper()} {quantity(value, 'flop/s')}"
            axes.annotate(
                text, (right, value / GIGA), (-2, 2), textcoords="offset points", ha="right", size=7.5
            )
        main = DASHES[name] == "-"
        opacity = 1 if main or alone else 0.55
        axes.plot(ends, heights, DASHES[name], color=colour, linewidth=1.6 if main else 0.9, alpha=opacity)


def _draw_region(axes: Axes, rows: list[style.Row], colour: str, taken: list[tuple[float, float]]) -> None:
    height = rows[0]["value"] / GIGA
    across = [row["intensity"] for row in rows]
    axes.plot([min(across), max(across)], [height, height], color=colour, linewidth=0.5)
    for row in rows:
        face = colour if row["level"] == "memory" else "white"
        axes.plot(
            row["intensity"], height, LEVELS[row["level"]], color=colour, markerfacecolor=face, markersize=5.5
        )
        if row["value_before"]:
            start = (row["intensity_before"], row["value_before"] / GIGA)
            axes.plot(*start, "x", color=style.GREY, markersize=5)
            arrow = {"arrowstyle": "->", "color": style.INK, "linewidth": 0.9, "shrinkB": 4}
            axes.annotate("", (row["intensity"], height), start, arrowprops=arrow)
    # The number moves right until it covers no other.
    x, y = (axes.transScale + axes.transLimits).transform((max(across), height))
    spot = x + 0.012
    while any(abs(spot - other_x) < 0.028 and abs(y - other_y) < 0.03 for other_x, other_y in taken):
        spot += 0.01
    taken.append((spot, y))
    axes.text(spot, y, str(rows[0]["number"]), transform=axes.transAxes, va="center", size=8, weight="bold")


def _keys(points: list[style.Row], roofs: list[style.Row], colours: dict[str, str]) -> list[Line2D]:
    keys = []
    for machine, colour in colours.items():
        keys.append(Line2D([], [], color=colour, linewidth=3, label=shortened(machine, 52)))
        regions = style.grouped([row for row in points if row["machine"] == machine], "number")
        for number, (row, *_) in regions.items():
            keys.append(Line2D([], [], linestyle="", label=f"{number}  {shortened(row['name'], 50)}"))
    for level, marker in LEVELS.items():
        rates = [quantity(row["value"], "bytes/s") for row in roofs if row["name"] == level]
        if rates or any(row["level"] == level for row in points):
            name = level if level == "memory" else level.upper()
            face = style.INK if level == "memory" else "white"
            text = shortened(f"{name}: {', '.join(rates)}" if rates else name, 52)
            dashes = DASHES[level] if rates else ""
            keys.append(
                Line2D([], [], lw=0.9, ls=dashes, color=style.INK, marker=marker, mfc=face, label=text)
            )
    if any(row["value_before"] for row in points):
        keys.append(Line2D([], [], linestyle="", marker="x", color=style.GREY, label="before"))
    return keys
