"""Notes the files outside the store that a variant's program reads, so that a change to one is measured."""

import os
import time
from pathlib import Path

from perfsweep import limits
from perfsweep.errors import PerfsweepError
from perfsweep.execute.process import Ending
from perfsweep.execute.runner import Options, Runner
from perfsweep.execute.watching import Opened, paths_in, watching
from perfsweep.store.files import files_below
from perfsweep.store.records import Attempt, Execution

_CLEAN_UP_SECONDS = 20


def run_watched(runner: Runner, attempt: Attempt[Execution], options: Options) -> Ending:
    options.watching, began = watching(runner.store, runner.env), time.time()
    try:
        ending = runner.run(attempt, options)
    finally:
        opened = Opened.of(_take_notes(attempt.folder), began)
    if attempt.ok:
        program = runner.build.folder / runner.build.record.binary
        guessed = set() if opened.has_watched(program) else _guesses(runner, program, attempt.record)
        paths = [path for path in opened.only_read(runner.store, guessed) if not runner.guard.covers(path)]
        edited = opened.edited(paths)
        if lasting := _lasting(edited):
            raise PerfsweepError(
                f"'{lasting[0]}' changed while the program ran", remedy="Run the same command again."
            )
        runner.guard.note([path for path in paths if path not in edited])
    return ending


def _lasting(paths: list[str]) -> list[str]:
    """Slurm and MPI's daemons write files for the ranks to read, and remove them soon after the step."""
    deadline = time.monotonic() + _CLEAN_UP_SECONDS
    while (left := [path for path in paths if Path(path).exists()]) and time.monotonic() < deadline:
        time.sleep(0.1)
    return left


def _take_notes(folder: Path) -> bytes:
    notes = b""
    for path in folder.glob("opened-*"):
        notes += path.read_bytes()
        path.unlink()
    return notes


def _guesses(runner: Runner, program: Path, record: Execution) -> set[str]:
    """For a static program: every file that it, its arguments, its variables or its inputs name."""
    words = [
        *runner.variant.invocation.args,
        *runner.variant.invocation.env.values(),
        *record.libraries.values(),
    ]
    copies = (runner.store.copy(staged.content) for staged in runner.planned.inputs if staged.content)
    inputs = (path for copy in copies for path in files_below(copy))
    texts = [program, *(path for path in inputs if path.stat().st_size <= limits.TEMPLATE_BYTES)]
    named = {word for word in words if word.startswith("/")}
    return named | paths_in([*map(os.fsencode, words), *map(Path.read_bytes, texts)])
