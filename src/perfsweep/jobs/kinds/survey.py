"""A look at a GPU node, since a login node cannot see which GPU to build for."""

import os

from perfsweep.execute.attempts import Loss
from perfsweep.jobs.kind import Kind
from perfsweep.jobs.worker import Worker
from perfsweep.plan.detect import detect_hardware
from perfsweep.store.files import save
from perfsweep.store.plan import Job


class Survey(Kind):
    def run(self, job: Job, worker: Worker) -> None:
        save(worker.store.study / job.folder, detect_hardware(os.environ))

    def record_loss(self, job: Job, loss: Loss) -> None:
        """The next call simply looks again."""


KIND = Survey()
