"""The faults of host code that need no hardware counters."""

import functools
import re

from perfsweep.analysis.quantities import percent
from perfsweep.analysis.stakes.memory import is_temporary, memory_stake
from perfsweep.analysis.stakes.stake import Stake, grouped, hottest_site, seconds_of, stake_of
from perfsweep.collect.costs import Cost, Site
from perfsweep.collect.run import Run
from perfsweep.collect.source import folder_of, line_text, outline_of, routine_at
from perfsweep.phrases import listed

_COLLECTIVE = re.compile(r"MPI_I?(all|barrier|bcast|reduce|gather|scatter|scan)", re.IGNORECASE)


def host_stakes(run: Run) -> dict[str, Stake]:
    loop = run.calls.in_loop

    def of(*causes: str) -> list[Cost]:
        return [cost for cost in loop if cost.cause in causes]

    faults, allocation = of("page_fault"), of("allocation")
    # malloc's own time belongs to whichever of the two is the cause.
    is_paging = seconds_of(faults) >= seconds_of(allocation)
    memory = memory_stake(run, faults + allocation) if faults or allocation else Stake()
    copies = _copies(run, loop)
    copied = set(copies)
    calls = _calls_per_point(run, [cost for cost in loop if cost not in copied])
    return {
        "page_fault_time": memory if is_paging else Stake(),
        "allocation_time": Stake() if is_paging else memory,
        "array_copy_time": stake_of(copies),
        "point_call_time": calls[0],
        "distant_call_time": calls[1],
        "io_time": stake_of(of("io")),
        "denormal_time": _denormals(run),
        "mpi_call_time": _mpi(of("mpi"), seconds_of(loop)),
        "collective_time": stake_of([cost for cost in of("mpi") if _COLLECTIVE.match(cost.callee)]),
        "preparing_time": _start_up(run),
    }


def _copies(run: Run, loop: list[Cost]) -> list[Cost]:
    """A compiler also copies with its own loops, whose samples fall on the statement that needs the copy."""
    allocating = {cost.site for cost in loop if cost.cause in ("allocation", "page_fault") and cost.callee}

    @functools.cache
    def copies_at(site: Site) -> bool:
        file = folder_of(run).resolve(site.file)
        sections = outline_of(run, file).section_calls if file else []
        is_packing = any(first <= site.line <= last for first, last in sections)
        return is_packing or (site in allocating and is_temporary(run, site))

    return [
        cost
        for cost in loop
        if (cost.cause == "copy" and not re.search("set|zero", cost.callee))
        or (cost.cause in ("own", "allocation", "page_fault") and copies_at(cost.site))
    ]


def _calls_per_point(run: Run, loop: list[Cost]) -> tuple[Stake, Stake]:
    """Routines without a loop that an innermost loop calls; and those of them in another file."""

    @functools.cache
    def calling_loop(caller: Site) -> Site | None:
        file = folder_of(run).resolve(caller.file)
        loops = outline_of(run, file).loops_at(caller.line) if file else []
        if (
            not loops
            or not loops[-1].is_innermost
            or (run.calls.loop and run.calls.loop[1:3] == (file, loops[-1].first))
        ):
            return None
        return Site(caller.label, file, loops[-1].first)

    @functools.cache
    def is_pointwise(site: Site) -> bool:
        file = folder_of(run).resolve(site.file)
        if not (routine := routine_at(run, file, site.line)):
            return False
        has_loop = any(routine.first <= each.first <= routine.last for each in outline_of(run, file).loops)
        return not has_loop and not re.search(r"[(,][^()!]*(?<!:):(?!:)", line_text(run, file, site.line))

    def call_of(cost: Cost) -> tuple[Site, Site] | None:
        """The calling line and the routine that it calls."""
        for depth in range(len(cost.path) - 1, 0, -1):
            caller, called = cost.path[depth - 1 : depth + 1]
            if not is_pointwise(called):
                break
            if calling_loop(caller):
                is_call = any(not site.is_inlined for site in cost.path[depth:])
                return (caller, Site(called.label, called.file)) if is_call else None
        return None

    computing = [cost for cost in loop if cost.cause in ("own", "maths") and cost.path]
    # The maths library's time stays, whether its caller is inlined or not.
    calls = grouped((cost for cost in computing if cost.cause == "own"), call_of)
    pairs = {pair: costs for pair, costs in calls.items() if pair}
    if not pairs:
        return Stake(), Stake()
    loops = {calling_loop(caller) for caller, _ in pairs}
    passing = [cost for cost in calls.get(None, []) if calling_loop(cost.site) in loops]
    seconds = seconds_of(passing) + sum(map(seconds_of, pairs.values()))
    note = f"They call {listed((called.label for _, called in pairs), 4)}."
    distant = sum(
        seconds_of(costs) for (caller, called), costs in pairs.items() if caller.file != called.file
    )
    if distant:
        distant += seconds_of(passing)
    return Stake(seconds, next(iter(pairs))[0], note), Stake(distant)


def _denormals(run: Run) -> Stake:
    saved = run.calls.denormal_seconds
    costs = [cost for cost in run.calls.in_loop if cost.site.label in saved]
    return Stake(sum(saved.values()), hottest_site(costs))


def _mpi(costs: list[Cost], loop: float) -> Stake:
    calls = grouped(costs, lambda cost: (cost.callee or "MPI", cost.site))
    words = [
        f"{call} in {site.label or 'an unknown routine'} ({percent(seconds_of(each) / loop)})"
        for (call, site), each in list(calls.items())[:3]
    ]
    site = next((site for _, site in calls if site.label), Site(""))
    return Stake(seconds_of(costs), site, f"Most is in {listed(words)}." if words else "")


def _start_up(run: Run) -> Stake:
    costs = [cost for cost in run.calls.costs if cost.phase == "start-up"]
    own = [cost for cost in costs if cost.cause != "gpu_setup" and cost.path]
    if seconds_of(own) < seconds_of(costs) / 2:
        is_opening = any(cost.cause == "gpu_setup" for cost in costs)
        note = "Most of it opens the GPU and loads its code." if is_opening else ""
        return Stake(seconds_of(costs), note=note)
    return Stake(seconds_of(costs), hottest_site(own))
