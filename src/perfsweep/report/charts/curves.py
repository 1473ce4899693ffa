"""Charts along an axis of workers, parameter values, trials, builds or time."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter

from perfsweep.analysis import quantities
from perfsweep.report.charts import style
from perfsweep.report.charts.chart import Chart

LANES = {"kernels": style.BLUE, "copies": style.ORANGE, "idle": "#aab2bd"}


def draw_scaling(figure: Figure, chart: Chart) -> None:
    series = style.grouped(chart.rows, "series")
    figure.set_figheight(3 + 0.2 * (len(series) // 2 + 1))
    gain, efficiency = figure.subplots(1, 2)
    keys = []
    for index, (name, rows) in enumerate(series.items()):
        colour, marker = style.COLOURS[index], style.MARKERS[index]
        _plot_steps(gain, rows, "speedup", colour, marker)
        _plot_steps(efficiency, rows, "efficiency", colour, marker)
        workers = sorted({row["workers"] for row in rows})
        gain.plot(workers, [count / workers[0] for count in workers], "--", color=style.GREY, linewidth=1)
        keys.append(Line2D([], [], color=colour, marker=marker, label=style.label(name)))
    efficiency.axhline(1, linestyle="--", color=style.GREY, linewidth=1)
    counts = sorted({row["workers"] for row in chart.rows})
    gains = [row["speedup"] for row in chart.rows]
    gain.set_yscale("log")
    gain.set_ylim(min(gains) / 1.25, max(*gains, counts[-1] / counts[0]) * 1.25)
    powers = [2.0**power for power in range(-10, 24) if min(gains) / 1.25 < 2**power < gain.get_ylim()[1]]
    gain.set_yticks(powers, [f"{power:g}×" for power in powers])
    gain.yaxis.set_minor_locator(NullLocator())
    gain.set_ylabel("Scaled speed-up" if chart.labels["scaling"] == "weak" else "Speed-up")
    efficiency.set(ylabel="Parallel efficiency", ylim=(0, 1.1 * max(row["efficiency"] for row in chart.rows)))
    efficiency.yaxis.set_major_formatter(PercentFormatter(1))
    for axes in (gain, efficiency):
        axes.set_xscale("log")
        ticks = _spaced(counts)
        axes.set_xticks(ticks, map(str, ticks))
        axes.xaxis.set_minor_locator(NullLocator())
        axes.set_xlabel(chart.labels["workers"])
        axes.grid()
    keys.append(Line2D([], [], color=style.GREY, linestyle="--", linewidth=1, label="ideal"))
    figure.legend(handles=keys, loc="outside lower center", ncols=2)


def draw_tuning(figure: Figure, chart: Chart) -> None:
    series = style.grouped(chart.rows, "series")
    figure.set_figheight(2.4 + 0.2 * (len(series) // 2))
    axes = figure.add_subplot()
    values = list(style.grouped(chart.rows, "value"))
    factor, symbol = quantities.scale(max(row["median"] for row in chart.rows), chart.labels["unit"])
    keys = []
    for index, (name, rows) in enumerate(series.items()):
        colour, marker = style.COLOURS[index], style.MARKERS[index]
        places = [values.index(row["value"]) for row in rows]
        axes.plot(places, [row["median"] / factor for row in rows], color=colour, marker=marker, markersize=5)
        lows, highs = ([row[end] / factor for row in rows] for end in ("least", "most"))
        axes.vlines(places, lows, highs, color=colour, linewidth=1)
        keys.append(Line2D([], [], color=colour, marker=marker, label=style.label(name)))
    ticks = range(0, len(values), len(values) // 12 + 1)
    axes.set_xticks(ticks, [style.label(values[place])[:12] for place in ticks])
    measure = style.label(chart.labels["measure"]) + (f" ({style.label(symbol)})" if symbol else "")
    axes.set(xlabel=style.label(chart.labels["parameter"]), ylabel=measure, ylim=(0, None))
    axes.grid(axis="y")
    figure.legend(handles=keys, loc="outside lower center", ncols=2)


def draw_search(figure: Figure, chart: Chart) -> None:
    figure.set_figheight(2.4)
    axes = figure.add_subplot()
    factor, symbol = quantities.scale(max(row["median"] for row in chart.rows), chart.labels["unit"])
    trials = [row["trial"] for row in chart.rows]
    axes.step(trials, [row["best"] / factor for row in chart.rows], where="post", color=style.BLUE)
    axes.plot(trials, [row["median"] / factor for row in chart.rows], "o", color=style.INK, markersize=2.8)
    measure = style.label(chart.labels["measure"]) + (f" ({style.label(symbol)})" if symbol else "")
    axes.set(xlabel="Trial", ylabel=measure, ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(axis="y")


def draw_history(figure: Figure, chart: Chart) -> None:
    figure.set_figheight(2.2)
    axes = figure.add_subplot()
    builds = style.grouped(chart.rows, "number")
    longest = max(row["seconds"] for row in chart.rows)
    factor, symbol = quantities.scale(longest, "s")
    axes.plot(list(builds), [rows[0]["median"] / factor for rows in builds.values()], "-", color=style.BLUE)
    dots = [row["seconds"] / factor for row in chart.rows]
    axes.plot([row["number"] for row in chart.rows], dots, "o", color=style.INK, markersize=2.8)
    axes.set_xticks(
        list(builds), [f"{style.label(rows[0]['build'])}\n{rows[0]['date'][:10]}" for rows in builds.values()]
    )
    axes.set(ylabel=f"Wall time ({symbol})", ylim=(0, 1.1 * longest / factor or 1))
    axes.set_xlim(min(builds) - 0.5, max(builds) + 0.5)
    axes.grid(axis="y")


def draw_timeline(figure: Figure, chart: Chart) -> None:
    figure.set_figheight(1.7)
    axes = figure.add_subplot()
    end = chart.rows[-1]["end_s"]
    factor, symbol = quantities.scale(end, "s")
    edges = [*(row["start_s"] / factor for row in chart.rows), end / factor]
    for index, (lane, colour) in enumerate(LANES.items()):
        tops = [0.85 * row[lane] - index for row in (*chart.rows, chart.rows[-1])]
        axes.fill_between(edges, -index, tops, step="post", color=colour, linewidth=0)
        axes.axhline(-index, color=style.PALE, linewidth=0.6, zorder=0)
    axes.set_yticks([0.42 - index for index in range(len(LANES))], list(LANES))
    axes.tick_params(axis="y", length=0)
    axes.set(
        xlim=(0, edges[-1]),
        ylim=(1 - len(LANES), 0.9),
        xlabel=f"Time since the first GPU operation ({symbol})",
    )


def _plot_steps(axes: Axes, rows: list[style.Row], column: str, colour: str, marker: str) -> None:
    """Several mixes of ranks and threads can share a count of workers; the line joins the best."""
    best = {count: max(row[column] for row in same) for count, same in style.grouped(rows, "workers").items()}
    axes.plot(list(best), list(best.values()), color=colour)
    axes.plot(
        [row["workers"] for row in rows], [row[column] for row in rows], marker, color=colour, markersize=5
    )
    if bounded := [row for row in rows if row[f"{column}_low"] is not None]:
        lows, highs = ([row[f"{column}_{end}"] for row in bounded] for end in ("low", "high"))
        axes.vlines([row["workers"] for row in bounded], lows, highs, color=colour, linewidth=1)


def _spaced(counts: list[int]) -> list[int]:
    """Those far enough apart on a logarithmic axis for their labels."""
    least = (counts[-1] / counts[0]) ** (1 / 12)
    kept = counts[:1]
    for count in counts[1:]:
        if count >= kept[-1] * least:
            kept.append(count)
    return kept
