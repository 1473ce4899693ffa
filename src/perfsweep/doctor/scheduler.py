"""Checks a study's requests against Slurm, without submitting anything."""

import re
import subprocess
from collections.abc import Iterator

from perfsweep.doctor.checks import Checked
from perfsweep.errors import ConfigError
from perfsweep.jobs.batches import in_batches
from perfsweep.jobs.pending import build_jobs, measurement_jobs
from perfsweep.jobs.rounds import in_rounds
from perfsweep.plan.planner import Planner
from perfsweep.plan.sbatch import minutes, sbatch_arguments
from perfsweep.store.layout import Store
from perfsweep.store.progress import Progress
from perfsweep.workflow.planning import check_account

#: The executor asks at least every 30 s.
_LEAST_JOB_AGE = 60


def check_slurm(planner: Planner) -> Iterator[Checked]:
    settings = planner.machine.slurm_settings
    try:
        check_account(planner.study)
    except ConfigError as error:
        yield Checked("problem", "Slurm", str(error))
    if not settings:
        yield Checked("problem", "Slurm", "It is not installed or does not answer. Run this on a login node.")
        return
    age = re.match(r"\d+", settings.get("MinJobAge", ""))
    if age and 0 < int(age[0]) < _LEAST_JOB_AGE:
        text = f"It forgets a job {age[0]} s after its end, so a failure may show without Slurm's reason."
        yield Checked("note", "Slurm", f"{text} The job's log in .snakemake/slurm_logs has it.")
    if not planner.site.slurm.exclusive:
        yield Checked("note", "Slurm", "Other jobs can disturb the times. Set `slurm.exclusive: true`.")

    progress = Progress(planner.plan, Store(planner.study.folder))
    measuring = in_rounds(measurement_jobs(progress, unbuilt=True), progress)
    pending = [*build_jobs(progress), *in_batches(measuring, planner.site.slurm, planner.machine)]
    jobs = [job for job in pending if job.allocation]
    if capped := [job for job in jobs if job.is_capped]:
        text = f"{len(capped)} job(s) could outlast the time limit. The work then goes on in a new job"
        yield Checked("note", "Slurm", f"{text}, but one profile must fit. A lower `timeout` avoids that.")
    longest = {repr(job.allocation): job for job in sorted(jobs, key=minutes)}
    for job in longest.values():
        arguments = sbatch_arguments(job)
        if refusal := _refusal(arguments):
            remedy = "Correct the site's `slurm` settings."
            yield Checked("problem", "Slurm", f"It refuses `{' '.join(arguments)}`: {refusal} {remedy}")
        else:
            yield Checked("ok", "Slurm", f"It accepts `{' '.join(arguments)}`.")


def _refusal(arguments: list[str]) -> str:
    command = ["sbatch", "--test-only", *arguments, "--wrap=true"]
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=60)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"{error}."
    return " ".join(done.stderr.split()).rstrip(".") + "." if done.returncode else ""
