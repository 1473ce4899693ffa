"""The time that one fault costs, and ways to add up costs."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple, TypeVar

from perfsweep.collect.costs import Cost, Site

_Key = TypeVar("_Key", bound=Hashable)


class Stake(NamedTuple):
    seconds: float = 0.0
    site: Site = Site("")
    #: Sentences for the evidence.
    note: str = ""


def seconds_of(costs: Iterable[Cost]) -> float:
    return sum(cost.seconds for cost in costs)


def grouped(costs: Iterable[Cost], key: Callable[[Cost], _Key]) -> dict[_Key, list[Cost]]:
    """The costliest group first."""
    groups = defaultdict(list)
    for cost in costs:
        groups[key(cost)].append(cost)
    return dict(sorted(groups.items(), key=lambda pair: -seconds_of(pair[1])))


def hottest_site(costs: Iterable[Cost]) -> Site:
    """The costliest line of the costliest routine."""
    routines = grouped((cost for cost in costs if cost.path), lambda cost: cost.site.label)
    lines = grouped(next(iter(routines.values()), []), lambda cost: cost.site)
    return next(iter(lines), Site(""))


def stake_of(costs: list[Cost], note: str = "") -> Stake:
    return Stake(seconds_of(costs), hottest_site(costs), note)
