"""perfsweep culprit"""

import argparse

from perfsweep.cli.inquiring import add_call, inquire
from perfsweep.workflow.inquiries import Inquiry


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="VARIANT", help="one with a wrong answer, as in summary.csv's `run`")
    add_call(parser)


def run(arguments: argparse.Namespace) -> int:
    return inquire(Inquiry("culprit", arguments.name), arguments)
