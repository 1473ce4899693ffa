"""Reads what a model's own timers wrote in a timed repeat."""

from pathlib import Path

from perfsweep.collect.run import Run
from perfsweep.errors import FormatError
from perfsweep.phrases import listed
from perfsweep.readers.records import Reading
from perfsweep.readers.text import later_excerpts, read_head
from perfsweep.readers.timers import Timer
from perfsweep.store.cache import cached, code_stamp
from perfsweep.store.layout import Store
from perfsweep.store.records import STDERR, STDOUT, Attempt, Execution

#: DrHook and GPTL write one for each rank.
MOST_FILES = 64


def read_timers(
    run: Run, repeats: list[Attempt[Execution]], timers: list[Timer], store: Store
) -> list[Reading]:
    """Of the repeat with the median time."""
    attempt = sorted(repeats, key=lambda each: each.record.seconds or 0)[len(repeats) // 2]

    def read() -> list[Reading]:
        found = [(timer, path) for timer in timers for path in _files(timer, attempt.folder)[:MOST_FILES]]
        read = [(path, reading) for timer, path in found if (reading := _read(timer, path, store))]
        known = {attempt.folder / STDOUT, attempt.folder / STDERR, *(path for path, _ in read)}
        unknown = [path.name for _, path in found if path not in known and path.stat().st_size]
        readings = [reading for _, reading in read]
        if unknown:
            warning = (
                f"No table of timers was recognised in {listed(unknown)}. Describe it in config/timers.yaml."
            )
            readings.append(Reading("timers", warnings=[warning]))
        return readings

    key = [store.relative(attempt.folder), attempt.record.started, repr(timers), code_stamp("readers")]
    readings = cached(store, key, list[Reading], read)
    run.warnings += [warning for reading in readings for warning in reading.warnings]
    return [reading for reading in readings if reading.records]


def _files(timer: Timer, folder: Path) -> list[Path]:
    streams = {"stdout": [folder / STDOUT], "stderr": [folder / STDERR]}
    inside = (name for name in timer.files if name and not name.startswith("/") and ".." not in name)
    return sorted(
        {
            path
            for name in inside
            for path in streams.get(name) or (folder / "run").glob(name)
            if path.is_file()
        }
    )


def _read(timer: Timer, path: Path, store: Store) -> Reading | None:
    try:
        if not (timer.is_in(read_head(path)) or any(map(timer.is_in, later_excerpts(path)))):
            return None
        reading = timer.read(path)
    except (FormatError, OSError) as error:
        return Reading(timer.tool, warnings=[f"The model's timers were not read: {error}"])
    reading.source, reading.execution = store.relative(path), "timers"
    return reading
