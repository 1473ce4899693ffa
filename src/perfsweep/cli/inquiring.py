"""Starts Snakemake for one question, and prints the answer."""

import argparse
import os
import signal
import subprocess
import sys

from perfsweep.bundle import BUNDLE
from perfsweep.cli.options import add_scheduler, add_study, uses_slurm
from perfsweep.config.study import load_study
from perfsweep.store.files import load, save
from perfsweep.store.layout import Store
from perfsweep.workflow.inquiries import Inquiry


def add_call(parser: argparse.ArgumentParser) -> None:
    add_study(parser)
    add_scheduler(parser)
    parser.add_argument("--cores", default="all", metavar="N", help="as for snakemake (default: all)")


def inquire(inquiry: Inquiry, arguments: argparse.Namespace) -> int:
    study = load_study(arguments.study)
    path = (Store(study.folder).cache / f"inquiry-{os.getpid()}.json").absolute()
    where = ["--profile", "slurm"] if uses_slurm(arguments, study) else ["--cores", arguments.cores]
    # Ours, since a study's own Snakefile may add rules that want the report.
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(BUNDLE / "Snakefile"), *where]
    save(path, inquiry)
    try:
        config = f"inquiry={path.relative_to(study.folder.absolute())}"
        call = subprocess.Popen([*command, "--config", config], cwd=study.folder, stdout=sys.stderr)
        # Ctrl-C reaches Snakemake too, which needs a moment to stop its jobs.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, lambda *_: call.terminate())
        call.wait()
        answered = load(path, Inquiry)
    finally:
        path.unlink(missing_ok=True)
    for line in answered.lines:
        print(line)
    return int(not answered.is_found)
