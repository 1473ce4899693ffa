"""Writes a study's results, and knows when they are up to date."""

import contextlib
from dataclasses import dataclass
from typing import TYPE_CHECKING

from perfsweep.errors import StoreError
from perfsweep.knowledge.library import Knowledge, topic_files
from perfsweep.store.cache import code_stamp
from perfsweep.store.files import digest, load, save
from perfsweep.store.layout import Store
from perfsweep.store.locks import locked
from perfsweep.store.plan import Plan
from perfsweep.store.progress import Progress

if TYPE_CHECKING:
    from perfsweep.collect.run import Run

RESULT_FILES = (
    "report.html",
    "report.md",
    "summary.csv",
    "measurements.csv",
    "findings.json",
    "snapshot.json",
)


@dataclass
class Written:
    #: Hashes all that the results were made from.
    state: str
    lines: list[str]
    #: The experiments in which a variant or a tool failed.
    failed: list[str]


def stored_plan(store: Store) -> Plan:
    """The plan of the last `snakemake` call, whatever runs.yaml says by now."""
    if not store.plan.exists():
        remedy = "Run `snakemake --cores N` or `snakemake --profile slurm` in a study's folder first."
        raise StoreError("no study has been started here", file=store.results, remedy=remedy)
    return load(store.plan, Plan)


def write_study_results(store: Store) -> Written:
    # Imported here, since a call that has nothing to do must stay quick.
    from perfsweep.report.results import write_results

    with locked(store.lock("results")):
        progress = Progress(stored_plan(store), store)
        knowledge = Knowledge(store.study / "config")
        state = _state(progress)
        verdict = write_results(judged_runs(progress, knowledge), store.results, knowledge)
        written = Written(state, verdict.lines, verdict.failed)
        save(store.cache / "written.json", written)
    return written


def judged_runs(progress: Progress, knowledge: Knowledge) -> "list[Run]":
    from perfsweep.answers.verdict import judge
    from perfsweep.collect.runs import gather_runs

    runs = gather_runs(progress, knowledge)
    judge(runs, [planned.variant for planned in progress.plan.variants])
    return runs


def last_written(store: Store) -> Written | None:
    with contextlib.suppress(StoreError):
        return load(store.cache / "written.json", Written)
    return None


def current_results(progress: Progress) -> Written | None:
    """None if writing them again could change anything."""
    written = last_written(progress.store)
    complete = all((progress.store.results / name).exists() for name in RESULT_FILES)
    return written if written and complete and written.state == _state(progress) else None


def _state(progress: Progress) -> str:
    overrides = [path.read_bytes() for path in topic_files(progress.store.study / "config")]
    return digest(
        [progress.plan.variants, progress.plan.site, progress.fingerprint(), overrides, code_stamp()]
    )
