"""Times a job's variants in rounds, so that a change in the machine's speed meets them all alike."""

import itertools
import random
import shutil
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from perfsweep.config.variant import LOOKS, Variant
from perfsweep.errors import PerfsweepError, StoreError
from perfsweep.execute.attempts import Interrupted, attempt_in
from perfsweep.execute.timing import Timer
from perfsweep.store.layout import CONTROLS, Store
from perfsweep.store.outputs import thin
from perfsweep.store.plan import Job
from perfsweep.store.progress import Executions, counted_repeats, is_timed, missing_repeats
from perfsweep.store.records import OUTCOME, Execution, read_attempts

#: An execution is started only if this many times its longest so far is left of the job's time.
_RESERVE = 1.5


@dataclass(eq=False)
class Member:
    job: Job
    variant: Variant
    store: Store
    folder: Path
    #: Where it is timed as a control.
    controls_folder: Path
    executions: Executions
    controls: Executions
    failed: bool = False
    #: Set once it has run in this job.
    timer: Timer | None = field(default=None, repr=False)

    @classmethod
    def of(cls, job: Job, store: Store, controls_folder: Path | None = None) -> "Member":
        assert job.planned
        folder = store.study / job.folder
        controls = controls_folder or folder.with_name(CONTROLS)
        stored = read_attempts(folder, Execution), read_attempts(controls, Execution)
        return cls(job, job.planned.variant, store, folder, controls, *stored)

    @property
    def lacks_repeats(self) -> bool:
        return not (self.failed or self.job.is_control or is_timed(self.executions, self.variant))


class Referee(Protocol):
    """The statistics, which belong to a later layer."""

    def controls(self, timed: list[Member], members: list[Member]) -> list[Member]:
        """Those that have to run in this round too, for the verdicts on the members just timed."""

    def is_settled(self, member: Member, members: list[Member]) -> bool:
        """Whether more repeats could not change its verdicts."""


class Rounds:
    def __init__(
        self, members: list[Member], timer_for: Callable[[Member, Path], Timer], seconds: float | None
    ) -> None:
        """`seconds` is the job's time limit, if the work may outlast it."""
        self.members, self.timer_for, self.seconds = members, timer_for, seconds
        self.began, self.token = time.monotonic(), uuid.uuid4().hex[:8]
        self.order: list[Member] = []
        self.has_run = False

    def run(self, referee: Referee) -> None:
        controls: list[Member] = []
        for member in self.members:
            self._close_if_settled(member, referee)
        for number in itertools.count(1):
            due = [member for member in self.members if member.lacks_repeats]
            if not due or not self.play(number, [*due, *controls]):
                return
            # One repeat is enough to tell whether a verdict is in doubt, so the control joins this round.
            wanted = referee.controls(due, self.members)
            late = [member for member in wanted if member not in (*due, *controls)]
            self.order = [*(member for member in self.order if member not in late), *late]
            if not all(self._time(member, number) for member in late):
                return
            for member in due:
                self._close_if_settled(member, referee)
            controls = referee.controls([each for each in due if each.lacks_repeats], self.members)
            controls = [member for member in controls if not member.lacks_repeats]

    def play(self, number: int, players: list[Member]) -> bool:
        """False once the job's time is up. An even round mirrors the one before, which cancels a trend."""
        self.order = random.sample(self.members, len(self.members)) if number % 2 else self.order[::-1]
        playing = set(players)
        return all(self._time(member, number) for member in self.order if member in playing)

    def _time(self, member: Member, number: int) -> bool:
        if not self._has_time_for(member):
            return False
        self.has_run = True
        repeat = member.lacks_repeats
        folder, known = (
            (member.folder, member.executions) if repeat else (member.controls_folder, member.controls)
        )
        most = member.variant.schedule.most_repeats
        name = missing_repeats(known, most)[0] if repeat else f"control-{len(known) + 1}"
        try:
            if member.timer is None:
                member.timer = self.timer_for(member, folder)
            attempt = member.timer.time(folder, name, f"{self.token}-{number}")
        except (Interrupted, StoreError):
            raise
        except PerfsweepError:
            # It is on record, and must not cost the others their repeats.
            member.failed = True
            return True
        member.failed = not attempt.ok
        if attempt.ok:
            known[name] = attempt
            if not (repeat or member.variant.scoring.rank_by):
                shutil.rmtree(attempt.folder / "run", ignore_errors=True)
            elif member.variant.answer.keep_outputs == "one" and not (repeat and name == "repeat-1"):
                thin(attempt.folder, member.executions["repeat-1"].folder, member.variant)
        return True

    def _has_time_for(self, member: Member) -> bool:
        if self.seconds is None or not self.has_run:
            return True
        runs = 1 + (member.timer.warm_ups_left if member.timer else member.variant.schedule.warmup)
        known = [attempt.record.seconds for attempt in member.executions.values() if attempt.record.seconds]
        needed = (
            _RESERVE * runs * max(known)
            if known
            else min(runs * member.variant.invocation.timeout, self.seconds / 2)
        )
        return time.monotonic() - self.began + needed < self.seconds

    def _close_if_settled(self, member: Member, referee: Referee) -> None:
        if member.variant.schedule.auto_repeats and member.lacks_repeats:
            count = len(counted_repeats(member.executions, member.variant))
            if count == LOOKS[-1] or (count in LOOKS and referee.is_settled(member, self.members)):
                with attempt_in(member.folder, OUTCOME, Execution) as attempt:
                    attempt.record.status = "ok"
                member.executions[OUTCOME] = attempt
