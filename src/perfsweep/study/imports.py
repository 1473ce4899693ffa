"""Makes runs of tool output that was measured elsewhere."""

import os
from pathlib import Path

from perfsweep.analysis.run import Run
from perfsweep.errors import FormatError, PerfsweepError
from perfsweep.knowledge.library import Knowledge
from perfsweep.readers.records import Reading
from perfsweep.table.folders import read_folder
from perfsweep.table.join import build_profile


def import_runs(
    paths: list[Path], knowledge: Knowledge, source: Path | None = None
) -> tuple[list[Run], list[PerfsweepError]]:
    """One run for each path, and a problem for each file that gave nothing."""
    for path in filter(None, [*paths, source]):
        if not path.exists():
            raise FormatError("no such file or folder", file=path, remedy="Check the path.")
    runs, problems = [], []
    for path in dict.fromkeys(paths):
        readings, own = read_folder(path)
        if not readings and not own:
            own = [FormatError("holds no files", file=path, remedy="Check the path.")]
        problems += own
        name = str(path).encode(errors="replace").decode()
        run = Run(name, name, series="imports", group="imports", warnings=list(map(str, own)))
        if readings:
            _fill(run, readings, knowledge)
            run.source_folder = os.path.abspath(source) if source else ""  # noqa: PTH100
        else:
            run.status, run.reason, run.warnings = "failed", run.warnings[0], run.warnings[1:]
        runs.append(run)
    return runs, problems


def _fill(run: Run, readings: list[Reading], knowledge: Knowledge) -> None:
    for reading in readings:
        reading.source = str(Path(reading.source).absolute())
        run.provenance |= reading.provenance
    run.profile = build_profile(readings, knowledge)
    run.hardware = run.profile.hardware
    run.ceilings = [ceiling for reading in readings for ceiling in reading.ceilings]
    run.uses_gpu = bool(
        run.profile.of_kind("kernel") or run.profile.of_kind("transfer") or run.profile.movements
    )
    workers = [{(record.rank, record.thread) for record in reading.records} for reading in readings]
    run.ranks = len({rank for seen in workers for rank, _ in seen} - {None}) or None
    pairs = [[pair for pair in seen if pair[1] is not None] for seen in workers]
    run.threads = max((len(seen) // len({rank for rank, _ in seen}) for seen in pairs if seen), default=None)
