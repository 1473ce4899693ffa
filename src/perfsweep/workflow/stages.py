"""The jobs of one call, in stages: what each one has to do is known only once the one before is over."""

import functools
import itertools
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from perfsweep.config.study import Study
from perfsweep.execute.attempts import now
from perfsweep.plan.batches import in_batches
from perfsweep.plan.launch import small_allocation
from perfsweep.plan.machine import Machine
from perfsweep.plan.pending import build_jobs, measurement_jobs
from perfsweep.plan.planner import Planner
from perfsweep.plan.queue import still_queued, waiting_for
from perfsweep.plan.rounds import in_rounds
from perfsweep.plan.selection import keep_other_results, narrowed
from perfsweep.store.files import load, save
from perfsweep.store.layout import Store
from perfsweep.store.plan import Job, Plan
from perfsweep.store.progress import Progress, last_failure
from perfsweep.workflow.planning import find_machine, git_commit, make_plan
from perfsweep.workflow.results import keep_released_answers

_SURVEY_SECONDS = 300


@dataclass(frozen=True)
class Stage:
    name: str
    jobs: list[Job]
    #: The last stage has what the store holds before its jobs run.
    progress: Progress | None = None


def stages(study: Study, slurm: bool, experiments: Collection[str], dry: bool = False) -> Iterator[Stage]:
    """A dry run writes nothing, and has one stage with all that can be foreseen."""
    store, machine = Store(study.folder), find_machine(study, slurm, submitting=not dry)
    planner = make_plan(study, machine)
    if machine.needs_survey and not dry and any(p.variant.gpu and p.tasks for p in planner.plan.variants):
        yield Stage("survey", [_survey(study, machine, store)])
        planner = make_plan(study, find_machine(study, slurm, submitting=True))
    if not dry:
        planner.surroundings.drop_provisional(narrowed(planner.plan, experiments))
        keep_released_answers(planner.plan, store)
    plan, chosen = planner.plan, narrowed(planner.plan, experiments)
    if chosen.variants != plan.variants and store.plan.exists():
        keep_other_results(Progress(plan, store), Progress(load(store.plan, Plan), store), experiments)
    whole = Progress(plan, store)
    progress = whole if chosen.variants == plan.variants else Progress(chosen, store)
    builds = build_jobs(progress)
    if dry:
        measuring = in_rounds(measurement_jobs(progress, unbuilt=True), whole)
        yield Stage("all", [*builds, *in_batches(measuring, study.site.slurm, machine)], whole)
        return
    _save(planner, store)
    if builds:
        commit = functools.cache(git_commit)
        for job in builds:
            if job.build and job.build.origin:
                job.build.commit = commit(study.folder / job.build.origin)
        # Inputs are copied now as well: they may be edited while the builds run.
        _copy(planner, [*builds, *measurement_jobs(progress, unbuilt=True)])
        if waits := _adopted(builds, store)[0]:
            yield Stage("earlier-builds", waits)
            done = Progress(chosen, store)
            builds = [job for job in builds if not (done.built(job.id) and done.is_whole(job.id))]
        yield from _building(builds, planner, store)
        planner.surroundings.survey(plan)
        _save(planner, store)
    yield from _measuring(planner, chosen, store)


def _save(planner: Planner, store: Store) -> None:
    planner.copies.hashes.remember()
    planner.surroundings.note()
    save(store.plan, planner.plan)


def _adopted(pending: list[Job], store: Store) -> tuple[list[Job], set[str]]:
    """Waits for the jobs of an earlier call that do some of this work, and the ids of their work."""
    ids = {job.id for job in pending if job.allocation}
    notes = [note for note, _ in still_queued(store, forget=True) if ids & {*note.work}] if ids else []
    return [*map(waiting_for, notes)], {name for note in notes for name in note.work}


def _building(builds: list[Job], planner: Planner, store: Store) -> Iterator[Stage]:
    """A batch may leave some builds for the next one."""
    began = now()
    for number in itertools.count(1):
        jobs = in_batches(builds, planner.site.slurm, planner.machine)
        yield Stage("builds" if number == 1 else f"builds-{number}", jobs)
        tried = Progress(planner.plan, store).builds if any(job.parts for job in jobs) else {}
        left = [
            job for job in builds if tried and not ((last := tried[job.id]) and last.record.started > began)
        ]
        if len(left) in (0, len(builds)):
            return
        builds = left


def _measuring(planner: Planner, chosen: Plan, store: Store) -> Iterator[Stage]:
    """Work that may outlast a job goes on in further jobs, for as long as they get anywhere."""
    began, seen = now(), None
    for number in itertools.count(1):
        whole = Progress(planner.plan, store)
        progress = whole if chosen.variants == whole.plan.variants else Progress(chosen, store)
        pending = measurement_jobs(progress)
        waits, taken = _adopted(pending, store)
        taken |= {job.id for job in pending if _failed_since(job, progress, began)}
        pending = [job for job in pending if taken.isdisjoint([job.id, *job.after])]
        jobs = in_batches(in_rounds(pending, whole), planner.site.slurm, planner.machine)
        _copy(
            planner, [each for job in jobs for part in job.parts or [job] for each in part.members or [part]]
        )
        may_go_on = any(job.parts or (job.kind == "time" and job.is_capped) for job in jobs)
        if not waits and (not may_go_on or seen == (seen := progress.fingerprint())):
            yield Stage("measurements", jobs, whole)
            return
        yield Stage(f"measurements-{number}", [*waits, *jobs])


def _failed_since(job: Job, progress: Progress, moment: str) -> bool:
    failure = last_failure(progress.executions(progress.store.study / job.folder))
    return bool(failure and failure.record.started > moment)


def _survey(study: Study, machine: Machine, store: Store) -> Job:
    """A login node cannot see which GPU to build for, so a short job looks once."""
    folder = str(store.survey(machine.survey_key).relative_to(store.study))
    allocation = small_allocation(study.site, machine, gpu=True, cores=1)
    reason = "the site names no GPU"
    return Job(
        machine.survey_key, "survey", "Look at a GPU node", reason, _SURVEY_SECONDS, folder, allocation
    )


def _copy(planner: Planner, jobs: list[Job]) -> None:
    sources = (job.build.source for job in jobs if job.build and job.kind in ("build", "ceilings"))
    inputs = (staged for job in jobs if job.planned for staged in job.planned.inputs)
    copied = (staged.content for staged in inputs if not (staged.input.link or staged.input.built))
    planner.copies.write({*sources, *copied})
