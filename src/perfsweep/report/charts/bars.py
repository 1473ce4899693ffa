"""Charts with one row or bar for each variant, kernel or worker."""

import math
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, PercentFormatter

from perfsweep.analysis import quantities
from perfsweep.report.charts import style
from perfsweep.report.charts.chart import Chart

#: Beyond this ratio of the longest to the shortest, the short bars would vanish on a linear axis.
WIDEST_LINEAR = 50
PARTS = {
    "start-up": (style.PALE, "...."),
    "kernels": (style.SKY, ""),
    "copies": (style.ORANGE, "////"),
    "launches": ("#b5dcf5", "||||"),
    "GPU allocation": (style.PURPLE, "\\\\\\\\"),
    "host routines": ("#7fceb9", ""),
    "MPI": ("#f0e442", "xxx"),
    "OpenMP waits": ("#f0e442", "---"),
    "I/O": ("#eaae80", "ooo"),
    "operating system": ("#eaae80", "+++"),
    "unexplained": ("#aab1bb", ""),
    "shut-down": (style.PALE, "***"),
}
VERDICTS = {"slower": style.VERMILION, "faster": style.BLUE}


def draw_repeats(figure: Figure, chart: Chart) -> None:
    variants = style.grouped(chart.rows, "variant")
    firsts = [rows[0] for rows in variants.values()]
    values = [row["value"] for row in chart.rows]
    factor, symbol = quantities.scale(max(values), chart.labels["unit"])
    notes = [
        quantities.quantity(row["median"], row["unit"])
        + (f" · {quantities.multiple(row['speedup'])}" if row["speedup"] else "")
        for row in firsts
    ]
    axes = _rows(figure, list(variants), notes)
    medians = [row["median"] / factor for row in firsts]
    logarithmic = min(values) > 0 and max(values) > WIDEST_LINEAR * min(values)
    if logarithmic:
        axes.set_xscale("log")
        style.plain_log_ticks(axes.xaxis, math.log10(max(values) / min(values)))
        axes.scatter(medians, range(len(firsts)), s=250, marker="|", color=style.BLUE, linewidths=2.5)
    else:
        axes.barh(range(len(firsts)), medians, height=0.66, color="#b5dcf5")
    dots = [
        (row["value"] / factor, place + 0.44 * ((index + 0.5) / len(rows) - 0.5))
        for place, rows in enumerate(variants.values())
        for index, row in enumerate(rows)
    ]
    axes.plot([x for x, _ in dots], [y for _, y in dots], "o", color=style.INK, markersize=2.8)
    details = ", ".join(filter(None, [style.label(symbol), "logarithmic" if logarithmic else ""]))
    measure = style.label(chart.labels["measure"]) + (f" ({details})" if details else "")
    axes.set_xlabel(f"{measure}; {chart.labels['better']} is better")


def draw_breakdown(figure: Figure, chart: Chart) -> None:
    variants = style.grouped(chart.rows, "variant")
    totals = [quantities.quantity(sum(row["seconds"] for row in rows), "s") for rows in variants.values()]
    axes = _rows(figure, list(variants), totals, extra_height=0.5)
    for place, rows in enumerate(variants.values()):
        left = 0.0
        for row in rows:
            colour, hatch = PARTS[row["part"]]
            axes.barh(place, row["share"], 0.7, left=left, color=colour, hatch=hatch, edgecolor="white")
            if row["share"] >= 0.08:
                box = {"color": colour, "pad": 0.5}
                axes.text(
                    left + row["share"] / 2, place, f"{row['share']:.0%}", ha="center", va="center", bbox=box
                )
            left += row["share"]
    axes.set(xlim=(0, 1), xlabel="Share of the run's time")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    shown = {row["part"] for row in chart.rows}
    keys = [
        Patch(facecolor=colour, hatch=hatch, edgecolor="white", label=part)
        for part, (colour, hatch) in PARTS.items()
        if part in shown
    ]
    figure.legend(handles=keys, loc="outside upper center", ncols=min(6, len(keys)), handleheight=1.3)


def draw_changes(figure: Figure, chart: Chart) -> None:
    notes = [f"{quantities.change(row['ratio'])} · {row['verdict']}" for row in chart.rows]
    axes = _rows(figure, [row["name"] for row in chart.rows], notes)
    for place, row in enumerate(chart.rows):
        colour, marker = style.GREY, "o"
        if row["verdict"] in VERDICTS:
            colour, marker = VERDICTS[row["verdict"]], ">" if row["ratio"] > 1 else "<"
        if row["low"] is not None:
            axes.plot([row["low"], row["high"]], [place, place], color=colour)
        axes.plot(row["ratio"], place, marker, color=colour)
    axes.axvline(1, color=style.INK, linewidth=0.8)
    ratios = [1, *(row["ratio"] for row in chart.rows)]
    # Two repeats can give an interval a thousand times as wide as the change.
    low, high = axes.get_xlim()
    axes.set_xlim(max(low, min(ratios) - 0.5, 0), min(high, max(ratios) * 1.05 + 0.5))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda ratio, _: f"{round(100 * (ratio - 1), 4) + 0:+,g}%"))
    axes.set_xlabel(f"Change in {style.label(chart.labels['measure'])}")


def draw_balance(figure: Figure, chart: Chart) -> None:
    figure.set_figheight(2.2)
    axes = figure.add_subplot()
    factor, symbol = quantities.scale(max(row["value"] for row in chart.rows), chart.labels["unit"])
    values = [row["value"] / factor for row in chart.rows]
    axes.bar(range(len(values)), values, color=style.SKY)
    axes.axhline(sum(values) / len(values), color=style.INK, linestyle="--", linewidth=1, label="mean")
    named = range(0, len(values), math.ceil(len(values) / 8))
    axes.set_xticks(named, [style.label(chart.rows[index]["worker"]) for index in named])
    axes.set_xlim(-0.6, max(len(values), 6) - 0.4)
    axes.set_ylabel(f"{chart.labels['metric']} ({symbol})")
    figure.legend(loc="outside right upper")


def _rows(figure: Figure, names: Sequence[str], notes: Sequence[str], extra_height: float = 0) -> Axes:
    """Axes with a name to the left of each row and a note to its right."""
    figure.set_figheight(0.65 + extra_height + style.ROW_HEIGHT * len(names))
    axes = figure.add_subplot()
    axes.set_yticks(range(len(names)), map(style.label, names))
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    for place, text in enumerate(notes):
        axes.text(1.015, place, style.label(text), va="center", transform=axes.get_yaxis_transform())
    return axes
