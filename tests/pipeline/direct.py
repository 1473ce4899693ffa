"""A study that is planned, run and judged without Snakemake, for tests of logic."""

import multiprocessing
import os
from unittest import mock

from perfsweep.config.study import load_study
from perfsweep.execute.jobs import run_job
from perfsweep.knowledge.library import Knowledge
from perfsweep.plan.pending import build_jobs, measurement_jobs
from perfsweep.store.files import save
from perfsweep.store.layout import Store
from perfsweep.store.progress import Progress
from perfsweep.workflow.job import traced_kernels
from perfsweep.workflow.planning import find_machine, make_plan
from perfsweep.workflow.results import judged_runs


def measure(study):
    """Does what a call of Snakemake would, and returns the runs by their ids."""
    store, loaded = Store(study.folder), load_study(study.folder)
    with mock.patch.dict(os.environ, study.env):
        planner = make_plan(loaded, find_machine(loaded, slurm=False))
        planner.copies.write(planner.copies.trees)
        save(store.plan, planner.plan)
        for pending in (build_jobs, measurement_jobs):
            run_jobs(pending(Progress(planner.plan, store)), store)
        return {run.id: run for run in judged_runs(Progress(planner.plan, store), Knowledge())}


def run_jobs(jobs, store):
    """In a process of their own, since a job ends all children of its process."""
    for job in jobs:
        process = multiprocessing.get_context("fork").Process(
            target=run_job, args=(job, store, traced_kernels)
        )
        process.start()
        process.join()
        assert process.exitcode == 0
