"""The call tree of a run, with inclusive and own time, and each routine's hot lines."""

import itertools
from collections import defaultdict
from dataclasses import dataclass, field

from perfsweep.analysis.stakes.stake import grouped, seconds_of
from perfsweep.collect.costs import Cost, Site
from perfsweep.collect.run import Run
from perfsweep.collect.stacks.paths import caller_in_source
from perfsweep.readers.stacks import Cause

#: What a routine's time is shown under, if it was not spent in the routine's own instructions.
CAUSE_WORDS: dict[Cause, str] = {
    "maths": "maths library",
    "library": "library",
    "copy": "copying or filling arrays",
    "allocation": "allocation",
    "page_fault": "page faults",
    "system": "operating system",
    "io": "I/O",
    "mpi": "MPI",
    "openmp": "OpenMP waits",
    "gpu_setup": "opening or closing the GPU",
    "gpu_allocation": "GPU allocation",
    "gpu_copy": "GPU copies",
    "gpu_launch": "launches",
    "gpu_wait": "waiting for kernels",
    "unknown": "unexplained",
}


@dataclass
class Node:
    name: str
    #: With all that it calls.
    seconds: float
    #: Without the program's routines that it calls. Libraries and waits are part of it.
    own: float = 0.0
    #: The line from which it is called most.
    called_at: str = ""
    is_inlined: bool = False
    #: Set if it stands for a library or the system.
    cause: Cause | None = None
    #: Costliest first.
    children: list["Node"] = field(default_factory=list)


def call_tree(run: Run, least_share: float) -> list[Node]:
    """Without the branches that have less than this share of the run."""
    return _nodes(run.calls.costs, 0, least_share * seconds_of(run.calls.costs))


def hot_lines(run: Run, label: str) -> list[tuple[Site, float]]:
    """A routine's own time by line, without waits for other threads. Hottest first."""
    own = (cost for cost in run.calls.own.get(label, []) if cost.cause != "openmp" and cost.site.location)
    lines = grouped(own, lambda cost: cost.site._replace(is_inlined=False))
    return [(site, seconds_of(costs)) for site, costs in lines.items()]


def find_callers(run: Run, routines: list[str]) -> dict[str, str]:
    """The usual caller of each routine, and of its callers in turn."""
    seconds: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for cost in run.calls.costs:
        for caller, called in itertools.pairwise(cost.path):
            seconds[called.label][caller.label] += cost.seconds
    callers: dict[str, str] = {}
    waiting = list(routines)
    while waiting:
        routine = waiting.pop()
        if routine in callers:
            continue
        if sampled := seconds.get(routine):
            callers[routine] = max(sampled, key=sampled.__getitem__)
            waiting.append(callers[routine])
        elif in_source := caller_in_source(run, routine):
            callers[routine] = in_source[0].label
            waiting.append(callers[routine])
    return callers


def _nodes(costs: list[Cost], depth: int, least: float) -> list[Node]:
    def branch(cost: Cost) -> tuple[str, Cause | None]:
        if depth < len(cost.path):
            return cost.path[depth].label, None
        is_named = cost.cause in ("mpi", "maths", "library", "copy") and cost.callee
        return cost.callee if is_named else CAUSE_WORDS[cost.cause], cost.cause

    nodes = []
    for (name, cause), members in grouped(
        (c for c in costs if depth < len(c.path) or c.cause != "own"), branch
    ).items():
        if seconds_of(members) < least:
            break
        caller = next(iter(grouped(members, lambda cost: cost.path[depth - 1].location if depth else "")))
        node = Node(name, seconds_of(members), called_at=caller, cause=cause)
        if not cause:
            node.own = seconds_of(c for c in members if len(c.path) == depth + 1)
            node.is_inlined = all(cost.path[depth].is_inlined for cost in members)
            node.children = _nodes(members, depth + 1, least)
        nodes.append(node)
    return nodes
