"""Ranks a run by the time in one routine, with all that it calls."""

import itertools
from dataclasses import replace

from perfsweep.collect.costs import Calls
from perfsweep.collect.run import Figure, Run
from perfsweep.phrases import counted
from perfsweep.readers.names import decode

#: Fewer shares, used over again, would hide their own spread and narrow the interval.
FEWEST_SAMPLED = 3
_WAYS = (
    "It needs perf among the `profilers`, a build with -g, and a routine that runs long enough to be sampled."
)


def rank_by_routine(run: Run, routine: str, sampled: list[Calls]) -> None:
    """Each timed repeat is multiplied by the routine's share of one sampled run, so both spreads count."""
    shares = [_share(calls, routine) for calls in sampled if calls.costs]
    run.rank_by = routine
    if not (shares and all(shares)):
        run.warnings.append(f"The routine {routine} was not sampled in every profiled run. {_WAYS}")
        return
    if len(shares) < min(len(run.timed.times), FEWEST_SAMPLED):
        run.warnings.append(
            f"The share of {routine} rests on {counted(len(shares), 'sampled run')}, "
            f"so no more repeats count. Let perf make {FEWEST_SAMPLED} `runs` or more."
        )
    else:
        shares = list(
            itertools.islice(itertools.cycle(shares), max(len(run.timed.times), len(run.timed.trials.trials)))
        )
    run.figures[routine] = Figure(
        [time * share for time, share in zip(run.timed.times, shares, strict=False)], "s"
    )
    trials = [replace(each, figure=None) for each in run.timed.trials.trials]
    for index, share in enumerate(shares[: len(trials)]):
        trials[index] = replace(trials[index], figure=trials[index].seconds * share)
    run.timed.trials = replace(run.timed.trials, trials=trials)


def _share(calls: Calls, routine: str) -> float:
    wanted = decode(routine)
    labels = {site.label for cost in calls.costs for site in cost.path}
    matching = {label for label in labels if decode(label).same_routine(wanted)}
    inside = (cost for cost in calls.costs if any(site.label in matching for site in cost.path))
    return sum(cost.seconds for cost in inside) / sum(cost.seconds for cost in calls.costs)
