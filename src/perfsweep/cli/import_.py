"""perfsweep import"""

import argparse
import sys
from pathlib import Path

from perfsweep.collect.imports import import_runs
from perfsweep.errors import FormatError, StoreError
from perfsweep.knowledge.library import Knowledge
from perfsweep.report.results import write_results


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help="one run; a folder's files are joined"
    )
    parser.add_argument(
        "-o", "--output", required=True, type=Path, metavar="DIR", help="where the results go"
    )
    parser.add_argument("--source", type=Path, metavar="DIR", help="the application's sources, for excerpts")


def run(arguments: argparse.Namespace) -> int:
    output: Path = arguments.output
    if (output / "store").exists():
        raise StoreError("holds a study's results", file=output, remedy="Choose another folder with -o.")
    if any(output.resolve() == path.resolve() for path in arguments.paths):
        remedy = "Choose a folder of their own with -o."
        raise StoreError("the results would overwrite or mix with the input", file=output, remedy=remedy)
    knowledge = Knowledge(Path("config"))
    runs, problems = import_runs(arguments.paths, knowledge, arguments.source)
    for problem in problems:
        print(f"{'warning' if any(not run.failed for run in runs) else 'error'}: {problem}", file=sys.stderr)
    if all(run.failed for run in runs):
        raise FormatError("nothing could be read", remedy="docs/formats.md lists the formats.")
    output.mkdir(parents=True, exist_ok=True)
    verdict = write_results(runs, output, knowledge)
    print(*verdict.lines, sep="\n")
    return int(bool(verdict.failed))
