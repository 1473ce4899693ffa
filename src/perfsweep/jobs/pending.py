"""The jobs that a plan still needs."""

import os
from collections.abc import Iterator
from pathlib import Path

from perfsweep.jobs.registry import task_kind_of
from perfsweep.store.files import digest
from perfsweep.store.layout import SET_ASIDE
from perfsweep.store.plan import MARGIN, Job, Task, VariantPlan
from perfsweep.store.progress import Executions, Progress, is_final, is_settled, last_failure


def is_done(progress: Progress, planned: VariantPlan, task: Task) -> bool:
    return task_kind_of(task).is_done(progress, planned, task)


def build_jobs(progress: Progress) -> list[Job]:
    jobs = []
    for key, build in progress.plan.builds.items():
        if reason := _why_build(progress, key):
            folder = _relative(progress, progress.store.build(key))
            seconds = build.timeout + MARGIN
            jobs.append(
                Job(
                    key,
                    "build",
                    f"Build {build.title}",
                    reason,
                    seconds,
                    folder,
                    build.allocation,
                    build=build,
                )
            )
    return jobs


def _why_build(progress: Progress, key: str) -> str:
    attempt = progress.builds[key]
    if attempt is None and progress.plan.builds[key].outdated:
        return "a file that it read outside its sources has changed"
    if attempt is None:
        compiled = progress.plan.builds[key].command
        return "no build has these sources and flags" if compiled else "an existing binary, which is copied"
    users = (
        (planned, task) for planned in progress.plan.variants for task in planned.tasks if task.build == key
    )
    if not attempt.ok:
        is_lost = is_final(attempt) and all(planned.variant.role.failure_is_a_result for planned, _ in users)
        return "" if is_lost else "it failed last time"
    needed = not all(is_done(progress, *user) for user in users)
    return "some of its files were deleted or damaged" if needed and not progress.is_whole(key) else ""


def measurement_jobs(progress: Progress, unbuilt: bool = False) -> list[Job]:
    """With `unbuilt`, also those whose build is still to come. Equal variants share their jobs."""
    jobs: dict[str, Job] = {}
    for planned in progress.plan.variants:
        for job in _variant_jobs(progress, planned, unbuilt):
            if job.id not in jobs or _repeats(job) > _repeats(jobs[job.id]):
                jobs[job.id] = job
    wanted = {
        key
        for planned in progress.plan.variants
        for key in planned.ceilings
        if unbuilt or progress.built(planned.timing.build)
    }
    return [*jobs.values(), *_ceilings_jobs(progress, wanted)]


def _repeats(job: Job) -> tuple[bool, int]:
    return (
        (job.planned.variant.schedule.auto_repeats, job.planned.variant.schedule.repeats)
        if job.planned
        else (False, 0)
    )


def _variant_jobs(progress: Progress, planned: VariantPlan, unbuilt: bool) -> Iterator[Job]:
    ids: dict[str, str] = {}
    for task in [] if planned.tasks and progress.is_lost(planned) else planned.tasks:
        if not is_done(progress, planned, task) and (unbuilt or progress.folder(planned, task)):
            job = task_job(progress, planned, task)
            job.after += [
                ids[name]
                for name in (planned.timing.name, task.trace)
                if name in ids and task.build == planned.timing.build
            ]
            ids[task.name] = job.id
            yield job


def task_job(progress: Progress, planned: VariantPlan, task: Task) -> Job:
    folder, build = progress.folder(planned, task), progress.built(task.build)
    relative = _relative(progress, folder) if folder else ""
    executions = progress.executions(folder)
    kind = task_kind_of(task)
    return Job(
        id=digest(relative or [planned.conditions, task.build, task.name]),
        kind=task.kind,
        title=kind.title(planned, task),
        reason=_reason(planned, task, folder, executions),
        seconds=kind.timeouts(planned, task, executions) * planned.variant.invocation.timeout + MARGIN,
        folder=relative,
        allocation=planned.allocation,
        after=[] if build else [task.build],
        hardware=progress.plan.hardware,
        build=progress.plan.builds[task.build],
        planned=planned,
        task=task,
        built=_relative(progress, build.folder) if build else "",
    )


def _reason(planned: VariantPlan, task: Task, folder: Path | None, executions: Executions) -> str:
    if folder is None:
        return "after the build, unless it gives a binary that is measured already"
    if failure := last_failure(executions):
        return f"last time: {failure.record.status.replace('_', ' ')}"
    if executions:
        return task_kind_of(task).why_go_on(planned, executions)
    if any(folder.parent.glob(f"{task.name}{SET_ASIDE}*")):
        return "you asked to measure it again"
    return task_kind_of(task).why_begin(planned, folder)


def _ceilings_jobs(progress: Progress, wanted: set[str]) -> Iterator[Job]:
    for key, ceilings in progress.plan.ceilings.items():
        folder = progress.store.ceilings(key)
        if key in wanted and not is_settled(progress.executions(folder), required=False):
            device = f"the {ceilings.title}" if ceilings.planned.variant.gpu else ceilings.title
            yield Job(
                id=key,
                kind="ceilings",
                title=f"Measure the ceilings of {device}",
                reason="not yet measured on this machine with this compiler",
                seconds=ceilings.planned.variant.invocation.timeout + MARGIN,
                folder=_relative(progress, folder),
                allocation=ceilings.planned.allocation,
                hardware=progress.plan.hardware,
                build=ceilings.build,
                planned=ceilings.planned,
            )


def _relative(progress: Progress, path: Path) -> str:
    return os.path.relpath(path, progress.store.study)
