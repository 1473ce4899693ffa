"""perfsweep status"""

import argparse

from perfsweep.cli.options import add_study
from perfsweep.plan.pending import build_jobs, measurement_jobs
from perfsweep.plan.queue import still_queued
from perfsweep.store.layout import Store
from perfsweep.store.locks import is_locked
from perfsweep.store.plan import Task, VariantPlan
from perfsweep.store.progress import Progress, counted_repeats, last_failure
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
        why = f" ({queued.reason})" * (queued.state == "PENDING")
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
    wanted = "auto" if planned.variant.auto_repeats else planned.variant.repeats
    count = f"{len(counted_repeats(executions, planned.variant))}/{wanted} " if task.kind == "time" else ""
    if running:
        return f"{count}running"
    if progress.is_done(planned, task):
        return f"{count}done" if OUTCOME not in executions or executions[OUTCOME].ok else "not measured"
    failure = last_failure(executions)
    return count + (failure.record.status.replace("_", " ") if failure else "to do")
