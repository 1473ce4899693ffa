"""perfsweep report"""

import argparse

from perfsweep.cli.options import add_study
from perfsweep.store.layout import Store
from perfsweep.workflow.results import write_study_results


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study(parser)


def run(arguments: argparse.Namespace) -> int:
    written = write_study_results(Store(arguments.study.absolute()))
    print(*written.lines, sep="\n")
    return int(bool(written.failed))
