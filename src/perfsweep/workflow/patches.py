"""Every use of a private part of Snakemake or its Slurm plugin. pyproject.toml pins the tested releases."""

import functools
import inspect
import itertools
import logging
import os
import re
import threading
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any

from perfsweep.errors import PerfsweepError
from perfsweep.plan.cluster import AT_START
from perfsweep.plan.detect import output_of
from perfsweep.plan.queue import Refusals, ask_queue, unusual_waits

#: Remarks of Snakemake and its Slurm plugin that are true but say nothing here.
_NOISE = (
    *("Using workflow specific", "Using profile", "Using shell:", "Assuming unrestricted", "Building DAG"),
    *("Provided ", "Rules claiming more threads", "Job stats:", "Select jobs to execute", "Execute "),
    *("Finished jobid", "Updating checkpoint", "DAG of jobs will be updated", "No job memory information"),
    *("No SLURM account given", "Unable to guess SLURM", "No account was given", "Cleaning up SLURM log"),
    "You are running snakemake in a SLURM job context",
)
_ATTRIBUTES = (
    "plugin.delete_slurm_environment",
    *(f"Workflow.{name}" for name in ("dryrun", "touch", "non_local_exec", "executor_plugin")),
    *(
        f"Workflow.{name}"
        for name in ("is_main_process", "register_resource", "scheduler", "scheduling_settings")
    ),
    *(f"Executor.{name}" for name in ("run_job", "shutdown", "cancel")),
    *(f"Executor._report_job_{name}_threadsafe" for name in ("error", "submission")),
    *(f"Executor.{name}" for name in ("check_active_jobs", "report_job_success", "report_job_error")),
)
#: The plugin's pause grows to three minutes, which a short study then spends idle.
_LONGEST_PAUSE = 30


def check_snakemake(workflow: Any) -> None:
    """Stops the call before it submits anything if a release lacks a part that is used here."""
    import snakemake_executor_plugin_slurm as plugin
    from snakemake.scheduling.job_scheduler import JobScheduler
    from snakemake_executor_plugin_slurm import Executor

    parts = {"Workflow": workflow, "Executor": Executor, "plugin": plugin}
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


def quieten_snakemake(before_a_line: Callable[[], None]) -> None:
    """A job that fails has said why by itself, and after Ctrl-C there is nothing to say of it."""
    stopping = threading.Event()

    def is_shown(record: logging.LogRecord) -> bool:
        text = str(record.msg)
        if text.startswith("Terminating processes on user request"):
            stopping.set()
        is_echo = text.startswith("RuleException") and "do_job.py" in text
        if text.startswith(_NOISE) or is_echo or (stopping.is_set() and record.levelno >= logging.ERROR):
            return False
        before_a_line()
        return True

    logging.getLogger("snakemake.logging").addFilter(is_shown)


def lift_rate_limit(workflow: Any) -> None:
    """Under a limit, each finished job adds one more scheduling round a second, beside the timed runs.

    No option turns off the default, which no study comes near. A limit of the user's own stays.
    """
    limit = getattr(workflow.scheduling_settings, "max_jobs_per_timespan", None)
    if limit and (limit.max_jobs, limit.timespan) == (100, 1):
        workflow.scheduling_settings.max_jobs_per_timespan = None


def keep_slurm_config() -> None:
    """Inside a job the plugin removes all of Slurm's variables, also the one that leads to the cluster."""
    import snakemake_executor_plugin_slurm as plugin

    delete = plugin.delete_slurm_environment

    def delete_the_others() -> None:
        delete()
        os.environ.update({name: AT_START[name] for name in AT_START.keys() & {"SLURM_CONF"}})

    plugin.delete_slurm_environment = delete_the_others


def wait_for_a_place(submitted: Callable[[Any, str, str], None], refused: Callable[[Any, str], None]) -> None:
    """The plugin fails a job that a submit limit turns away. Both callbacks get the job's wildcards."""
    from snakemake_executor_plugin_slurm import Executor

    run, report, shut_down = Executor.run_job, Executor._report_job_error_threadsafe, Executor.shutdown
    accept, cancel = Executor._report_job_submission_threadsafe, Executor.cancel
    ending, turn, turned_away = threading.Event(), threading.Lock(), threading.local()

    def report_error(executor: Any, info: Any, msg: str) -> None:
        said = re.search(r"(?s)The error message was '(.*?)'\.\n", msg)
        words = " ".join((said[1] if said else msg).replace("sbatch: error:", "").split())
        why = turned_away.refusals.final_reason(words, info.job.resources.get("slurm_account") or "")
        turned_away.now = not why
        if why:
            refused(info.job.wildcards, f"Slurm refused its job: {why}")
            report(executor, info, f"Slurm refused the job: {why} ")

    def report_submission(executor: Any, info: Any) -> None:
        submitted(info.job.wildcards, info.external_jobid, executor.run_uuid)
        accept(executor, info)

    def run_job(executor: Any, job: Any) -> None:
        with turn:
            turned_away.refusals = Refusals()
            for attempt in itertools.count():
                turned_away.now = False
                if not ending.is_set():
                    run(executor, job)
                if not turned_away.now:
                    return
                if not attempt:
                    executor.logger.info(
                        f"Job {job.jobid} waits for a place: you are at Slurm's submit limit."
                    )
                ending.wait(min(3 + attempt, _LONGEST_PAUSE))

    def ended(original: Callable[[Any], None]) -> Callable[[Any], None]:
        def wrapped(executor: Any) -> None:
            ending.set()
            original(executor)

        return wrapped

    Executor.run_job, Executor._report_job_error_threadsafe = run_job, report_error
    Executor._report_job_submission_threadsafe = report_submission
    Executor.shutdown, Executor.cancel = ended(shut_down), ended(cancel)


def watch_the_queue(refused: Callable[[Any, str], None]) -> None:
    """The plugin waits for ever for a job that cannot start, or that Slurm has forgotten after MinJobAge.

    After a status query that fails, it even loses sight of every job. It has no setting for any of this.
    """
    from snakemake_executor_plugin_slurm import Executor

    check = Executor.check_active_jobs
    suspects: set[str] = set()
    settled: set[str] = set()
    explained: set[str] = set()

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
        alive = ask_queue() if waiting else None
        for line in sorted(unusual_waits(alive or {}, {job.external_jobid for job in waiting}) - explained):
            explained.add(line)
            executor.logger.info(line)
        for job in waiting:
            queued = (alive or {}).get(job.external_jobid)
            if queued and queued.never_starts:
                output_of(["scancel", job.external_jobid], os.environ)
                why = f"Its job could never start: Slurm says {queued.reason}. See the site's `slurm` keys."
                refused(job.job.wildcards, why)
                executor.report_job_error(job, msg=f"{why} ")
            elif alive is None or queued:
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
