"""perfsweep read"""

import argparse
import io
import sys
from pathlib import Path

from perfsweep.knowledge.library import Knowledge
from perfsweep.readers.registry import read_path
from perfsweep.table.join import build_profile
from perfsweep.table.rows import write_rows


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="PATH", help="a file, or a database folder")


def run(arguments: argparse.Namespace) -> int:
    knowledge = Knowledge(Path("config"))
    profile = build_profile([read_path(arguments.path, knowledge)], knowledge)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    write_rows(sys.stdout, ((str(arguments.path), "", reading) for reading in profile.readings))
    for warning in profile.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    return 0
