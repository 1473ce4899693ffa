"""Runs a program once in each directed rounding mode, to see how far right answers can lie apart."""

from pathlib import Path

from perfsweep.execute.attempts import attempt_in
from perfsweep.execute.logs import last_words
from perfsweep.execute.preload import preloading
from perfsweep.execute.runner import Options, Runner
from perfsweep.plan.pending import SLOWDOWN
from perfsweep.store.records import BUILD_LOG, OUTCOME, ROUNDING_MODES, Attempt, Execution, read_attempts


def run_rounded(runner: Runner, folder: Path) -> None:
    attempts = read_attempts(folder, Execution)
    for mode in ROUNDING_MODES:
        if mode not in attempts or not attempts[mode].ok:
            with attempt_in(folder, mode, Execution) as attempts[mode]:
                _run(runner, attempts[mode], mode)
    with attempt_in(folder, OUTCOME, Execution) as outcome:
        if any(attempts[mode].ok for mode in ROUNDING_MODES):
            outcome.record.status = "ok"
        else:
            outcome.record.status = "not_measured"
            outcome.record.reason = attempts[ROUNDING_MODES[0]].record.reason


def _run(runner: Runner, attempt: Attempt[Execution], mode: str) -> None:
    if env := preloading("rounding", f"MODE=FE_{mode.upper()}", attempt.folder, runner.env):
        runner.run(attempt, Options(env=env, slowdown=SLOWDOWN))
    else:
        said = last_words(attempt.folder / BUILD_LOG, attempt.folder)
        attempt.record.reason = f"It needs a C compiler on the node, and none worked: {said}."
