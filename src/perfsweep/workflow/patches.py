"""Ends the wait for jobs that Slurm no longer knows.

Slurm forgets a job MinJobAge seconds after its end, and the executor plugin waits for ever for one that is
missing from its answer. After a status query that fails, it even loses sight of every job. It has no
setting for either, so its status check is wrapped.
"""

import os
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any

from snakemake_executor_plugin_slurm import Executor

from perfsweep.plan.detect import output_of

#: The plugin's pause grows to three minutes, which a short study then spends idle.
_LONGEST_PAUSE = 30
_ENDED = ("COMPLETED", "CANCELLED", "FAILED", "TIMEOUT", "OUT_OF_MEMORY", "DEADLINE", "BOOT_FAIL")


def watch_for_forgotten_jobs() -> None:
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
