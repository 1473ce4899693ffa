"""Times two stored variants again, side by side, where drift could explain their difference."""

import dataclasses
import itertools
import os
import sys
from collections.abc import Callable
from pathlib import Path

from perfsweep.config.variant import LOOKS
from perfsweep.errors import PerfsweepError
from perfsweep.execute.attempts import Interrupted
from perfsweep.execute.rounds import Member
from perfsweep.jobs.kinds.time import rounds_of
from perfsweep.jobs.pending import task_job
from perfsweep.plan.detect import detect_cpu
from perfsweep.store.files import digest
from perfsweep.store.locks import locked
from perfsweep.store.progress import last_failure
from perfsweep.store.records import Attempt, Execution, read_attempts
from perfsweep.workflow.referee import is_decided, sample_of
from perfsweep.workflow.sides import Side

Controls = list[list[Attempt[Execution]]]
#: With a fixed number of repeats, a slowdown that would fail the gate gets this many rounds to be settled.
MOST_FOR_THE_GATE = LOOKS[2]


class NoControl(PerfsweepError):
    """Says why, to follow a colon."""


def stored_controls(sides: list[Side]) -> Controls:
    return [list(read_attempts(folder, Execution).values()) for folder in _folders(sides)]


def time_controls(sides: list[Side], comparisons: int, is_unsettled: Callable[[], bool]) -> None:
    """Goes on from those that are stored."""
    members = []
    for side, folder in zip(sides, _folders(sides), strict=True):
        job = task_job(side.progress, side.planned, side.planned.timing)
        job = dataclasses.replace(job, is_control=True, comparisons=comparisons)
        members.append(Member.of(job, side.progress.store, folder))
    if _are_enough(members, is_unsettled):
        return
    for side in sides:
        _check_can_run(side)
    print(f"Timing {members[1].variant.id} again on both sides, as a control.", file=sys.stderr)
    rounds = rounds_of(members, None)
    try:
        with locked(members[1].store.lock("machine")):
            for number in itertools.count(1):
                rounds.play(number, members)
                for member in members:
                    if member.failed:
                        failure = last_failure(read_attempts(member.controls_folder, Execution))
                        raise NoControl(
                            f"it failed ({failure.record.reason.rstrip('.') if failure else 'to start'})"
                        )
                if _are_enough(members, is_unsettled):
                    return
    except (NoControl, Interrupted):
        raise
    except PerfsweepError as error:
        raise NoControl(f"{error.file} {error.cause}") from error


def _folders(sides: list[Side]) -> list[Path]:
    key = digest([side.repeats[0].record.started for side in sides])
    return [sides[1].progress.store.comparison(key) / name for name in ("before", "after")]


def _are_enough(members: list[Member], is_unsettled: Callable[[], bool]) -> bool:
    rounds = ({each.record.round for each in member.controls.values() if each.ok} for member in members)
    count = len(set.intersection(*rounds) - {""})
    variants = [member.variant for member in members]
    if not any(variant.schedule.auto_repeats for variant in variants):
        asked = min(variant.schedule.repeats for variant in variants)
        if count < asked:
            return False
        return count >= MOST_FOR_THE_GATE or (count in (asked, *LOOKS) and not is_unsettled())
    samples = {member: sample_of(member) for member in members}
    return count >= LOOKS[-1] or (count in LOOKS and is_decided(members[0], members[1], samples))


def _check_can_run(side: Side) -> None:
    planned, cpu = side.planned, side.repeats[0].record.hardware.cpu
    if not planned.variant.schedule.controls:
        raise NoControl("the study has `controls: false`")
    if not side.progress.is_whole(planned.timing.build):
        raise NoControl("a build has been deleted")
    if planned.allocation and "SLURM_JOB_ID" not in os.environ:
        raise NoControl("they ran through Slurm, so `perfsweep compare` has to run in a job like theirs")
    if not planned.launch.launcher and cpu and cpu.model != detect_cpu().model:
        raise NoControl(f"this machine's processor is not the {cpu.model} that one of them ran on")
