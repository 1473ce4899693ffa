"""Turns a chart's data into SVG and PDF."""

import io
import warnings
from collections.abc import Callable

import matplotlib
from matplotlib.figure import Figure

from perfsweep.report.charts import bars, curves, differences, roofs, style
from perfsweep.report.charts.chart import Chart, ChartKind

DRAWERS: dict[ChartKind, Callable[[Figure, Chart], None]] = {
    "repeats": bars.draw_repeats,
    "breakdown": bars.draw_breakdown,
    "balance": bars.draw_balance,
    "changes": bars.draw_changes,
    "scaling": curves.draw_scaling,
    "tuning": curves.draw_tuning,
    "search": curves.draw_search,
    "history": curves.draw_history,
    "timeline": curves.draw_timeline,
    "roofline": roofs.draw_roofline,
    "growth": differences.draw_growth,
    "map": differences.draw_map,
}
#: Without a date, the same data gives the same bytes.
UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def draw(chart: Chart) -> dict[str, bytes]:
    """The content of its files, by suffix."""
    files = {}
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(style.SETTINGS)
        # The SVG keeps names as text, and the browser finds a font for them.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=(style.WIDTH, 3), layout="constrained")
        DRAWERS[chart.kind](figure, chart)
        for suffix, metadata in UNDATED.items():
            buffer = io.BytesIO()
            figure.savefig(buffer, format=suffix, metadata=metadata)
            files[suffix] = buffer.getvalue()
            figure.set_layout_engine(None)
    return files
