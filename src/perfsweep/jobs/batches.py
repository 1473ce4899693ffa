"""Joins jobs that can use the same nodes, so that they wait in the queue only once."""

import dataclasses
from collections import defaultdict

from perfsweep.config.durations import parse_duration
from perfsweep.config.site import Slurm
from perfsweep.jobs.kind import WHOLE_MACHINE
from perfsweep.jobs.registry import kind_of
from perfsweep.jobs.rounds import connected, nodes_key, shared_allocation
from perfsweep.phrases import counted, listed
from perfsweep.plan.cluster import AT_START
from perfsweep.plan.held import fits, held_allocation, held_variables
from perfsweep.plan.machine import Machine
from perfsweep.store.files import digest
from perfsweep.store.plan import MARGIN, Job

VARIANTS_PER_JOB = 16
#: With a limit below this, more jobs would only wait for each other.
_FEW_JOBS = 5


def in_batches(jobs: list[Job], slurm: Slurm, machine: Machine) -> list[Job]:
    """`jobs` has each after those that it waits for."""
    if not machine.slurm:
        return jobs
    held = held_allocation()
    jobs = [_inside(job, held, machine) for job in jobs] if held else jobs
    is_limited = min(nodes.jobs or _FEW_JOBS for nodes in (machine.cpu_nodes, machine.gpu_nodes)) < _FEW_JOBS
    most = slurm.variants_per_job or (float("inf") if is_limited else VARIANTS_PER_JOB)
    # What does not need a node to itself, such as a build, is better done side by side.
    joinable = {
        job.id: job
        for job in jobs
        if job.allocation and (is_limited or kind_of(job).machine_shares == WHOLE_MACHINE)
    }
    links: dict[str, set[str]] = {name: set() for name in joinable}
    for job in joinable.values():
        for earlier in joinable.keys() & job.after:
            links[job.id].add(earlier)
            links[earlier].add(job.id)
    batches: dict[str, list[list[Job]]] = defaultdict(list)
    for chain in ([joinable[name] for name in part] for part in connected(links)):
        own = batches[nodes_key(chain[0].allocation)]
        if not own or _variants(own[-1] + chain) > most:
            own.append([])
        own[-1] += chain
    joined = [_batch(parts) for own in batches.values() for parts in own]
    return [*(job for job in jobs if job.id not in joinable), *joined]


def _variants(jobs: list[Job]) -> int:
    work = (each for job in jobs for each in job.own_work if kind_of(each).fills_a_batch)
    return len({each.planned.variant.id if each.planned else each.id for each in work})


def _batch(parts: list[Job]) -> Job:
    """Timings go first. Few jobs need their whole limit, so the batch asks for at most twice the longest."""
    if len(parts) == 1:
        return parts[0]
    parts = sorted(parts, key=lambda job: not kind_of(job).runs_in_rounds)
    longest, total = max(job.seconds for job in parts), sum(job.seconds - MARGIN for job in parts) + MARGIN
    ids = [job.id for job in parts]
    return Job(
        id=digest(ids),
        kind="batch",
        title=f"{parts[0].title}, and {counted(len(parts) - 1, 'more task')}",
        reason=listed((job.reason for job in parts), 2),
        seconds=min(total, 2 * longest),
        allocation=shared_allocation([job.allocation for job in parts if job.allocation]),
        after=[name for job in parts for name in job.after if name not in ids],
        parts=parts,
    )


def _inside(job: Job, held: dict[str, str], machine: Machine) -> Job:
    """A job that the running allocation cannot hold is submitted as usual."""
    if not (job.allocation and fits(job.allocation, held, machine)):
        return job
    limit, used = (parse_duration(held.get(name, "")) for name in ("TimeLimit", "RunTime"))
    left = max(60.0, limit - (used or 0)) if limit else None
    return dataclasses.replace(
        job, allocation=dataclasses.replace(job.allocation, held=held_variables(AT_START), max_seconds=left)
    )
