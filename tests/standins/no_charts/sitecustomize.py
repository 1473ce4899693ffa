"""On PYTHONPATH, this leaves every chart blank. matplotlib takes a fifth of a small study's time."""

import sys
import types

drawing = sys.modules["perfsweep.report.charts.drawing"] = types.ModuleType("drawing")
drawing.draw = lambda chart: {"svg": b'<svg xmlns="http://www.w3.org/2000/svg"/>', "pdf": b"%PDF"}
