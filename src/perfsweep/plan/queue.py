"""The jobs that a study has in Slurm's queue, also from a call that was cut off."""

import os
import re
from collections.abc import Container, Mapping
from dataclasses import dataclass
from pathlib import Path

from perfsweep.plan.cluster import AT_START
from perfsweep.plan.detect import output_of
from perfsweep.store.files import load, save
from perfsweep.store.layout import Store
from perfsweep.store.plan import Job

_ENDED = (
    *("COMPLETED", "CANCELLED", "FAILED", "TIMEOUT", "OUT_OF_MEMORY"),
    *("DEADLINE", "BOOT_FAIL", "NODE_FAIL", "PREEMPTED"),
)
_NO_PLACE = re.compile(r"(?i)(max|grp)submit|submitjobs?limit")
#: Reasons for waiting that no other job's end removes.
_NEVER_ENDING = re.compile(
    r"(QOS|Assoc)Max\w+Per(Job|Node)\w*|QOSMin\w+|Partition(TimeLimit|Config)|BadConstraints|"
    r"DependencyNeverSatisfied|(QOS|Account)NotAllowed|InvalidQOS|InvalidAccount|"
    # A budget that is spent. One on RunMinutes is only in use.
    r"(Assoc|QOS)Grp\w*(?<!Run)Minutes(Limit)?"
)
#: Reasons for waiting that every queue has. Any other is said once.
_ORDINARY = ("None", "Priority", "Resources", "Dependency", "Prolog")
_NO_JOB_TO_WAIT_FOR = (
    "No job is queued whose end would make room, so the project may have used up its allocation, "
    "or `account` may be missing."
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

    @property
    def never_starts(self) -> bool:
        return bool(_NEVER_ENDING.fullmatch(self.reason))


def ask_queue(account: str = "") -> dict[str, Queued] | None:
    """The user's jobs that have not ended, or else the account's. None if Slurm does not answer."""
    owner = f"--account={account}" if account else f"--user={os.getuid()}"
    # Without --all it omits hidden partitions, and the user's SQUEUE_ variables would filter it further.
    command = ["squeue", owner, "--all", "--states=all", "--format=%i|%T|%r|%j"]
    env = {name: value for name, value in os.environ.items() if not name.startswith("SQUEUE_")}
    # The header tells an empty queue from no answer.
    rows = [line.split("|", 3) for line in output_of(command, env).splitlines()]
    alive = {row[0]: Queued(row[3], *row[1:3]) for row in rows[1:] if len(row) == 4 and row[1] not in _ENDED}
    return alive if rows else None


def unusual_waits(queue: Mapping[str, Queued], own: Container[str]) -> set[str]:
    """A sentence for each of these jobs that waits for something other than its turn."""
    return {
        f"Slurm job {number} waits, for the reason {job.reason}."
        for number, job in queue.items()
        if number in own and job.state == "PENDING" and job.reason not in _ORDINARY
    }


class Refusals:
    """Those that one job gets from sbatch."""

    def __init__(self) -> None:
        self._was_hopeless = False

    def final_reason(self, words: str, account: str) -> str:
        """Empty if it should try again, once another job has made room."""
        sentence = f"{words.rstrip('.')}."
        if not _NO_PLACE.search(words):
            return sentence
        # A job may have ended just after the refusal, so one empty queue proves nothing.
        was_hopeless, self._was_hopeless = self._was_hopeless, not _may_free_a_place(account)
        return f"{sentence} {_NO_JOB_TO_WAIT_FOR}" if was_hopeless and self._was_hopeless else ""


def _may_free_a_place(account: str) -> bool:
    """Whether a job is queued whose end could lift a submit limit. The one that holds this process cannot."""
    queues = [ask_queue(), ask_queue(account) if account else {}]
    return any(queue is None or queue.keys() - {AT_START.get("SLURM_JOB_ID")} for queue in queues)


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
