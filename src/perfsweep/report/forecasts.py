"""The rows of forecast.csv."""

from perfsweep.analysis.forecast.forecasts import Forecast
from perfsweep.analysis.forecast.model import gpu_flops
from perfsweep.report.spreadsheet import Cell

COLUMNS = (
    *("run", "target", "label", "location", "parallel", "flops", "bytes"),
    *("cpu_time_s", "gpu_time_s", "gpu_low_s", "gpu_high_s", "bound", "launches", "step", "gpu_flops"),
    "condition",
)


def forecast_rows(forecasts: list[Forecast]) -> list[dict[str, Cell]]:
    rows = []
    for forecast in forecasts:
        steps = {step.nest: place for place, step in enumerate(forecast.port.steps, 1)}
        for number in sorted(range(len(forecast.nests)), key=forecast.cpu.__getitem__, reverse=True):
            nest, time = forecast.nests[number], forecast.gpu.get(number)
            cells: list[Cell] = [forecast.run.id, forecast.name, nest.label, nest.location, nest.parallel]
            cells += [round(nest.work.get("flops", 0)), round(nest.traffic.bytes), forecast.cpu[number]]
            cells += [time.value, time.low, time.high, time.bound] if time else [None] * 4
            cells += [round(nest.launches), steps.get(number), round(gpu_flops(nest))]
            cells.append("; ".join(each.text.replace("`", "") for each in nest.conditions))
            rows.append(dict(zip(COLUMNS, cells, strict=True)))
    return rows
