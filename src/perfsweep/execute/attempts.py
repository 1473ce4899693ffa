"""Opens and closes attempts, so that whatever ends one leaves a true record or none."""

import contextlib
import datetime
import logging
import signal
from collections.abc import Iterator
from pathlib import Path
from types import FrameType

from perfsweep.errors import FREE_SPACE, PerfsweepError, StoreError
from perfsweep.store.files import load, save
from perfsweep.store.layout import Store
from perfsweep.store.plan import Job
from perfsweep.store.progress import is_settled, is_timed
from perfsweep.store.records import (
    OUTCOME,
    RECORD,
    WARM_UP,
    Attempt,
    BuildRecord,
    Execution,
    R,
    new_attempt,
    read_attempts,
)

_LOG = logging.getLogger(__name__)
_STOPS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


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


def record_loss(job: Job, store: Store, since: Path, why: str = "") -> None:
    """Speaks for a job that failed without a word, as when cancelled in the queue. `since` dates it."""
    for part in job.parts:
        if not is_settled(read_attempts(store.study / part.folder, Execution) if part.folder else {}, False):
            record_loss(part, store, since, why)
    for member in job.members:
        if not (
            member.is_control
            or (
                member.planned
                and is_timed(read_attempts(store.study / member.folder, Execution), member.planned.variant)
            )
        ):
            record_loss(member, store, since, why)
    if job.kind in ("survey", "wait") or job.members or job.parts:
        return
    folder = store.study / job.folder
    own = [path for path in folder.glob(f"*/{RECORD}") if path.stat().st_mtime >= since.stat().st_mtime]
    if any(job.kind == "build" or load(path, Execution).status != "ok" for path in own):
        return
    reason = why or (
        "Its job was cancelled, killed or refused before it finished; Snakemake's log says which. "
        "Run the same command again to resume."
    )
    name = {"build": "build", "time": WARM_UP}.get(job.kind, OUTCOME)
    kind = BuildRecord if job.kind == "build" else Execution
    save(new_attempt(folder, name) / RECORD, kind("interrupted", now(), reason))
