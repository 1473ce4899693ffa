"""perfsweep clean"""

import argparse
import contextlib
import os
import shutil
from pathlib import Path

from perfsweep.cli.options import add_scheduler, add_study, refuse_while_running, uses_slurm
from perfsweep.config.study import load_study
from perfsweep.plan.leftovers import find_leftovers
from perfsweep.store.layout import Store
from perfsweep.workflow.planning import find_machine, make_plan

_PARTS = {
    "measurements": "store/raw",
    "builds": "store/builds",
    "sources and inputs": "store/copies",
    "references": "store/references",
    "ceilings": "store/ceilings",
    "cache": "cache",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study(parser)
    add_scheduler(parser)
    parser.add_argument("--delete", action="store_true", help="remove what is no longer named")


def run(arguments: argparse.Namespace) -> int:
    study = load_study(arguments.study)
    store = Store(study.folder)
    leftovers = find_leftovers(make_plan(study, find_machine(study, uses_slurm(arguments, study))), store)
    sizes = {path: _size(path) for path in leftovers}
    print(f"{'':20}{'on disk':>12}{'no longer named':>18}")
    for title, name in _PARTS.items():
        unnamed = sum(size for path, size in sizes.items() if path.is_relative_to(store.results / name))
        print(f"{title:20}{_megabytes(_size(store.results / name)):>12}{_megabytes(unnamed):>18}")
    total = f"{len(leftovers)} folder(s) with {_megabytes(sum(sizes.values()))}"
    if not leftovers:
        print("\nThe config names everything that is stored.")
    elif not arguments.delete:
        print(f"\nNothing was removed. `perfsweep clean --delete` would remove {total}.")
    else:
        refuse_while_running(store)
        for path in leftovers:
            _remove(path)
        print(f"\nRemoved {total}.")
    return 0


def _remove(folder: Path) -> None:
    """Renamed first, so that an interruption leaves nothing that passes for whole."""
    doomed = folder.rename(folder.with_name(f"removing-{folder.name}"))
    shutil.rmtree(doomed)
    with contextlib.suppress(OSError):
        folder.parent.rmdir()


def _size(folder: Path) -> int:
    return sum(Path(parent, name).lstat().st_size for parent, _, names in os.walk(folder) for name in names)


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.2f} MB"
