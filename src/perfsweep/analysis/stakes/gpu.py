"""What keeps a GPU idle in the time loop: host code, copies, allocation and launches."""

import re

from perfsweep.analysis.breakdown import argument_share, at_launch, break_down
from perfsweep.analysis.stakes.stake import Stake, grouped, hottest_site, seconds_of
from perfsweep.collect.costs import Cost, Site
from perfsweep.collect.run import Run
from perfsweep.collect.source import line_text
from perfsweep.phrases import listed

_ON_THE_HOST = ("own", "maths", "library", "copy", "allocation", "page_fault", "system", "openmp")
#: A routine is named in place of its caller if it holds this share of the caller's time.
_MOST = 0.7
#: Host code is the reason for the copies around it if it takes this share of their time.
_REASON_SHARE = 0.15


def gpu_stakes(run: Run) -> dict[str, Stake]:
    loop, breakdown = run.calls.in_loop, break_down(run)
    if not breakdown or not any(cost.cause.startswith("gpu") for cost in loop):
        return {}
    moves, allocations = _moves(run, loop)
    on_host = [cost for cost in loop if cost.cause in _ON_THE_HOST and cost.path]
    launching = {
        site.label for cost in loop if cost.cause.startswith("gpu") and at_launch(cost) for site in cost.path
    }
    routine, site = _host_routine(on_host, launching)
    output = [cost for cost in loop if cost.cause == "io"]
    for_output = _copies_for(output, moves, launching) if seconds_of(output) > seconds_of(routine) else []
    for_routine = [] if for_output else _copies_for(routine, moves, launching)
    tied = set(for_output + for_routine)
    others = [cost for cost in moves if cost not in tied]
    # Host code that runs beside queued kernels costs nothing.
    idle = max(0.0, breakdown.loop - run.profile.program.metrics.get("kernel_time", 0.0))
    parts = breakdown.parts
    # gfortran allocates a block for each launch's arguments, which is a cost of launching.
    for_arrays = [cost for cost in allocations if not at_launch(cost) or _creates(run, cost.site)]
    creating = [cost for cost in for_arrays if _creates(run, cost.site)]
    at_launches = seconds_of(allocations) - seconds_of(for_arrays)
    return {
        "host_routine_time": Stake(min(idle, seconds_of(routine + for_routine)), site, _with(for_routine)),
        "host_code_time": Stake(min(idle, seconds_of(on_host)), site),
        "io_time": Stake(seconds_of(output + for_output), hottest_site(output), _with(for_output)),
        "loop_copy_time": _copy_stake(run, others, parts),
        "gpu_allocation_time": Stake(seconds_of(for_arrays), hottest_site(creating or for_arrays)),
        "launch_allocation_time": Stake(at_launches),
        "launching_time": Stake(parts.get("launches", 0.0) + at_launches),
    }


def _creates(run: Run, site: Site) -> bool:
    return bool(re.search(r"(?i)\bcreate\s*\(|\balloc\s*:", line_text(run, site.file, site.line)))


def _moves(run: Run, loop: list[Cost]) -> tuple[list[Cost], list[Cost]]:
    """The copies of fields, with the mapping that they need; and all other allocation."""
    fields = 1 - argument_share(run)
    copies = [cost for cost in loop if cost.cause == "gpu_copy"]
    moves = [cost._replace(seconds=cost.seconds * fields) if at_launch(cost) else cost for cost in copies]
    copying = {name: seconds_of(each) for name, each in grouped(moves, lambda cost: cost.site.label).items()}
    allocations: list[Cost] = []
    for name, costs in grouped(
        (c for c in loop if c.cause == "gpu_allocation"), lambda c: c.site.label
    ).items():
        is_mapping = copying.get(name, 0) >= _REASON_SHARE * seconds_of(costs)
        for cost in costs:
            share = 0.0
            if is_mapping:
                share = fields if at_launch(cost) else 1.0
            if share:
                moves.append(cost._replace(seconds=cost.seconds * share))
            allocations.append(cost._replace(seconds=cost.seconds * (1 - share)))
    moves += [c for c in loop if c.cause == "gpu_launch" and not at_launch(c) and copying.get(c.site.label)]
    return moves, allocations


def _copy_stake(run: Run, moves: list[Cost], parts: dict[str, float]) -> Stake:
    """A copy also waits for the kernels that are queued before it, which the account has taken off."""
    site = hottest_site([cost for cost in moves if cost.cause == "gpu_copy"])
    copying = min(seconds_of(cost for cost in moves if cost.cause == "gpu_copy"), parts.get("copies", 0.0))
    text = line_text(run, site.file, site.line)[:160]
    paths = grouped((cost for cost in moves if cost.site == site), lambda cost: cost.path[-2:-1])
    callers = [f"{each[0].label} ({each[0].location})" for each in paths if each and each[0].location]
    note = f"It is called from {listed(callers)}. " if callers else ""
    if text.startswith("!$"):
        note += f"The line is: {text}"
    return Stake(copying + seconds_of(cost for cost in moves if cost.cause != "gpu_copy"), site, note)


def _host_routine(on_host: list[Cost], launching: set[str]) -> tuple[list[Cost], Site]:
    """The costliest branch of the call tree that launches nothing, and the line to look at."""

    def branch(cost: Cost) -> str:
        return next((site.label for site in cost.path if site.label not in launching), cost.site.label)

    name, costs = next(iter(grouped(on_host, branch).items()), ("", []))
    hottest = hottest_site(costs)
    path = next((cost.path for cost in costs if cost.site == hottest), ())
    for site in reversed(path):
        inside = (cost for cost in costs if any(each.label == site.label for each in cost.path))
        if site.label == name or seconds_of(inside) >= _MOST * seconds_of(costs):
            return costs, site
    return costs, hottest


def _copies_for(work: list[Cost], moves: list[Cost], launching: set[str]) -> list[Cost]:
    """The data directives in the routines that do this work or call them, and in their helpers."""
    routines = {site.label for cost in work for site in cost.path}

    def is_around(cost: Cost) -> bool:
        depth = 1 if cost.site.label in launching else 2
        return not at_launch(cost) and any(site.label in routines for site in cost.path[-depth:])

    around = list(filter(is_around, moves))
    return around if seconds_of(work) >= _REASON_SHARE * seconds_of(around) else []


def _with(copies: list[Cost]) -> str:
    site = hottest_site(copies)
    return f"That includes the copies that it needs, at {site.location or site.label}." if copies else ""
