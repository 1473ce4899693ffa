"""The problem size from which a port pays, where a study has several."""

import math
from typing import NamedTuple

from perfsweep.analysis.forecast.forecasts import Forecast, seconds_of

#: A parameter counts as a size if the time grows with at least this power of it.
_LEAST_POWER = 0.5
#: No size is given that lies further than this factor from those that ran.
_FURTHEST = 16


class BreakEven(NamedTuple):
    parameter: str
    value: float


def break_even(large: Forecast, forecasts: list[Forecast]) -> BreakEven | None:
    """By the plan of `large`, and the nearest smaller case that differs from it in one number."""
    smaller = [(found, each) for each in forecasts if (found := _smaller_by(each, large))]
    if not (smaller and large.port.steps):
        return None
    (name, ratio), small = max(smaller, key=lambda pair: pair[0][1])
    work = math.log(seconds_of(small.best) / seconds_of(large.best), ratio)
    planned = {large.nests[step.nest].location for step in large.port.steps}
    few, many = (
        sum(nest.launches for nest in each.nests if nest.location in planned) for each in (small, large)
    )
    launches = math.log(few / many, ratio) if few else 0
    fixed = many / (large.run.ranks or 1) * large.model.launch_seconds
    growing = max(0.0, large.port.steps[-1].seconds - fixed)

    def pays(scale: float) -> bool:
        ported = large.model.start_up + fixed * math.pow(scale, launches) + growing * math.pow(scale, work)
        return ported < seconds_of(large.best) * math.pow(scale, work)

    low, high = ratio / _FURTHEST, float(_FURTHEST)
    if work < _LEAST_POWER or pays(low) or not pays(high):
        return None
    while high > 1.001 * low:
        middle = math.sqrt(low * high)
        low, high = (low, middle) if pays(middle) else (middle, high)
    return BreakEven(name, high * float(large.run.variant.parameters[name]))


def _smaller_by(other: Forecast, large: Forecast) -> tuple[str, float] | None:
    """The one parameter in which they differ, and the ratio of its values."""
    ours, theirs = large.run.variant.parameters, other.run.variant.parameters
    if (other.name, other.run.variant.experiment, theirs.keys()) != (
        large.name,
        large.run.variant.experiment,
        ours.keys(),
    ):
        return None
    try:
        (name,) = (each for each in ours if ours[each] != theirs[each])
        ratio = float(theirs[name]) / float(ours[name])
    except (ValueError, ZeroDivisionError):
        return None
    return (name, ratio) if 0 < ratio < 1 else None
