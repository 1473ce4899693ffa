"""The time that a CPU run spent in each loop nest."""

from collections import defaultdict

from perfsweep.collect.costs import Calls, Cost
from perfsweep.fortran.survey import Nest

#: Without samples, a nest's share of the time goes by its counts with these weights.
_WEIGHTS = {"flops": 1, "steps": 1, "divisions": 8, "functions": 40, "powers": 100}
_ACCESS_WEIGHT = 2


def has_lines(calls: Calls) -> bool:
    return sum(cost.seconds for cost in calls.costs if any(site.location for site in cost.path)) > 0


def sampled_seconds(nests: list[Nest], calls: Calls) -> list[float]:
    """A sample goes to the outermost parallel `do` loop on its path, or else to the innermost nest.

    The time loop gets none, or all that runs in it would seem to be accounted for.
    """
    by_file, seconds = defaultdict(list), [0.0] * len(nests)
    for number, nest in enumerate(nests):
        if (
            nest.is_kernel
            or nest.parallel != "no"
            or not (calls.loop and calls.loop.location == nest.location)
        ):
            by_file[nest.file].append(number)

    def around(cost: Cost) -> list[int]:
        return [
            number
            for site in cost.path
            for number in by_file.get(site.file, [])
            if nests[number].first <= site.line <= nests[number].last
        ]

    for cost in calls.costs:
        if found := around(cost):
            # The functions that an array statement calls end before its loop starts.
            loops = (each for each in found if nests[each].is_kernel and nests[each].levels[0].name)
            seconds[next(loops, found[-1])] += cost.seconds
    return seconds


def apportioned_seconds(nests: list[Nest], total: float) -> list[float]:
    weights = [
        _ACCESS_WEIGHT * nest.traffic.accesses + sum(_WEIGHTS[name] * n for name, n in nest.work.items())
        for nest in nests
    ]
    scale = total / (sum(weights) or 1)
    return [weight * scale for weight in weights]
