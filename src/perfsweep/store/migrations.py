"""All that makes up for what the records of an earlier release lack. Stored files are never rewritten.

A field that a release did not write reads as its default. Where that is not enough, the gap is closed here.
Only the compiled text of an old counting build is made elsewhere, in collect/unkept.py: that runs gfortran.
"""

import os
from collections.abc import Iterable
from pathlib import Path

from perfsweep.config.variant import Variant
from perfsweep.store.layout import Store
from perfsweep.store.outside import EARLIER, READ, Outside, Read, is_system_file
from perfsweep.store.plan import TIMING, Plan
from perfsweep.store.records import RECORD, Execution, Kept, library_stamp, read_attempts
from perfsweep.store.variants import load_plan

# Up to a583b42.


def plan_to_judge_first(plan: Plan, store: Store) -> Plan | None:
    """The stored plan, if none of its builds is noted as right. Judging it notes them, and keeps its answers.

    That has to come before `plan` is measured, since the sources may have been edited since the upgrade.
    """
    if not any(planned.variant.answer.is_compared for planned in plan.variants):
        return None
    if not store.plan.exists() or store.right_builds():
        return None
    last = load_plan(store)
    _add_problems(last, plan)
    return last


def unwatched_read(folder: Path, named: list[str], outside: Outside) -> Read | None:
    """What an unwatched timing read: the libraries in its record, and the files that its arguments name."""
    if (folder / READ).exists() or not (first := read_attempts(folder / TIMING, Execution).get("repeat-1")):
        return None
    stamps = {about.rpartition(" (")[0]: about for about in first.record.libraries.values()}
    is_here = os.uname().nodename in {placement.host for placement in first.record.placements}
    libraries = (path for path in stamps if library_stamp(path) and (is_here or not is_system_file(path)))
    is_same = {path: library_stamp(path) == stamps[path] for path in libraries}
    # A file that a program writes is newer than that program's first record, and older than the last of all.
    began = (first.folder / RECORD).stat().st_mtime - (first.record.seconds or 0) - 1
    for path in named:
        if (edited := Path(path).stat().st_mtime) < began:
            is_same[path] = True
        elif all(edited > record.stat().st_mtime for record in folder.parents[1].glob(f"*/*/*/*/{RECORD}")):
            is_same[path] = False
    files = {path: outside.state(path) if same else EARLIER for path, same in is_same.items()}
    return Read(os.uname().nodename, began, files)


def may_have_lost_an_answer(kept: Kept, variant: Variant) -> bool:
    """For a reference that lacks some file, and whose record does not name its files."""
    return not kept.names and bool(variant.answer.fields or variant.answer.commands)


def hashed_flags(added: list[str]) -> dict[str, list[str]]:
    """A counting build's flags in the shape that its key has always held them in."""
    return {"suspects": [], "without": [], "instead": added} if added else {}


# Only 407fbaf.


def _add_problems(last: Plan, plan: Plan) -> None:
    """Its plan does not say which problem a variant solves, but today's does for the same conditions."""
    present = {planned.variant.id: planned for planned in plan.variants}
    for old in last.variants:
        if (
            not old.reference_key
            and (new := present.get(old.variant.id))
            and new.conditions == old.conditions
        ):
            old.reference_key, old.variant = new.reference_key, new.variant


def problem_of(variant: Variant) -> str:
    return variant.relations.problem or variant.relations.baseline_key


def snapshot_lacks_figures(problems: Iterable[str]) -> bool:
    """Its snapshot.json has neither problems nor figures. The figures are in its summary.csv."""
    return not any(problems)


def were_timed_without_rounds(rounds: Iterable[str]) -> bool:
    """It timed one variant after another. Such results keep the intervals that they were released with."""
    return not any(rounds)


def lacks_its_libraries(repeat: Execution) -> bool:
    """It did not note which shared libraries a program loaded."""
    return were_timed_without_rounds([repeat.round])
