"""The loop nests of a counting run."""

import json
import os
from pathlib import Path
from typing import Any

from perfsweep.collect.run import Run, ToolOutcome
from perfsweep.execute.compiler_shim import compiled_files
from perfsweep.execute.counting import COUNTS
from perfsweep.fortran.counts import FileCounts
from perfsweep.fortran.folder import Folder
from perfsweep.fortran.nests import survey
from perfsweep.fortran.preprocess import given_macros
from perfsweep.fortran.survey import Survey
from perfsweep.store.cache import cached, code_stamp
from perfsweep.store.plan import Task, VariantPlan
from perfsweep.store.progress import Progress
from perfsweep.store.records import OUTCOME


def add_nests(run: Run, planned: VariantPlan, task: Task, progress: Progress) -> None:
    build, store = progress.built(task.build), progress.store
    attempt = progress.executions(progress.folder(planned, task)).get(OUTCOME)
    if not (build and attempt and attempt.ok):
        return

    def find() -> Survey:
        return survey(
            Folder(str(build.folder / "source")), read_counts(attempt.folder / COUNTS, build.folder)
        )

    key = [
        store.relative(attempt.folder),
        attempt.record.started,
        code_stamp("fortran"),
        code_stamp("collect"),
    ]
    try:
        run.survey = cached(store, key, Survey, find)
    except (OSError, json.JSONDecodeError) as error:
        reason = f"Its counts cannot be read ({error}). `perfsweep remeasure --profiler gcov` counts again."
        run.tools.append(ToolOutcome(task.tool, "failed", reason))
    run.context.provenance["counting_run"] = f"{attempt.record.seconds:.3g} s"


def read_counts(path: Path, built: Path) -> dict[str, FileCounts]:
    """By each compiled file's path in the source. A module that holds only data has no counts."""
    files = {
        name: FileCounts(macros=given_macros(" ".join(flags)), promotes_reals="-fdefault-real-8" in flags)
        for name, flags in compiled_files(built).items()
    }
    with path.open(errors="surrogateescape") as stream:
        for unit in map(json.loads, stream):
            for entry in unit["files"]:
                whole = os.path.normpath(Path(unit["current_working_directory"], entry["file"]))
                if counts := files.get(whole.rpartition(f"/{built.name}/source/")[2]):
                    _add(counts, entry)
    return files


def _add(counts: FileCounts, entry: dict[str, Any]) -> None:
    """Of a file that was compiled twice, the copy that ran counts."""
    for function in entry["functions"]:
        line = function["start_line"]
        counts.calls[line] = max(counts.calls.get(line, 0), function["execution_count"])
    for each in entry["lines"]:
        line, branches = each["line_number"], each["branches"]
        if each["count"] >= counts.lines.get(line, 0):
            counts.lines[line] = each["count"]
            pairs = (
                sorted(pair, key=lambda arc: not arc["fallthrough"])
                for pair in zip(branches[::2], branches[1::2], strict=False)
            )
            counts.tests[line] = [(through["count"], jumped["count"]) for through, jumped in pairs]
