"""The look that all charts share. Shapes, hatching or words repeat whatever a colour says."""

from collections import defaultdict
from typing import Any

from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from perfsweep.report.wording import shortened

Row = dict[str, Any]

#: Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9"
COLOURS = [BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY]
MARKERS = ["o", "s", "^", "D", "v", "P"]
INK, GREY, PALE = "#1c2430", "#6b7480", "#d9dee5"

#: Inches.
WIDTH = 9.0
ROW_HEIGHT = 0.3

SETTINGS: dict[Any, Any] = {
    # Cray's kernel names are full of $, which would start a formula.
    "text.parse_math": False,
    "font.size": 9,
    "svg.fonttype": "none",
    "svg.hashsalt": "perfsweep",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e8ebef",
    "legend.frameon": False,
    "hatch.linewidth": 0.5,
}


def label(text: str) -> str:
    return shortened(text, 48)


def grouped(rows: list[Row], column: str) -> dict[Any, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[column]].append(row)
    return groups


def plain_log_ticks(axis: Axis, decades: float) -> None:
    """matplotlib's own labels for a logarithmic axis are formulas."""
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades < 3 else (1,)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
    axis.set_minor_locator(NullLocator())
