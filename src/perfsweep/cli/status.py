"""perfsweep status"""

import argparse

from perfsweep.cli.options import add_study
from perfsweep.jobs.pending import build_jobs, is_done, measurement_jobs
from perfsweep.jobs.registry import task_kind_of
from perfsweep.plan.queue import still_queued
from perfsweep.store.layout import Store
from perfsweep.store.locks import is_locked
from perfsweep.store.plan import Task, VariantPlan
from perfsweep.store.progress import Progress, last_failure
from perfsweep.store.records import OUTCOME
from perfsweep.workflow.results import stored_plan


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study(parser)


def run(arguments: argparse.Namespace) -> int:
    store = Store(arguments.study)
    progress = Progress(stored_plan(store), store)
    jobs = [*build_jobs(progress), *measurement_jobs(progress, unbuilt=True)]
    running = [job for job in jobs if is_locked(store.lock(job.id))]
    active = {store.study / job.folder for job in running}
    width = max((len(planned.variant.id) for planned in progress.plan.variants), default=0)
    for planned in progress.plan.variants:
        states = [
            f"{task.tool} {_state(progress, planned, task, progress.folder(planned, task) in active)}"
            for task in planned.tasks
        ]
        print(f"{planned.variant.id:{width}}  {'; '.join(states) or f'skipped: {planned.variant.skipped}'}")
    print()
    for job in running:
        print(f"Running: {job.title}")
    for note, queued in still_queued(store):
        why = f" ({queued.reason})" if queued.state == "PENDING" else ""
        state = queued.state.lower().replace("pending", "queued")
        print(f"Slurm job {note.slurm_id} is {state}{why}: {note.title}")
    calling = is_locked(store.lock("call"))
    if jobs:
        step = "`perfsweep report` reports on the rest." if calling else "Run snakemake again to resume."
        print(
            f"Snakemake is {'running' if calling else 'not running'}, and {len(jobs)} job(s) are left. {step}"
        )
    else:
        print("Every job is done.")
    return 0


def _state(progress: Progress, planned: VariantPlan, task: Task, running: bool) -> str:
    if not progress.built(task.build):
        return "not run: the build failed" if progress.builds[task.build] else "waits for the build"
    executions = progress.executions(progress.folder(planned, task))
    if running:
        state = "running"
    elif is_done(progress, planned, task):
        state = "done" if OUTCOME not in executions or executions[OUTCOME].ok else "not measured"
    elif failure := last_failure(executions):
        state = failure.record.status.replace("_", " ")
    else:
        state = "to do"
    return f"{task_kind_of(task).progress_words(planned, executions)} {state}".lstrip()
