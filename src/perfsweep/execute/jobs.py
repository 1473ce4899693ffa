"""Does one job. What the application does wrong is recorded; only what stops the job itself is raised."""

import contextlib
import logging
import os
import time
from pathlib import Path
from typing import TYPE_CHECKING

from perfsweep.errors import PerfsweepError, StoreError
from perfsweep.execute.attempts import Interrupted, attempt_in
from perfsweep.execute.counting import run_counted
from perfsweep.execute.rounding import run_rounded
from perfsweep.execute.rounds import Member, Referee, Rounds
from perfsweep.execute.runner import Options, Runner
from perfsweep.execute.timing import Timer
from perfsweep.plan.detect import detect_cpu, detect_hardware, gpu_cache_bytes
from perfsweep.plan.pending import MARGIN, SLOWDOWN
from perfsweep.plan.queue import ask_queue
from perfsweep.plan.sbatch import minutes
from perfsweep.store.files import load, save
from perfsweep.store.layout import Store
from perfsweep.store.locks import locked
from perfsweep.store.plan import Build, Job, Task, VariantPlan
from perfsweep.store.progress import is_settled, is_timed, last_build
from perfsweep.store.records import (
    OUTCOME,
    RECORD,
    STDERR,
    STDOUT,
    WARM_UP,
    Attempt,
    BuildRecord,
    Execution,
    read_attempts,
)

if TYPE_CHECKING:
    from perfsweep.execute.profiling import KernelReader

_QUEUE_PAUSE = 5

# A timing job imports neither the profilers nor the ELF reader: its start is most of a short job's cost.


def run_job(job: Job, store: Store, read_kernels: "KernelReader", referee: Referee) -> None:
    if job.allocation and job.allocation.held:
        os.environ.update(job.allocation.held)
    if job.kind == "wait":
        while (queue := ask_queue()) is None or job.slurm_id in queue:
            time.sleep(_QUEUE_PAUSE)
    elif job.parts:
        _run_batch(job, store, read_kernels, referee)
    else:
        _run_one(job, store, read_kernels, referee, _usable_seconds(job) if job.is_capped else None)


def _usable_seconds(job: Job) -> float:
    """The rest of the limit is for Snakemake's start and end."""
    return max(minutes(job) * 45, minutes(job) * 60 - MARGIN)


def _run_batch(job: Job, store: Store, read_kernels: "KernelReader", referee: Referee) -> None:
    """What finds no time here goes into another job."""
    usable = _usable_seconds(job)
    deadline = time.monotonic() + usable
    for part in job.parts:
        left = deadline - time.monotonic()
        if left < min(part.seconds - MARGIN, usable / 2) - 1:
            continue
        logging.info("%s", part.title)
        try:
            part.allocation = job.allocation
            _run_one(part, store, read_kernels, referee, left if part.seconds - MARGIN > left + 1 else None)
        except (Interrupted, StoreError):
            raise
        except PerfsweepError:
            continue  # It is on record, and must not cost the others their turn.


def _run_one(
    job: Job, store: Store, read_kernels: "KernelReader", referee: Referee, seconds: float | None
) -> None:
    folder = store.study / job.folder
    if job.kind == "survey":
        save(folder, detect_hardware(os.environ))
        return
    with contextlib.ExitStack() as stack:
        # Jobs of a killed Snakemake may still be running.
        for name in sorted(each.id for each in job.members or [job] if not each.is_control):
            stack.enter_context(locked(store.lock(name)))
        if not job.allocation or job.allocation.held:
            stack.enter_context(locked(store.lock("machine"), shared=job.kind == "build"))
        if job.kind == "time":
            members = [Member.of(each, store) for each in job.members or [job]]
            rounds_of(members, read_kernels, seconds).run(referee)
        elif job.build and job.kind == "build":
            _build(job.build, folder, store)
        elif job.build and job.planned and job.kind == "ceilings":
            _ceilings(job, job.build, job.planned, store)
        elif job.planned and job.task:
            _measure(job, job.planned, job.task, store, read_kernels)


def rounds_of(members: list[Member], read_kernels: "KernelReader", seconds: float | None) -> Rounds:
    def timer_for(member: Member, folder: Path) -> Timer:
        runner = _runner(member.job, folder, WARM_UP, member.store)
        return Timer(runner, lambda: _traces_kernels(runner, read_kernels))

    return Rounds(members, timer_for, seconds)


def _build(build: Build, folder: Path, store: Store) -> Attempt[BuildRecord]:
    from perfsweep.execute.building import run_build

    last = last_build(folder, build)
    if last and last.ok and last.record.is_whole(last.folder):
        return last
    return run_build(build, folder, store)


def _runner(job: Job, folder: Path, name: str, store: Store) -> Runner:
    """What keeps it from starting is put on record under `name`."""
    assert job.planned
    built = store.study / job.built
    try:
        return Runner(job, job.planned, Attempt(built, load(built / RECORD, BuildRecord)), store, folder)
    except PerfsweepError:
        with attempt_in(folder, name, Execution):
            raise


def _measure(job: Job, planned: VariantPlan, task: Task, store: Store, read_kernels: "KernelReader") -> None:
    folder = store.study / job.folder
    if is_settled(read_attempts(folder, Execution), task.required):
        return
    if task.kind not in ("debug", "count") and not is_timed(
        read_attempts(folder.with_name("time"), Execution), planned.variant
    ):
        return
    runner = _runner(job, folder, OUTCOME, store)
    if task.kind == "debug":
        with attempt_in(folder, OUTCOME, Execution) as attempt:
            runner.run(attempt, Options(slowdown=SLOWDOWN))
            attempt.record.outputs = {0: [STDOUT, STDERR]}
    elif task.kind == "count" and job.build:
        run_counted(runner, folder, job.build.variables.get("OMPI_FC", job.build.variables["FC"]))
    elif task.kind == "rounding":
        run_rounded(runner, folder)
    else:
        from perfsweep.execute.profiling import Profiling

        Profiling(runner, task, read_kernels).run()


def _traces_kernels(runner: Runner, read_kernels: "KernelReader") -> bool | None:
    from perfsweep.execute.profiling import Profiling
    from perfsweep.profilers.registry import PROFILERS

    vendor = runner.hardware.gpu.vendor if runner.hardware.gpu else ""
    names = [name for name, profiler in PROFILERS.items() if profiler.traces and vendor in profiler.targets]
    for name in sorted(names, key=lambda name: bool(PROFILERS[name].superseded_by)):
        tracer = Profiling(runner, Task("profile", name, name, ""), read_kernels)
        if tracer.is_installed():
            return tracer.traces_kernels()
    return None


def _ceilings(job: Job, build: Build, planned: VariantPlan, store: Store) -> None:
    folder = store.study / job.folder
    if is_settled(read_attempts(folder, Execution), required=False):
        return
    built = _build(build, folder / "builds", store)
    with attempt_in(folder, OUTCOME, Execution) as attempt:
        record = attempt.record
        if built.ok:
            runner = Runner(job, planned, built, store, folder)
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
