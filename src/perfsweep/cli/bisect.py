"""perfsweep bisect"""

import argparse

from perfsweep.cli.inquiring import add_call, inquire
from perfsweep.workflow.inquiries import Inquiry


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="EXPERIMENT", help="an experiment, or one of its variants")
    parser.add_argument("good", metavar="GOOD", help="a revision of its source that was fast and right")
    parser.add_argument("bad", metavar="BAD", help="a later one that is slower, or gives another answer")
    add_call(parser)


def run(arguments: argparse.Namespace) -> int:
    return inquire(Inquiry("bisect", arguments.name, arguments.good, arguments.bad), arguments)
