"""What every kind of job offers. The defaults suit a measurement."""

import shlex
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from pathlib import Path

from perfsweep.execute.attempts import Loss
from perfsweep.jobs.worker import Worker
from perfsweep.knowledge.library import Knowledge
from perfsweep.plan.shell import describe
from perfsweep.store.plan import Job
from perfsweep.store.progress import is_settled
from perfsweep.store.records import OUTCOME, Execution, read_attempts

#: A local machine has this many shares, and runs jobs side by side for as long as they last.
WHOLE_MACHINE = 100


class Kind(ABC):
    #: The suffix of its marker, which picks its rule in workflow/rules/.
    marker = "measured"
    #: The same, where it runs beside Snakemake.
    local_marker = "done-here"
    #: Whether it stays beside Snakemake under Slurm, unless it has an allocation.
    is_local = False
    machine_shares = WHOLE_MACHINE
    #: Whether it needs the copy of its build's sources.
    compiles = False
    #: Whether the jobs of variants that are compared are joined. Such a job goes first, and can be resumed.
    runs_in_rounds = False
    #: Whether it counts towards `variants_per_job`.
    fills_a_batch = True

    @abstractmethod
    def run(self, job: Job, worker: Worker) -> None:
        """What the application does wrong is recorded; only what stops the job itself is raised."""

    def record_loss(self, job: Job, loss: Loss) -> None:
        """Speaks for a job that failed without a word, as when it was cancelled in the queue."""
        folder = loss.store.study / job.folder
        if not is_settled(read_attempts(folder, Execution), required=False):
            loss.record_execution(folder, OUTCOME)

    def commands(self, job: Job, knowledge: Knowledge) -> Iterator[str]:
        """What `perfsweep plan` shows."""
        if job.planned:
            yield from map(describe, job.planned.variant.invocation.steps)

    def doing(self, job: Job, step: str) -> str:
        """What the terminal says while the attempt named `step` runs."""
        return f"{job.title}: {step}"

    def owns(self, job: Job, attempt: Path) -> bool:
        return bool(job.folder) and f"{job.folder}/" in str(attempt)

    def usual_seconds(self, job: Job) -> float | None:
        """Its length, if earlier jobs tell that."""
        return None

    def like_executions(self, job: Job) -> int:
        """How many executions of one length it has, so that the first ones tell the time that is left."""
        return 0


def assignments(variables: Mapping[str, str]) -> str:
    return " ".join(f"{name}={shlex.quote(value)}" for name, value in variables.items())
