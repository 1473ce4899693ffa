"""The files that stand for one call's jobs in Snakemake's graph.

Snakemake deletes a job's outputs before a rerun and after a failure, so these are all that a job declares.
"""

import itertools
import re
from pathlib import Path

from perfsweep.jobs.registry import kind_of
from perfsweep.store.files import load, save
from perfsweep.store.plan import Job

CALLS = "results/cache/calls"
#: With a suffix for each rule, this is its output.
PATTERN = CALLS + "/{call}/{job}"
_LONGEST_NAME = 120


def runs_beside_snakemake(job: Job) -> bool:
    """True for what is not submitted even under Slurm."""
    return bool(job.allocation.held) if job.allocation else kind_of(job).is_local


class Markers:
    def __init__(self, call: str) -> None:
        self.call, self.folder = call, Path(CALLS, call)
        #: By their readable names.
        self._jobs: dict[str, Job] = {}
        self._markers: dict[str, str] = {}

    def add(self, jobs: list[Job], write: bool) -> list[str]:
        for job in jobs:
            words = re.sub(r"[^\w=]+", "-", job.title, flags=re.ASCII).strip("-")[:_LONGEST_NAME]
            numbered = (f"{words}-{number}" for number in itertools.count(2))
            name = next(name for name in itertools.chain([words], numbered) if name not in self._jobs)
            suffix = kind_of(job).local_marker if runs_beside_snakemake(job) else kind_of(job).marker
            self._jobs[name], self._markers[job.id] = job, f"{self.folder}/{name}.{suffix}"
            job.after = [self._markers[earlier] for earlier in job.after]
            if write:
                save(self.file(name), job)
        return [self._markers[job.id] for job in jobs]

    def job(self, name: str) -> Job:
        """Inside a Slurm job Snakemake reads the Snakefile again, and then has only the job's own file."""
        if name not in self._jobs:
            self._jobs[name] = load(self.file(name), Job)
        return self._jobs[name]

    def file(self, name: str) -> Path:
        return self.folder / f"{name}.json"
