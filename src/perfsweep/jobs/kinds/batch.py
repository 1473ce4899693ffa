"""Several jobs, one after another in one allocation."""

import dataclasses
import logging
import time

from perfsweep.errors import PerfsweepError, StoreError
from perfsweep.execute.attempts import Interrupted, Loss
from perfsweep.jobs.kind import Kind
from perfsweep.jobs.registry import kind_of
from perfsweep.jobs.worker import Worker, usable_seconds
from perfsweep.store.plan import MARGIN, Job


class Batch(Kind):
    def run(self, job: Job, worker: Worker) -> None:
        """What finds no time here goes into another job."""
        usable = usable_seconds(job)
        deadline = time.monotonic() + usable
        for part in job.parts:
            left, needed = deadline - time.monotonic(), part.seconds - MARGIN
            if left < min(needed, usable / 2) - 1:
                continue
            logging.info("%s", part.title)
            part.allocation = job.allocation
            seconds = left if needed > left + 1 else None
            try:
                kind_of(part).run(part, dataclasses.replace(worker, seconds=seconds))
            except (Interrupted, StoreError):
                raise
            except PerfsweepError:
                continue  # It is on record, and must not cost the others their turn.

    def record_loss(self, job: Job, loss: Loss) -> None:
        for part in job.parts:
            kind_of(part).record_loss(part, loss)


KIND = Batch()
