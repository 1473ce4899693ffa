"""Opens and closes attempts, so that whatever ends one leaves a true record or none."""

import contextlib
import datetime
import logging
import signal
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import FrameType

from perfsweep.errors import FREE_SPACE, PerfsweepError, StoreError
from perfsweep.store.files import load, save
from perfsweep.store.layout import Store
from perfsweep.store.records import (
    RECORD,
    Attempt,
    BuildRecord,
    Execution,
    R,
    new_attempt,
)

_LOG = logging.getLogger(__name__)
_STOPS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
_LOST = (
    "Its job was cancelled, killed or refused before it finished; Snakemake's log says which. "
    "Run the same command again to resume."
)


class Interrupted(PerfsweepError):
    """The job was told to stop."""


def stop_on_signals() -> None:
    def interrupt(number: int, frame: FrameType | None) -> None:
        for other in _STOPS:
            signal.signal(other, signal.SIG_IGN)
        why = "cancelled or out of time" if number == signal.SIGTERM else "interrupted"
        raise Interrupted(f"The job was {why}", remedy="Run the same command again to resume.")

    for number in _STOPS:
        # Under nohup a hang-up is meant to be ignored.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, interrupt)


def now() -> str:
    return datetime.datetime.now(datetime.UTC).isoformat(timespec="microseconds")


@contextlib.contextmanager
def attempt_in(folder: Path, name: str, kind: type[R]) -> Iterator[Attempt[R]]:
    """It starts as a failure, and the body has to say otherwise."""
    attempt = Attempt(new_attempt(folder, name), kind("failed", now()))
    _LOG.info("Starting %s", attempt.folder)
    try:
        try:
            yield attempt
        except OSError as error:
            # Reading an input can fail too.
            file = error.filename or attempt.folder
            raise StoreError(error.strerror or str(error)[:300], file=file, remedy=FREE_SPACE) from error
    except PerfsweepError as error:
        attempt.record.status = "interrupted" if isinstance(error, Interrupted) else "failed"
        attempt.record.reason = str(error)
        with contextlib.suppress(StoreError):
            save(attempt.folder / RECORD, attempt.record)
        raise
    finally:
        _LOG.info("%s: %s. %s", attempt.folder.name, attempt.record.status, attempt.record.reason)
    save(attempt.folder / RECORD, attempt.record)


@dataclass(frozen=True)
class Loss:
    """A job that failed without a word, as when it was cancelled in the queue."""

    store: Store
    #: A file that was written when the job was planned.
    since: Path
    #: Slurm's reason, if it gave one.
    why: str = ""

    def record_execution(self, folder: Path, name: str) -> None:
        """Unless the job has put a failure on record itself."""
        if all(load(path, Execution).status == "ok" for path in self._records_in(folder)):
            save(new_attempt(folder, name) / RECORD, Execution("interrupted", now(), self.why or _LOST))

    def record_build(self, folder: Path) -> None:
        if not self._records_in(folder):
            save(new_attempt(folder, "build") / RECORD, BuildRecord("interrupted", now(), self.why or _LOST))

    def _records_in(self, folder: Path) -> list[Path]:
        planned = self.since.stat().st_mtime
        return [path for path in folder.glob(f"*/{RECORD}") if path.stat().st_mtime >= planned]
