"""Makes runs of tool output that was measured elsewhere."""

import os
from pathlib import Path

from perfsweep.collect.run import Run
from perfsweep.collect.stacks.gather import sampled_calls
from perfsweep.config.variant import Recipe, Relations, Variant
from perfsweep.errors import FormatError, PerfsweepError, UnknownFormatError
from perfsweep.knowledge.library import Knowledge
from perfsweep.readers.records import Reading
from perfsweep.table.folders import read_folder
from perfsweep.table.join import build_profile
from perfsweep.table.mixed_runs import thread_count

_NAMED_UNKNOWN_FILES = 20


def import_runs(
    paths: list[Path], knowledge: Knowledge, source: Path | None = None
) -> tuple[list[Run], list[PerfsweepError]]:
    """One run for each path, and a problem for each file that gave nothing."""
    for path in filter(None, [*paths, source]):
        if not path.exists():
            raise FormatError("no such file or folder", file=path, remedy="Check the path.")
    runs, problems = [], []
    for path in dict.fromkeys(paths):
        readings, own = read_folder(path, knowledge)
        own = _shortened(own, path)
        problems += own
        named = path.resolve() if path.name in ("", "..") else path
        name = str(named).encode(errors="replace").decode()
        variant = Variant(name, name, "", "", Recipe("", ""), relations=Relations("imports", "imports"))
        run = Run(variant, warnings=list(map(str, own)))
        if readings:
            _fill(run, readings, knowledge)
            run.context.source_folder = os.path.abspath(source) if source else ""  # noqa: PTH100
            run.calls = sampled_calls(run, readings, lambda frames: {})
        else:
            run.status, run.reason, run.warnings = "failed", run.warnings[0], run.warnings[1:]
        runs.append(run)
    return runs, problems


def _shortened(problems: list[PerfsweepError], path: Path) -> list[PerfsweepError]:
    """Damaged files first. A model's own output can be thousands of files, and would bury them."""
    unknown = [problem for problem in problems if isinstance(problem, UnknownFormatError)]
    damaged = [problem for problem in problems if not isinstance(problem, UnknownFormatError)]
    if (rest := len(unknown) - _NAMED_UNKNOWN_FILES) > 1:
        more = UnknownFormatError(f"{rest} more files are in no format that can be read.", file=path)
        unknown = [*unknown[:_NAMED_UNKNOWN_FILES], more]
    return [*damaged, *unknown]


def _fill(run: Run, readings: list[Reading], knowledge: Knowledge) -> None:
    for reading in readings:
        reading.source = str(Path(reading.source).absolute())
        run.context.provenance |= reading.provenance
    run.profile = build_profile(readings, knowledge)
    run.context.hardware = run.profile.hardware
    run.context.ceilings = [ceiling for reading in readings for ceiling in reading.ceilings]
    run.uses_gpu = bool(
        run.profile.of_kind("kernel") or run.profile.of_kind("transfer") or run.profile.movements
    )
    run.ranks = len({record.rank for reading in readings for record in reading.records} - {None}) or None
    # Among one tool's files the first gives the values, and so the number of threads.
    threads = {reading.tool: count for reading in reversed(readings) if (count := thread_count(reading))}
    run.threads = max(threads.values(), default=None)
