"""perfsweep compare: what changed between two results folders."""

import argparse
import math
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("before", metavar="BEFORE", type=Path, help="the earlier results folder")
    parser.add_argument("after", metavar="AFTER", type=Path, help="the later results folder")
    parser.add_argument(
        "--fail-on-regression",
        metavar="PERCENT",
        type=_percent,
        help="exit 1 if a variant is slower by more than this, even if that is not settled, or now fails",
    )
    parser.add_argument(
        "--no-controls", action="store_true", help="never run the programs again; allow for drift instead"
    )
    parser.add_argument(
        "-o", "--output", metavar="DIR", type=Path, help="also write comparison.html, .md and .csv there"
    )


def run(arguments: argparse.Namespace) -> int:
    from perfsweep.report.comparison import compare_folders, comparison_lines, gate, write_comparison
    from perfsweep.report.stored import find_results
    from perfsweep.workflow.comparing import Comparing

    before, after = find_results(arguments.before), find_results(arguments.after)
    comparing = Comparing(before, after, not arguments.no_controls, arguments.fail_on_regression)
    comparison = compare_folders(arguments.before, arguments.after, comparing.prepare)
    comparison.notes.extend(comparing.notes)
    print("\n".join(comparison_lines(comparison)))
    if arguments.output:
        write_comparison(comparison, arguments.output)
        print(f"Report: {arguments.output / 'comparison.html'}")
    if arguments.fail_on_regression is None:
        return 0
    passed, reason = gate(comparison, arguments.fail_on_regression)
    print(reason)
    return 0 if passed else 1


def _percent(text: str) -> float:
    try:
        value = float(text.strip().removesuffix("%").replace(",", "."))
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise argparse.ArgumentTypeError(f"'{text}' is not a percentage; give a number such as 5")
    return value
