"""How much of a routine's time a faster loop could save. Waits, I/O and start-up stay as they are."""

import functools
from collections import defaultdict
from dataclasses import dataclass

from perfsweep.analysis.routines import loads_by_routine
from perfsweep.analysis.stakes.stake import seconds_of
from perfsweep.collect.costs import Cost, Site
from perfsweep.collect.run import Run
from perfsweep.collect.source import outline_of, routine_at


@dataclass(frozen=True)
class Computing:
    #: The routine's own seconds, and those of its helpers.
    seconds: float
    #: The part of them in which it computes in the time loop.
    working: float
    #: Inlined routines without a loop. They are part of its loops.
    helpers: list[str]


def find_computing(run: Run) -> dict[str, Computing]:
    """By routine. A helper has no entry."""

    @functools.cache
    def is_helper(site: Site) -> bool:
        if not site.is_inlined or not (routine := routine_at(run, site.file, site.line)):
            return False
        return not any(
            routine.first <= loop.first <= routine.last for loop in outline_of(run, site.file).loops
        )

    def owner(cost: Cost) -> str:
        outer = next((site for site in reversed(cost.path) if not is_helper(site)), cost.site)
        # Called from anywhere but an innermost loop, a routine without a loop works on whole arrays.
        loops = outline_of(run, outer.file).loops_at(outer.line) if outer != cost.site else []
        is_time_loop = loops and run.calls.loop and run.calls.loop[1:3] == (outer.file, loops[-1].first)
        return outer.label if loops and loops[-1].is_innermost and not is_time_loop else cost.site.label

    by_owner = defaultdict(list)
    for cost in run.calls.costs:
        if cost.path:
            by_owner[owner(cost)].append(cost)
    loads = loads_by_routine(run)
    return {
        label: Computing(
            seconds_of(costs),
            _working(costs, loads.get(label, {})),
            sorted({cost.site.label for cost in costs} - {label}),
        )
        for label, costs in by_owner.items()
    }


def _working(costs: list[Cost], loads: dict[str, float]) -> float:
    """The first thread's wait for a busier one is that thread's work."""
    in_loop = [cost for cost in costs if cost.phase == "loop"]
    waiting = seconds_of(cost for cost in in_loop if cost.cause == "openmp")
    working = seconds_of(c for c in in_loop if not c.cause.startswith(("openmp", "mpi", "gpu", "io")))
    first = max((seconds for worker, seconds in loads.items() if worker.endswith("thread 0")), default=0)
    if not first:
        return working + waiting if loads else working
    return min(working + waiting, working * max(loads.values()) / first)
