"""Changes that may have outdated a result. The user decides whether to measure again."""

import os
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from perfsweep.phrases import listed
from perfsweep.plan.shell import is_system_file
from perfsweep.store.plan import VariantPlan
from perfsweep.store.progress import Progress
from perfsweep.store.records import RECORD, library_stamp


def note_changes(progress: Progress, named: Mapping[str, list[str]]) -> None:
    """`named` has the data files in the arguments of each variant that is built."""
    plans = [planned for planned in progress.plan.variants if planned.variant.id in named]
    last_use: dict[str, float] = defaultdict(float)
    for planned in plans:
        for name in named[planned.variant.id]:
            last_use[name] = max(last_use[name], _last_execution(planned, progress))
    for planned in plans:
        planned.notes = []
        if libraries := changed_libraries(planned, progress):
            remedy = "`perfsweep remeasure --builds` measures it again."
            planned.notes.append(f"Since it was timed, {listed(libraries)} changed. {remedy}")
        # A file that the program writes is never newer than the last record of an execution.
        if edited := [
            name for name in named[planned.variant.id] if 0 < last_use[name] < Path(name).stat().st_mtime
        ]:
            remedy = "List it under `inputs` to have edits measured."
            planned.notes.append(f"Since it was timed, {listed(edited)} changed. {remedy}")


def changed_libraries(planned: VariantPlan, progress: Progress) -> list[str]:
    """Of those that it was seen to load. Another node's system files cannot be seen from here."""
    first = progress.executions(progress.folder(planned, planned.timing)).get("repeat-1")
    if not first:
        return []
    here = os.uname().nodename in {placement.host for placement in first.record.placements}
    stamps = {about.rpartition(" (")[0]: about for about in first.record.libraries.values()}
    visible = (path for path in stamps if here or not is_system_file(path))
    hashed = {os.path.realpath(path) for path in planned.in_place}
    return [path for path in visible if path not in hashed and library_stamp(path) not in ("", stamps[path])]


def _last_execution(planned: VariantPlan, progress: Progress) -> float:
    folder = progress.folder(planned, planned.timing)
    records = folder.parent.glob(f"*/*/{RECORD}") if folder else []
    return max((path.stat().st_mtime for path in records), default=0.0)
