"""One machine benchmark for the roofline. It is built where it runs."""

from collections.abc import Iterator

from perfsweep.execute.attempts import attempt_in
from perfsweep.execute.building import ensure_built
from perfsweep.execute.runner import Options, Runner
from perfsweep.jobs.kind import Kind
from perfsweep.jobs.kinds.build import compile_commands
from perfsweep.jobs.worker import Worker
from perfsweep.knowledge.library import Knowledge
from perfsweep.plan.detect import detect_cpu, gpu_cache_bytes
from perfsweep.store.layout import Store
from perfsweep.store.plan import Job
from perfsweep.store.progress import is_settled
from perfsweep.store.records import OUTCOME, STDOUT, Execution, read_attempts


class MeasuringCeilings(Kind):
    compiles = True
    fills_a_batch = False

    def run(self, job: Job, worker: Worker) -> None:
        with worker.holding(job):
            if not is_settled(read_attempts(worker.store.study / job.folder, Execution), required=False):
                _measure(job, worker.store)

    def commands(self, job: Job, knowledge: Knowledge) -> Iterator[str]:
        assert job.build
        yield from super().commands(job, knowledge)
        yield from compile_commands(job.build)


def _measure(job: Job, store: Store) -> None:
    assert job.build and job.planned
    folder = store.study / job.folder
    built = ensure_built(job.build, folder / "builds", store)
    with attempt_in(folder, OUTCOME, Execution) as attempt:
        record = attempt.record
        if built.ok:
            runner = Runner(job, job.planned, built, store, folder)
            runner.command += map(str, _cache_sizes(runner))
            runner.run(attempt, Options())
            record.outputs = {0: [STDOUT]}
        if not attempt.ok:
            record.status, record.reason = "not_measured", record.reason or built.record.reason


def _cache_sizes(runner: Runner) -> list[int]:
    if gpu := runner.hardware.gpu:
        return [size] if (size := gpu_cache_bytes(gpu.vendor, runner.env)) else []
    caches = detect_cpu().cache_bytes
    return [caches.get(level, 0) for level in ("l1", "l2", "l3")]


KIND = MeasuringCeilings()
