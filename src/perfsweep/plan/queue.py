"""The jobs that a study has in Slurm's queue, also from a call that was cut off."""

import os
from dataclasses import dataclass
from pathlib import Path

from perfsweep.plan.detect import output_of
from perfsweep.store.files import load, save
from perfsweep.store.layout import Store
from perfsweep.store.plan import Job

_ENDED = (
    *("COMPLETED", "CANCELLED", "FAILED", "TIMEOUT", "OUT_OF_MEMORY"),
    *("DEADLINE", "BOOT_FAIL", "NODE_FAIL", "PREEMPTED"),
)


@dataclass
class Submitted:
    slurm_id: str
    #: Slurm's name for it. Numbers come round again.
    name: str
    title: str
    #: The ids of its builds and tasks.
    work: list[str]


@dataclass(frozen=True)
class Queued:
    name: str
    state: str
    reason: str


def ask_queue() -> dict[str, Queued] | None:
    """The user's jobs that have not ended. None if Slurm does not answer, which the header tells."""
    command = ["squeue", f"--user={os.getuid()}", "--states=all", "--format=%i|%T|%r|%j"]
    rows = [line.split("|", 3) for line in output_of(command, os.environ).splitlines()]
    alive = {row[0]: Queued(row[3], *row[1:3]) for row in rows[1:] if len(row) == 4 and row[1] not in _ENDED}
    return alive if rows else None


def note_submission(job: Job, slurm_id: str, name: str, store: Store) -> None:
    work = [each.id for each in job.own_work]
    save(_folder(store) / f"{slurm_id}.json", Submitted(slurm_id, name, job.title, work))


def still_queued(store: Store, forget: bool = False) -> list[tuple[Submitted, Queued]]:
    """With `forget`, the notes on jobs that have ended are removed."""
    notes = {path: load(path, Submitted) for path in sorted(_folder(store).glob("*.json"))}
    if not notes or (queue := ask_queue()) is None:
        return []
    alive = []
    for path, note in notes.items():
        if note.slurm_id in queue and queue[note.slurm_id].name == note.name:
            alive.append((note, queue[note.slurm_id]))
        elif forget:
            path.unlink()
    return alive


def waiting_for(note: Submitted) -> Job:
    title = f"Wait for Slurm job {note.slurm_id}: {note.title}"
    return Job(
        f"wait-{note.slurm_id}", "wait", title, "an earlier call submitted it", 60, slurm_id=note.slurm_id
    )


def _folder(store: Store) -> Path:
    return store.cache / "submitted"
