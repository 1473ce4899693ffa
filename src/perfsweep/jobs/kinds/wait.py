"""Waits for a Slurm job that an earlier call left behind."""

import time

from perfsweep.execute.attempts import Loss
from perfsweep.jobs.kind import Kind
from perfsweep.jobs.worker import Worker
from perfsweep.plan.queue import ask_queue
from perfsweep.store.plan import Job

_PAUSE = 5


class Wait(Kind):
    is_local = True
    machine_shares = 0

    def run(self, job: Job, worker: Worker) -> None:
        while (queue := ask_queue()) is None or job.slurm_id in queue:
            time.sleep(_PAUSE)

    def record_loss(self, job: Job, loss: Loss) -> None:
        """The job that it waited for goes on, and writes its own records."""


KIND = Wait()
