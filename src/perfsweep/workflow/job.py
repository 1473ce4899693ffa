"""What the workflow's scripts call."""

import contextlib
import logging
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from perfsweep.errors import PerfsweepError
from perfsweep.execute.attempts import stop_on_signals
from perfsweep.execute.jobs import run_job
from perfsweep.store.files import load
from perfsweep.store.layout import Store
from perfsweep.store.plan import Job
from perfsweep.workflow.referee import Referee

if TYPE_CHECKING:
    from perfsweep.profilers.interface import TracedKernel

#: The last line of a job's log.
OVER = "The job is over."


@contextlib.contextmanager
def exiting_on_error() -> Iterator[None]:
    try:
        yield
    except PerfsweepError as error:
        sys.exit(f"error: {error}")


def do_job(marker: str, log: str) -> None:
    """The job is written down beside its marker, which only tells Snakemake that it is over."""
    stop_on_signals()
    logging.raiseExceptions = False  # A full disk has a message of its own.
    with contextlib.suppress(OSError):
        logging.basicConfig(filename=log, level=logging.INFO, format="%(asctime)s %(message)s")
    with exiting_on_error():
        job = load(Path(marker).with_suffix(".json"), Job)
        logging.info("%s (%s) on %s", job.title, job.reason, os.uname().nodename)
        try:
            run(job, Store(Path.cwd()))
        finally:
            logging.info(OVER)
    Path(marker).touch()


def run(job: Job, store: Store) -> None:
    run_job(job, store, traced_kernels, Referee())


def write_report() -> None:
    from perfsweep.workflow.results import write_study_results

    with exiting_on_error():
        write_study_results(Store(Path.cwd()))


def traced_kernels(paths: list[Path]) -> "list[TracedKernel]":
    from perfsweep.errors import UnknownFormatError
    from perfsweep.profilers.interface import TracedKernel
    from perfsweep.readers.registry import read_path

    # Launches are counted within one rank, and one trace may be there in several forms.
    totals: dict[tuple[str, str], dict[str, float]] = {}
    for path in paths:
        own: dict[tuple[str, str, str], float] = {}
        try:
            records = read_path(path).records
        except UnknownFormatError:
            continue
        for record in records:
            if record.kind == "kernel" and record.metric in ("time", "calls") and record.value:
                key = (record.region, record.label, record.metric)
                own[key] = own.get(key, 0) + record.value
        for (name, label, metric), value in own.items():
            kernel = totals.setdefault((name, label), {"time": 0, "calls": 0})
            kernel[metric] = max(kernel[metric], value)
    kernels = [TracedKernel(*names, int(total["calls"]), total["time"]) for names, total in totals.items()]
    return sorted(kernels, key=lambda kernel: -kernel.seconds)
