"""A forecast in a sentence, and as the rows of forecast.csv."""

from collections.abc import Mapping

from perfsweep import phrases
from perfsweep.analysis import quantities
from perfsweep.analysis.forecast.forecasts import Forecast, seconds_of
from perfsweep.analysis.forecast.model import gpu_flops
from perfsweep.analysis.forecast.port import Step
from perfsweep.fortran.survey import Nest
from perfsweep.report.blocks import Inline, TextSpan
from perfsweep.report.spreadsheet import Cell

COLUMNS = (
    *("run", "target", "label", "location", "parallel", "flops", "bytes"),
    *("cpu_time_s", "gpu_time_s", "gpu_low_s", "gpu_high_s", "bound", "launches", "step", "gpu_flops"),
)
#: A port that gives less does not pay.
_LEAST_SPEEDUP = 1.1
_CONDITIONS = {
    "pointers differ": "its pointers do not overlap",
    "it is scratch": "its scratch arrays can be private",
    "": "code that never ran is removed",
}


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
            rows.append(dict(zip(COLUMNS, cells, strict=True)))
    return rows


def speedup_words(forecast: Forecast, step: Step) -> str:
    low, _, high = (quantities.number(each, 2) for each in forecast.speedup(step))
    return " to ".join(dict.fromkeys([low, high])) + " times"


def outlook(forecast: Forecast, names: Mapping[str, str]) -> list[Inline]:
    steps, best = forecast.port.steps, names[forecast.best.id]
    doubt = _hope(forecast)
    if not forecast.model.is_validated:
        doubt += " Not validated for this GPU and compiler."
    if not forecast.is_sampled:
        doubt += " The CPU's times are estimated from the counts."
    if not steps or forecast.speedup(steps[-1])[1] < _LEAST_SPEEDUP:
        return [
            TextSpan(f"A port would not beat {best}:", style="strong"),
            f" {_hindrance(forecast)}.{doubt}",
        ]
    loops = "this loop" if len(steps) == 1 else f"these {len(steps):,} loops"
    gain = f"Porting {loops} would give {speedup_words(forecast, steps[-1])} the speed of {best}"
    return [TextSpan(gain, style="strong"), f"{_early(forecast)}.{_next(forecast)}{doubt}"]


def assumed(forecast: Forecast) -> list[Nest]:
    """The nests of a plan that are not proved parallel."""
    nests = (forecast.nests[step.nest] for step in forecast.port.steps)
    return [nest for nest in nests if nest.parallel != "yes" and not nest.has_directive]


def _hope(forecast: Forecast) -> str:
    if not (hoped := forecast.hoped):
        return ""
    obstacles = (each for nest in assumed(hoped) for each in nest.levels[0].obstacles)
    conditions = (_CONDITIONS[each.unless] for each in obstacles)
    loops = phrases.counted(len(hoped.port.steps), "loop")
    gain = f"{loops} would give {speedup_words(hoped, hoped.port.steps[-1])}"
    return f" If {phrases.listed(conditions)}, {gain}." if assumed(hoped) else ""


def _early(forecast: Forecast) -> str:
    """The longest start of the plan whose gain goes on copies."""
    pays = seconds_of(forecast.best) / _LEAST_SPEEDUP
    steps = enumerate(forecast.port.steps[:-1], 1)
    eaten = [place for place, step in steps if step.seconds - step.copies <= pays < step.seconds]
    first = f"the first {eaten[-1]:,}".removesuffix(" 1") if eaten else ""
    return f"; with only {first}, copies eat the gain" if eaten else ""


def _next(forecast: Forecast) -> str:
    steps = forecast.port.steps
    done = [step for step in steps if forecast.nests[step.nest].has_directive]
    if not done or len(done) == len(steps):
        return " They all have directives." if done else ""
    nest = forecast.nests[steps[len(done)].nest]
    have = f"The {len(done):,} with directives give" if len(done) > 1 else "The one with a directive gives"
    return f" {have} {speedup_words(forecast, done[-1])}; move {nest.label} ({nest.location}) next."


def _hindrance(forecast: Forecast) -> str:
    times = forecast.gpu
    parallel = forecast.share(sum(forecast.cpu[number] for number in times))
    small = [n for n, time in times.items() if time.bound in ("launches", "too little parallelism")]
    if parallel < 0.5:
        return f"only {quantities.percent(parallel)} of the time is in loops that are known to be parallel"
    if (share := forecast.share(sum(forecast.cpu[number] for number in small))) > parallel / 2:
        return (
            f"{quantities.percent(share)} of the time is in {phrases.counted(len(small), 'loop')} too small "
            "for a GPU, so use a larger problem or larger blocks"
        )
    return "copies and the code left on the host eat the gain"
