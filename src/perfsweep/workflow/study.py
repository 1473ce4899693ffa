"""One call of Snakemake. It is told only about the jobs that the store still lacks.

Snakemake owns nothing but this call's markers, so no timestamp, lost metadata or failed job can make it
delete or repeat a measurement.
"""

import atexit
import contextlib
import functools
import shutil
import sys
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from perfsweep.bundle import BUNDLE
from perfsweep.config.study import Study, load_study
from perfsweep.errors import StoreError
from perfsweep.execute.attempts import record_loss
from perfsweep.plan import sbatch
from perfsweep.plan.launch import small_allocation
from perfsweep.plan.machine import Machine
from perfsweep.plan.pending import build_jobs, measurement_jobs
from perfsweep.plan.planner import Planner
from perfsweep.store.files import load, save
from perfsweep.store.layout import Store
from perfsweep.store.locks import locked
from perfsweep.store.plan import Job
from perfsweep.store.progress import Progress
from perfsweep.workflow.job import exiting_on_error
from perfsweep.workflow.planning import find_machine, git_commit, make_plan
from perfsweep.workflow.results import Written, current_results, last_written, write_study_results
from perfsweep.workflow.terminal import quieten_snakemake, say

_CALLS = "results/cache/calls"
#: A measurement takes all of a local machine, and a build one share.
_SHARES = 100


class Call:
    rules = BUNDLE / "workflow" / "rules"
    report = "results/report.html"
    #: With a suffix for each rule, this is its output.
    job = _CALLS + "/{call}/{job}"

    def __init__(self, workflow: Any, checkpoints: Any) -> None:
        self.workflow, self.checkpoints = workflow, checkpoints
        self.store = Store(Path.cwd())
        self.id = uuid.uuid4().hex[:8]
        self.jobs: dict[str, Job] = {}
        self.built = f"{_CALLS}/{self.id}/built"
        self._held = contextlib.ExitStack()
        workflow.register_resource("machine", _SHARES)
        if workflow.is_main_process:
            quieten_snakemake()
            atexit.register(shutil.rmtree, self.store.study / _CALLS / self.id, ignore_errors=True)
            with exiting_on_error():
                self.study: Study = load_study(Path())

    def script(self, name: str) -> list[str]:
        return [sys.executable, str(BUNDLE / "scripts" / name)]

    def targets(self, wildcards: Any) -> list[str]:
        return [*self.report_inputs(wildcards), self.report]

    def report_inputs(self, wildcards: Any) -> list[str]:
        """A checkpoint's `get` leaves this function, which Snakemake calls again once that job is over."""
        with exiting_on_error():
            if self._survey:
                self.checkpoints.survey.get(call=self.id, job=self._survey.id)
            if self._builds and self._real:
                self.checkpoints.collect_builds.get()
            return self._measurements

    def build_markers(self, wildcards: Any) -> list[str]:
        return self._builds

    def earlier_markers(self, wildcards: Any) -> list[str]:
        earlier = (self._job(wildcards.call, job) for job in self._job(wildcards.call, wildcards.job).after)
        return [_marker(wildcards.call, job) for job in earlier]

    def title(self, wildcards: Any) -> str:
        job = self._job(wildcards.call, wildcards.job)
        return f"{job.title} ({job.reason})"

    def resources(self) -> dict[str, Callable[[Any], int | str | None]]:
        def resource(name: str) -> Callable[[Any], int | str | None]:
            return lambda wildcards: self._resources(self._job(wildcards.call, wildcards.job)).get(name)

        return {name: resource(name) for name in (*sbatch.RESOURCES, "machine")}

    def finish(self) -> None:
        if written := last_written(self.store):
            self._conclude(written)

    def salvage(self) -> NoReturn:
        """After a job was lost: report on what there is."""
        with exiting_on_error():
            for failed in self.workflow.scheduler.failed:
                if job := self.jobs.get(failed.wildcards.get("job")):
                    record_loss(job, self.store, since=self.store.study / _CALLS / self.id / f"{job.id}.json")
            if "_planner" in vars(self):
                say(write_study_results(self.store).lines)
        sys.exit(1)

    @functools.cached_property
    def _real(self) -> bool:
        """False for a dry run or a listing. Snakemake decides this only after it has read the Snakefile."""
        return bool(self.workflow.executor_plugin) and not (self.workflow.dryrun or self.workflow.touch)

    @functools.cached_property
    def _slurm(self) -> bool:
        # A dry run replaces the executor, so the profile also says so in its `config`.
        if self._real:
            return bool(self.workflow.non_local_exec)
        return bool(self.workflow.config.get("scheduler") == "slurm")

    @functools.cached_property
    def _machine(self) -> Machine:
        if self._real and not self._held.enter_context(locked(self.store.lock("call"), wait=False)):
            remedy = "Wait for it or stop it. `perfsweep status` shows how it stands."
            raise StoreError("another snakemake is running this study", remedy=remedy)
        if self._real:
            _lift_rate_limit(self.workflow.scheduling_settings)
        if self._real and self._slurm:
            from perfsweep.workflow.patches import watch_for_forgotten_jobs

            watch_for_forgotten_jobs()
        return find_machine(self.study, self._slurm, submitting=self._real)

    @functools.cached_property
    def _survey(self) -> Job | None:
        """A login node cannot see which GPU to build for, so a short job looks once."""
        machine = self._machine
        if not (machine.needs_survey and self._real):
            return None
        if not any(
            p.variant.gpu and p.variant.recipe.binary for p in make_plan(self.study, machine).plan.variants
        ):
            return None
        folder = str(self.store.survey(machine.survey_key).relative_to(self.store.study))
        allocation = small_allocation(self.study.site, machine, gpu=True, cores=1)
        job = Job(
            machine.survey_key,
            "survey",
            "Look at a GPU node",
            "the site names no GPU",
            300,
            folder,
            allocation,
        )
        self._announce([job])
        return job

    @functools.cached_property
    def _planner(self) -> Planner:
        machine = find_machine(self.study, True, submitting=True) if self._survey else self._machine
        planner = make_plan(self.study, machine)
        if self._real:
            planner.copies.hashes.remember()
            save(self.store.plan, planner.plan)
            atexit.register(_say_how_to_resume)
        return planner

    @functools.cached_property
    def _before(self) -> Progress:
        return Progress(self._planner.plan, self.store)

    @functools.cached_property
    def _builds(self) -> list[str]:
        jobs = build_jobs(self._before)
        commit = functools.cache(git_commit)
        for job in jobs:
            if job.build and job.build.origin:
                job.build.commit = commit(Path(job.build.origin))
        # Inputs are copied now as well: they may be edited while the builds run.
        self._copy([*jobs, *measurement_jobs(self._before, unbuilt=True)] if jobs else [])
        return self._announce(jobs)

    @functools.cached_property
    def _measurements(self) -> list[str]:
        progress = Progress(self._planner.plan, self.store) if self._builds else self._before
        jobs = measurement_jobs(progress, unbuilt=not self._real)
        if not jobs and not self._builds and (written := current_results(progress)):
            if self._real:
                self._conclude(written)
            return []
        self._copy(jobs)
        # A file that is newer than the report, for when nothing else is left to do.
        trigger = f"{_CALLS}/{self.id}/report.json"
        save(Path(trigger), {})
        return [*([] if self._real else self._builds), *self._announce(jobs), trigger]

    def _copy(self, jobs: list[Job]) -> None:
        sources = (job.build.source for job in jobs if job.build and job.kind in ("build", "ceilings"))
        inputs = (staged for job in jobs if job.planned for staged in job.planned.inputs)
        copied = (staged.content for staged in inputs if not (staged.input.link or staged.input.built))
        if self._real:
            self._planner.copies.write({*sources, *copied})

    def _announce(self, jobs: list[Job]) -> list[str]:
        """Writes down each job, and returns the markers that Snakemake is to ask for."""
        for job in jobs:
            self.jobs[job.id] = job
            if self._real:
                save(Path(f"{_CALLS}/{self.id}/{job.id}.json"), job)
        return [_marker(self.id, job) for job in jobs]

    def _job(self, call: str, name: str) -> Job:
        """Inside a Slurm job Snakemake reads the Snakefile again, and then has only the jobs' own files."""
        if name not in self.jobs:
            with exiting_on_error():
                self.jobs[name] = load(Path(f"{_CALLS}/{call}/{name}.json"), Job)
        return self.jobs[name]

    @staticmethod
    def _resources(job: Job) -> dict[str, int | str]:
        return {
            "machine": 0 if job.allocation else 1 if job.kind == "build" else _SHARES,
            **sbatch.resources(job),
        }

    @staticmethod
    def _conclude(written: Written) -> None:
        atexit.unregister(_say_how_to_resume)
        say(written.lines)
        if written.failed:
            sys.exit(1)


def _marker(call: str, job: Job) -> str:
    """Its suffix picks the rule."""
    built = "built-on-node" if job.allocation else "built"
    suffix = {"survey": "surveyed", "build": built, "time": "timed"}.get(job.kind, "measured")
    return f"{_CALLS}/{call}/{job.id}.{suffix}"


def _lift_rate_limit(settings: Any) -> None:
    """Under a limit, each finished job adds one more scheduling round a second, beside the timed runs.

    No option turns off the default, which no study comes near. A limit of the user's own stays.
    """
    limit = settings.max_jobs_per_timespan
    if limit and (limit.max_jobs, limit.timespan) == (100, 1):
        settings.max_jobs_per_timespan = None


def _say_how_to_resume() -> None:
    """Snakemake calls no handler after Ctrl-C, so this is said unless the call came to its end."""
    say(["Not every job finished. What did is kept: run the same command again to resume."])
