"""Plans a study for the machine that it will run on."""

import os

from perfsweep.config.site import Slurm
from perfsweep.config.study import Study
from perfsweep.errors import ConfigError
from perfsweep.jobs.registry import task_kinds
from perfsweep.knowledge.library import topic_files, topic_names
from perfsweep.plan.cluster import ask_slurm
from perfsweep.plan.machine import Machine, cluster_machine, this_machine
from perfsweep.plan.planner import Planner
from perfsweep.plan.selection import narrowed
from perfsweep.store.layout import Store
from perfsweep.store.progress import Progress
from perfsweep.store.searches import end_of, read_journal, searching_experiments
from perfsweep.store.variants import load_plan


def find_machine(study: Study, slurm: bool, submitting: bool = False) -> Machine:
    if not slurm:
        return this_machine(study)
    cluster = ask_slurm()
    if submitting and cluster is None:
        remedy = "Check that `scontrol show partition` works, or run here with `snakemake --cores N`."
        raise ConfigError("Slurm is not installed or does not answer", remedy=remedy)
    if submitting:
        check_account(study)
    return cluster_machine(study, cluster)


def last_used_slurm(study: Study) -> bool:
    """As the last call did, or else if the site has Slurm settings."""
    store = Store(study.folder)
    last = load_plan(store) if store.plan.exists() else None
    return last.slurm if last and last.site == study.site.name else study.site.slurm != Slurm()


def check_account(study: Study) -> None:
    slurm = study.site.slurm
    if slurm.needs_account and not (slurm.account or os.environ.get("SBATCH_ACCOUNT")):
        remedy = f"Write `site: {{extends: {study.site.name}, slurm: {{account: YOUR_PROJECT}}}}`."
        raise study.root.error(("site",), f"{study.site.name} needs an account to charge", remedy)


def make_plan(study: Study, machine: Machine) -> Planner:
    if topic_files(study.folder / "config"):
        _check_overrides(study)
    planner = Planner(study, machine, Store(study.folder), task_kinds())
    planner.make()
    return planner


def unfinished_searches(planner: Planner) -> list[str]:
    store = Store(planner.study.folder)
    return [
        name
        for name in searching_experiments(planner.own)
        if read_journal(store, planner.own, name).end
        != end_of(Progress(narrowed(planner.plan, [name]), store))
    ]


def _check_overrides(study: Study) -> None:
    """A mistake in one would otherwise show only in the report, after all the measuring."""
    from perfsweep.analysis.diagnosis import load_patterns

    load_patterns(study.knowledge)
    for name in topic_names():
        study.knowledge.topic(name)
