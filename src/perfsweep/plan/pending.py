"""The jobs that a plan still needs."""

import os
from collections.abc import Iterator
from pathlib import Path

from perfsweep.config.variant import LOOKS
from perfsweep.store.files import digest
from perfsweep.store.layout import SET_ASIDE
from perfsweep.store.plan import Job, Task, VariantPlan
from perfsweep.store.progress import Executions, Progress, is_final, is_settled, last_failure, missing_repeats

#: A run under a profiler, or without optimisation, may take this many times the timeout.
SLOWDOWN = 3
#: For Snakemake's start, modules, staging and exports.
MARGIN = 300.0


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
        is_lost = is_final(attempt) and all(planned.variant.role for planned, _ in users)
        return "" if is_lost else "it failed last time"
    needed = not all(progress.is_done(*user) for user in users)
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
    return (job.planned.variant.auto_repeats, job.planned.variant.repeats) if job.planned else (False, 0)


def _variant_jobs(progress: Progress, planned: VariantPlan, unbuilt: bool) -> Iterator[Job]:
    ids: dict[str, str] = {}
    for task in [] if planned.tasks and progress.is_lost(planned) else planned.tasks:
        if not progress.is_done(planned, task) and (unbuilt or progress.folder(planned, task)):
            job = task_job(progress, planned, task)
            job.after += [
                ids[name]
                for name in ("time", task.trace)
                if name in ids and task.build == planned.timing.build
            ]
            ids[task.name] = job.id
            yield job


def task_job(progress: Progress, planned: VariantPlan, task: Task) -> Job:
    folder, build = progress.folder(planned, task), progress.built(task.build)
    relative = _relative(progress, folder) if folder else ""
    executions = progress.executions(folder)
    verbs = {
        "time": "Time",
        "debug": "Debug",
        "count": "Count the loops of",
        "rounding": "Run with other rounding:",
    }
    verb = verbs.get(task.kind, f"Profile with {task.tool}:")
    return Job(
        id=digest(relative or [planned.conditions, task.build, task.name]),
        kind=task.kind,
        title=f"{verb} {planned.variant.id}",
        reason=_reason(planned, task, folder, executions),
        seconds=_runs(planned, task, executions) * planned.variant.timeout + MARGIN,
        folder=relative,
        allocation=planned.allocation,
        after=[] if build else [task.build],
        hardware=progress.plan.hardware,
        build=progress.plan.builds[task.build],
        planned=planned,
        task=task,
        built=_relative(progress, build.folder) if build else "",
    )


def _runs(planned: VariantPlan, task: Task, executions: Executions) -> int:
    """In timeouts. A GPU setup may need one traced run to prove that it uses the GPU."""
    variant = planned.variant
    if task.kind == "time":
        repeats = LOOKS[-1] if variant.auto_repeats else variant.repeats
        return variant.warmup + len(missing_repeats(executions, repeats)) + variant.gpu * SLOWDOWN
    return task.runs * SLOWDOWN


def _reason(planned: VariantPlan, task: Task, folder: Path | None, executions: Executions) -> str:
    if folder is None:
        return "after the build, unless it gives a binary that is measured already"
    if failure := last_failure(executions):
        return f"last time: {failure.record.status.replace('_', ' ')}"
    if executions and task.kind == "time" and planned.variant.auto_repeats:
        return "its verdict is not settled"
    if executions:
        missing = len(missing_repeats(executions, planned.variant.repeats))
        return (
            f"{missing} of {planned.variant.repeats} repeats missing"
            if task.kind == "time"
            else "passes missing"
        )
    if any(folder.parent.glob(f"{task.name}{SET_ASIDE}*")):
        return "you asked to measure it again"
    if task.kind == "rounding":
        return "`agree: auto` has no tolerance yet"
    if task.kind != "time" and folder.parent.exists():
        return "new profiler or options"
    if planned.variant.role == "reference":
        return "the code and the problem have both changed, so the earlier code gives the reference"
    if planned.variant.role:
        return "a search proposed it"
    if planned.suffix:
        return "a script, library or data file that it reads has changed"
    timed = any(folder.parents[1].glob("*/time"))
    return "the binary changed" if timed else "not yet measured with these settings"


def _ceilings_jobs(progress: Progress, wanted: set[str]) -> Iterator[Job]:
    for key, ceilings in progress.plan.ceilings.items():
        folder = progress.store.ceilings(key)
        if key in wanted and not is_settled(progress.executions(folder), required=False):
            yield Job(
                id=key,
                kind="ceilings",
                title=f"Measure the ceilings of {'the ' * ceilings.planned.variant.gpu}{ceilings.title}",
                reason="not yet measured on this machine with this compiler",
                seconds=ceilings.planned.variant.timeout + MARGIN,
                folder=_relative(progress, folder),
                allocation=ceilings.planned.allocation,
                hardware=progress.plan.hardware,
                build=ceilings.build,
                planned=ceilings.planned,
            )


def _relative(progress: Progress, path: Path) -> str:
    return os.path.relpath(path, progress.store.study)
