"""Runs a program once in each directed rounding mode, to see how far right answers can lie apart."""

from pathlib import Path

from perfsweep.execute.attempts import attempt_in
from perfsweep.execute.runner import Options, Runner
from perfsweep.native.libraries import NoCompilerError, build_library, preloading
from perfsweep.plan.pending import SLOWDOWN
from perfsweep.store.records import OUTCOME, ROUNDING_MODES, Attempt, Execution, read_attempts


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
    try:
        library = build_library("rounding", [f"-DMODE=FE_{mode.upper()}", "-lm"], runner.store, runner.env)
    except NoCompilerError as error:
        attempt.record.reason = f"{error}."
    else:
        runner.run(attempt, Options(env=preloading(library, runner.env), slowdown=SLOWDOWN))
