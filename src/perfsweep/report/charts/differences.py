"""Charts of the difference between an answer and its reference."""

import math
from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator

from perfsweep.report.charts import style
from perfsweep.report.charts.chart import Chart

#: Below the largest error, a map's colours span at most this many powers of ten.
_DECADES = 6
_NO_NUMBER = "a number against NaN or a fill value"
#: The charts draw logarithms, since matplotlib's own logarithmic axis has no place for zero.
_POWERS = FuncFormatter(lambda power, _: f"1e{power:.0f}")


def draw_growth(figure: Figure, chart: Chart) -> None:
    axes = figure.add_subplot()
    steps = np.array([row["step"] for row in chart.rows])
    errors, allowed = (np.array([row[name] for row in chart.rows], float) for name in ("error", "tolerance"))
    drawn = [math.log10(value) for value in (*errors, *allowed) if 0 < value < math.inf] or [0]
    low, high = math.floor(min(drawn)), math.floor(max(drawn)) + 1
    gap = max(0.25, (high - low) / 10)
    zero = low - gap

    def heights(values: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return np.where(values == 0, zero, np.where(np.isinf(values), np.nan, np.log10(values)))

    axes.plot(
        steps, heights(errors), "o-", color=style.BLUE, markersize=3, linewidth=1, label="largest error"
    )
    axes.plot(steps, heights(allowed), "_--", color=style.INK, linewidth=1, label="tolerance")
    if (lone := steps[np.isinf(errors)]).size:
        axes.plot(lone, [high] * lone.size, "x", color=style.VERMILION, label=_NO_NUMBER)
    if (hidden := steps[np.isinf(allowed)]).size:
        axes.axvspan(
            hidden[0] - 0.5, hidden[-1] + 0.5, color=style.PALE, zorder=0, label="nothing can be judged"
        )
    if first := chart.labels["first_failure"]:
        axes.axvline(int(first), color=style.VERMILION, linestyle=":", label=f"first failure: step {first}")
    powers = range(high, low - 1, -math.ceil((high - low) / 7))
    has_zero = (errors == 0).any() or (allowed == 0).any()
    if has_zero:
        axes.set_yticks([*powers, zero], [*map(_POWERS, powers), "0"])
    else:
        axes.set_yticks(powers, list(map(_POWERS, powers)))
    axes.set_ylim((zero if has_zero else low) - gap / 2, high + gap / 2)
    axes.set(xlabel="Step", ylabel=f"Error in {style.label(chart.labels['variable'])}")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(axis="y")
    figure.legend(loc="outside lower center", ncols=5)


def draw_map(figure: Figure, chart: Chart) -> None:
    figure.set_figheight(3.8)
    axes, labels = figure.add_subplot(), chart.labels
    rows, columns, down, across = (
        int(labels[name]) for name in ("rows", "columns", "row_stride", "column_stride")
    )
    errors = np.full((math.ceil(rows / down), math.ceil(columns / across)), np.nan)
    for cell in chart.rows:
        errors[(cell["row"] - 1) // down, (cell["column"] - 1) // across] = cell["error"]
    extent = (0.5, errors.shape[1] * across + 0.5, 0.5, errors.shape[0] * down + 0.5)

    def show(values: np.ndarray, **colours: Any) -> AxesImage:
        return axes.imshow(
            values, origin="lower", aspect="auto", interpolation="none", extent=extent, **colours
        )

    if (finite := errors[np.isfinite(errors)]).size:
        high = math.floor(math.log10(finite.max())) + 1
        low = max(high - _DECADES, math.floor(math.log10(finite.min())))
        image = show(
            np.log10(np.where(np.isinf(errors), np.nan, errors)), cmap="viridis_r", vmin=low, vmax=high
        )
        title = f"Error in {style.label(labels['variable'])}"
        figure.colorbar(image, ticks=range(low, high + 1), format=_POWERS, label=title)
    if np.isinf(errors).any():
        show(np.where(np.isinf(errors), 1, np.nan), cmap=ListedColormap([style.VERMILION]))
        figure.legend(handles=[Patch(color=style.VERMILION, label=_NO_NUMBER)], loc="outside lower center")
    axes.set(xlabel=style.label(labels["column"]), ylabel=style.label(labels["row"]))
    axes.set(xlim=(0.5, columns + 0.5), ylim=(0.5, rows + 0.5))
    axes.spines[:].set_visible(True)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True))
