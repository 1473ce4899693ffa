"""Every use of a private part of Snakemake or its Slurm plugin. pyproject.toml pins the tested releases."""

import functools
import inspect
import logging
import os
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any

from perfsweep.errors import PerfsweepError
from perfsweep.plan.detect import output_of

#: Remarks of Snakemake and its Slurm plugin that are true but say nothing here.
_NOISE = (
    *("Using workflow specific", "Using profile", "Using shell:", "Assuming unrestricted", "Building DAG"),
    *("Provided ", "Rules claiming more threads", "Job stats:", "Select jobs to execute", "Execute "),
    *("Finished jobid", "Updating checkpoint", "DAG of jobs will be updated", "No job memory information"),
    *("No SLURM account given", "Unable to guess SLURM", "No account was given", "Cleaning up SLURM log"),
)
_ATTRIBUTES = (
    *(f"Workflow.{name}" for name in ("dryrun", "touch", "non_local_exec", "executor_plugin", "globals")),
    *(
        f"Workflow.{name}"
        for name in ("is_main_process", "register_resource", "scheduler", "scheduling_settings")
    ),
    *(f"Executor.{name}" for name in ("check_active_jobs", "report_job_success", "report_job_error")),
)
#: The plugin's pause grows to three minutes, which a short study then spends idle.
_LONGEST_PAUSE = 30
_ENDED = ("COMPLETED", "CANCELLED", "FAILED", "TIMEOUT", "OUT_OF_MEMORY", "DEADLINE", "BOOT_FAIL")


def check_snakemake(workflow: Any) -> None:
    """Stops the call before it submits anything if a release lacks a part that is used here."""
    from snakemake.scheduling.job_scheduler import JobScheduler
    from snakemake_executor_plugin_slurm import Executor

    parts = {"Workflow": workflow, "Executor": Executor}
    missing = [name for name in _ATTRIBUTES if not _has(parts, name)]
    # These are set only once a run has started.
    for kind, names in (
        (JobScheduler, ["failed"]),
        (Executor, ["run_uuid", "next_seconds_between_status_checks"]),
    ):
        members = (inspect.unwrap(member) for member in vars(kind).values())
        used = {name for member in members if inspect.isfunction(member) for name in member.__code__.co_names}
        missing += [f"{kind.__name__}.{name}" for name in names if name not in used]
    if missing:
        remedy = "Install perfsweep again with pip, which brings the releases that it was tested with."
        raise PerfsweepError(f"this Snakemake or its Slurm plugin lacks {', '.join(missing)}", remedy=remedy)


def _has(parts: dict[str, Any], name: str) -> bool:
    owner, *path = name.split(".")
    absent = object()
    found = functools.reduce(
        lambda part, step: inspect.getattr_static(part, step, absent), path, parts[owner]
    )
    return found is not absent


def is_dry(workflow: Any) -> bool:
    """True for a dry run or a listing. Snakemake decides this only after it has read the Snakefile."""
    return not workflow.executor_plugin or bool(workflow.dryrun or workflow.touch)


def submits(workflow: Any) -> bool:
    return bool(workflow.non_local_exec)


def failed_wildcards(workflow: Any) -> list[Any]:
    return [job.wildcards for job in workflow.scheduler.failed]


def define(workflow: Any, name: str, value: object) -> None:
    """Gives the rule files a variable that the Snakefile did not set."""
    workflow.globals[name] = value


def quieten_snakemake() -> None:
    logging.getLogger("snakemake.logging").addFilter(lambda record: not str(record.msg).startswith(_NOISE))


def lift_rate_limit(workflow: Any) -> None:
    """Under a limit, each finished job adds one more scheduling round a second, beside the timed runs.

    No option turns off the default, which no study comes near. A limit of the user's own stays.
    """
    limit = getattr(workflow.scheduling_settings, "max_jobs_per_timespan", None)
    if limit and (limit.max_jobs, limit.timespan) == (100, 1):
        workflow.scheduling_settings.max_jobs_per_timespan = None


def watch_for_forgotten_jobs() -> None:
    """Slurm forgets a job MinJobAge seconds after its end, and the plugin then waits for it for ever.

    After a status query that fails, the plugin even loses sight of every job. It has no setting for either.
    """
    from snakemake_executor_plugin_slurm import Executor

    check = Executor.check_active_jobs
    suspects: set[str] = set()
    settled: set[str] = set()

    def noting(report: Callable[..., None]) -> Callable[..., None]:
        def wrapped(executor: Any, job: Any, *arguments: Any, **named: Any) -> None:
            settled.add(job.external_jobid)
            report(executor, job, *arguments, **named)

        return wrapped

    async def check_active_jobs(executor: Any, jobs: list[Any]) -> AsyncIterator[Any]:
        async for _ in check(executor, jobs):
            pass
        waiting = [job for job in jobs if job.external_jobid not in settled]
        executor.next_seconds_between_status_checks = min(
            executor.next_seconds_between_status_checks, _LONGEST_PAUSE
        )
        alive = _alive(executor.run_uuid) if waiting else None
        for job in waiting:
            if alive is None or job.external_jobid in alive:
                suspects.discard(job.external_jobid)
                yield job
            elif job.external_jobid not in suspects:
                # It may have ended just now, and then the plugin has the better message next time.
                suspects.add(job.external_jobid)
                yield job
            elif all(Path(marker).exists() for marker in job.job.output):
                executor.report_job_success(job)
            else:
                executor.report_job_error(
                    job, msg=f"Slurm job {job.external_jobid} is gone, and did not finish. "
                )

    Executor.check_active_jobs = check_active_jobs
    Executor.report_job_success = noting(Executor.report_job_success)
    Executor.report_job_error = noting(Executor.report_job_error)


def _alive(name: str) -> set[str] | None:
    """None if Slurm does not answer. The header tells an empty queue from that."""
    lines = output_of(["squeue", "--states=all", f"--name={name}", "--format=%i %T"], os.environ).splitlines()
    rows = [line.split() for line in lines]
    return {row[0] for row in rows if len(row) > 1 and row[1] not in _ENDED} if rows else None
