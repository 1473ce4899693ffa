"""One build of an application."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from perfsweep.errors import StoreError
from perfsweep.execute.attempts import Loss
from perfsweep.execute.building import ensure_built
from perfsweep.jobs.kind import Kind, assignments
from perfsweep.jobs.worker import Worker
from perfsweep.knowledge.library import Knowledge
from perfsweep.plan.shell import describe
from perfsweep.store.plan import Build, Job
from perfsweep.store.records import BuildRecord, read_attempts


class Building(Kind):
    marker = "built-on-node"
    local_marker = "built"
    is_local = True
    machine_shares = 1
    compiles = True

    def run(self, job: Job, worker: Worker) -> None:
        assert job.build
        with worker.holding(job, shares_the_machine=True):
            ensure_built(job.build, worker.store.study / job.folder, worker.store)

    def record_loss(self, job: Job, loss: Loss) -> None:
        loss.record_build(loss.store.study / job.folder)

    def commands(self, job: Job, knowledge: Knowledge) -> Iterator[str]:
        assert job.build
        yield from map(describe, job.build.steps)
        yield from compile_commands(job.build)

    def doing(self, job: Job, step: str) -> str:
        return job.title

    def usual_seconds(self, job: Job) -> float | None:
        """Of the latest build of the same setup."""
        alike = []
        with contextlib.suppress(StoreError):
            for folder in Path(job.folder).parent.glob("*"):
                for attempt in read_attempts(folder, BuildRecord).values():
                    if job.build and attempt.ok and _is_like(attempt.record, job.build):
                        alike.append(attempt.record)
        return max(alike, key=lambda record: record.started).seconds if alike else None


def compile_commands(build: Build) -> list[str]:
    if not build.command:
        return []
    return [f"export {assignments(build.variables | build.env)}", *build.command.splitlines()]


def _is_like(record: BuildRecord, build: Build) -> bool:
    facts = record.provenance
    return (
        facts.get("flags") == build.variables.get("FFLAGS")
        and facts.get("build_command") == build.command
        and (facts.get("build") == "incremental") == bool(build.incremental_key)
    )


KIND = Building()
