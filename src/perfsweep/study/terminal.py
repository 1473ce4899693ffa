"""What a Snakemake call prints."""

import logging
import re
import sys
from collections.abc import Iterable

#: Remarks of Snakemake and its Slurm plugin that are true but say nothing here.
_NOISE = re.compile(
    r"No job memory information|Select jobs to execute|Execute \d+ jobs?\b|Updating checkpoint dep|Using shell:"
    r"|Provided (resources|cores|remote nodes)|Rules claiming more threads|Assuming unrestricted shared"
    r"|DAG of jobs will be updated|Building DAG|Using workflow specific|Job stats:|Finished jobid|No SLURM account given|Unable to guess SLURM|No account was given"
)


def quieten_snakemake() -> None:
    logging.getLogger("snakemake.logging").addFilter(lambda record: not _NOISE.match(str(record.msg)))


def say(lines: Iterable[str]) -> None:
    print("", *lines, "", sep="\n", file=sys.stderr, flush=True)
