"""How threads and ranks spent their time: working, waiting, or running what the others cannot share."""

import re
import statistics
from dataclasses import replace
from typing import get_args

from perfsweep.analysis.routines import host_regions, routine_of
from perfsweep.analysis.stakes.stake import seconds_of
from perfsweep.collect.run import Run
from perfsweep.readers.cpu.runtimes import Owner, is_maths, owner_of, runtime_name
from perfsweep.readers.names import decode
from perfsweep.table.profile import Region

#: A thread with less than this share of the busiest one's samples or cycles is a helper of some library.
HELPER_SHARE = 0.01
#: A routine is serial if one thread of each rank has at least this share of it.
SERIAL_SHARE = 0.95

_WAITS = ("openmp_wait_time", "mpi_time")
_OUTLINED = re.compile(r"_omp_fn|omp_par|omp_outlined|\.DIR\.OMP|\$omp\$|\$ck_L|^__nv_|\.extracted|@li\.")
_RUNTIMES = {runtime_name(owner) for owner in get_args(Owner)} - {""}
_NAMELESS = re.compile(r"0x[0-9a-f]+|[<\[]unknown|\[lib")


def routines(run: Run) -> list[Region]:
    """The program's own routines and regions, without those of runtimes and libraries."""
    return [region for region in host_regions(run) if _is_own(region)]


def balance(run: Run, region: Region, metric: str) -> float | None:
    """The mean over the largest: the share of the busiest worker's load that the others have, on average."""
    cycles = region.workers.get("cycles", {})
    idle = {worker for worker, value in cycles.items() if value < HELPER_SHARE * max(cycles.values())}
    loads = [value for worker, value in region.workers.get(metric, {}).items() if worker not in idle]
    loads = sorted(loads, reverse=True)[: run.workers if run.threads else None]
    return statistics.fmean(loads) / loads[0] if len(loads) > 1 and loads[0] > 0 else None


def core_use(run: Run) -> float | None:
    if not (run.timed.cpu_times and run.timed.times):
        return None
    return statistics.median(run.timed.cpu_times) / run.workers / statistics.median(run.timed.times)


def sample_facts(run: Run) -> dict[str, float]:
    """About the whole program, from time samples."""
    program = run.profile.program
    sampled = program.metrics.get("sampled_time")
    if not sampled:
        return {}
    waiting = sum(program.metrics.get(name, 0) for name in _WAITS)
    useful = sampled - waiting
    facts = {"wait_share": waiting / sampled}
    if useful > 0:
        facts["maths_share"] = _maths_share(run, useful)
        facts["maths_callers_share"] = _maths_callers_share(run) or facts["maths_share"]
    team = _team(run)
    if len(team) < 2:
        return facts
    span = max(team.values())
    if run.timed.times and not run.timed.cpu_times:
        facts["core_use"] = span / statistics.median(run.timed.times)
    work = {worker: program.workers.get("useful_time", {}).get(worker, 0) for worker in team}
    waits = {worker: sum(program.workers.get(name, {}).get(worker, 0) for name in _WAITS) for worker in team}
    facts["busiest_wait_share"] = waits[max(team, key=lambda worker: team[worker] - waits[worker])] / span
    for routine in _symbols(run):
        for worker, seconds in _serial_time(run, routine).items():
            work[worker] = max(0, work.get(worker, 0) - seconds)
    most, mean = max(work.values()), statistics.fmean(work.values())
    return facts | {"time_balance": mean / most if most else 1, "imbalance_share": (most - mean) / span}


def serial_facts(run: Run, region: Region) -> dict[str, float]:
    """About one routine of a run with several threads."""
    if (run.threads or 1) < 2 or not (team := _team(run)):
        return {}
    if own := run.calls.own.get(region.label):
        symbols = {cost.symbol for cost in own}
        serial = {each.name for each in _symbols(run) if each.name in symbols and _serial_time(run, each)}
        alone = (cost for cost in own if cost.symbol in serial and cost.cause not in ("mpi", "openmp"))
        return {"serial_share": seconds_of(alone) / seconds_of(run.calls.costs)}
    if "self_time" not in region.workers:
        return {}
    return {"serial_share": max(_serial_time(run, region).values(), default=0) / max(team.values())}


def most_uneven(run: Run) -> Region | None:
    team = max(2, len(_team(run)))

    def excess(region: Region) -> float:
        loads = region.workers.get("self_time", {}).values()
        return 0 if _serial_time(run, region) else max(loads, default=0) - sum(loads) / team

    symbol = max((each for each in _symbols(run) if excess(each) > 0), key=excess, default=None)
    if symbol and run.calls.costs:
        return replace(symbol, label=routine_of(symbol.label))
    return symbol


def _symbols(run: Run) -> list[Region]:
    """As they were compiled. The account follows one thread, so only these tell the others' loads."""
    return [region for region in run.profile.of_kind("region") if _is_own(region)]


def _maths_callers_share(run: Run) -> float:
    """Vector versions of the maths functions let the arithmetic round their calls vectorise too."""
    working = [cost for cost in run.calls.in_loop if cost.cause not in ("mpi", "openmp")]
    callers = {cost.site.label for cost in working if cost.cause == "maths"}
    if not callers:
        return 0.0
    within = sum(cost.seconds for cost in working if cost.site.label in callers)
    return within / sum(cost.seconds for cost in working)


def _maths_share(run: Run, useful: float) -> float:
    if working := [cost for cost in run.calls.in_loop if cost.cause not in ("mpi", "openmp")]:
        return sum(cost.seconds for cost in working if cost.cause == "maths") / sum(
            c.seconds for c in working
        )
    maths = (each for each in run.profile.of_kind("region") if is_maths(each.name))
    return sum(each.metrics.get("self_time", 0) for each in maths) / useful


def _is_own(region: Region) -> bool:
    leaf = region.leaf
    in_runtime = region.label in _RUNTIMES or owner_of(leaf, "") != "program"
    return not (in_runtime or _NAMELESS.match(leaf) or is_maths(leaf))


def _team(run: Run) -> dict[str, float]:
    """Sampled seconds by worker. Threads that slept throughout have no samples, but belong to the team."""
    sampled = run.profile.program.workers.get("sampled_time", {})
    ordered = sorted(sampled, key=sampled.__getitem__, reverse=True)
    if not ordered or sampled[ordered[0]] <= 0:
        return {}
    if not run.threads:
        return {
            each: sampled[each] for each in ordered if sampled[each] >= HELPER_SHARE * sampled[ordered[0]]
        }
    size = run.threads * len({_rank(worker) for worker in ordered})
    return {each: sampled[each] for each in ordered[:size]} | {
        f"asleep {n}": 0 for n in range(len(ordered), size)
    }


def _serial_time(run: Run, region: Region) -> dict[str, float]:
    """Seconds by worker, if the routine lies outside parallel constructs and only first threads run it."""
    loads = region.workers.get("self_time", {})
    if _OUTLINED.search(region.name) or decode(region.name).ordinal is not None or run.threads == 1:
        return {}
    first = {worker: seconds for worker, seconds in loads.items() if worker.endswith("thread 0")}
    threaded = any("thread" in worker and not worker.endswith("thread 0") for worker in _team(run))
    is_serial = (threaded or (run.threads or 1) > 1) and sum(first.values()) >= SERIAL_SHARE * sum(
        loads.values()
    )
    return first if is_serial else {}


def _rank(worker: str) -> str:
    return worker.partition("thread")[0]
