"""Takes the status `ok` from a run."""

from perfsweep.answers.check import Fault
from perfsweep.collect.printed import Output
from perfsweep.collect.run import Run, Status
from perfsweep.execute.logs import tail


def leave_unjudged(run: Run, reason: str) -> None:
    """A check that the study asks for could not be made."""
    run.status, run.reason = "unjudged", reason


def condemn(run: Run, fault: Fault, output: Output, status: Status = "wrong_answer") -> None:
    run.status, run.reason = status, fault.reason
    if fault.file:
        path = output.folder / fault.file
        run.log, run.log_tail = output.store.relative(path), tail(path, 2000)
