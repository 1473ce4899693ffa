"""What a Snakemake call prints."""

import logging
import sys
from collections.abc import Iterable

#: Remarks of Snakemake and its Slurm plugin that are true but say nothing here.
_NOISE = (
    *("Using workflow specific", "Using profile", "Using shell:", "Assuming unrestricted", "Building DAG"),
    *("Provided ", "Rules claiming more threads", "Job stats:", "Select jobs to execute", "Execute "),
    *("Finished jobid", "Updating checkpoint", "DAG of jobs will be updated", "No job memory information"),
    *("No SLURM account given", "Unable to guess SLURM", "No account was given", "Cleaning up SLURM log"),
)


def quieten_snakemake() -> None:
    logging.getLogger("snakemake.logging").addFilter(lambda record: not str(record.msg).startswith(_NOISE))


def say(lines: Iterable[str]) -> None:
    print("", *lines, "", sep="\n", file=sys.stderr, flush=True)
