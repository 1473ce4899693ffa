"""Runs a program once in each directed rounding mode, to see how far right answers can lie apart."""

from pathlib import Path

from perfsweep.execute.attempts import attempt_in
from perfsweep.execute.logs import last_words
from perfsweep.execute.process import Limits, run_process
from perfsweep.execute.runner import Options, Runner
from perfsweep.plan.pending import SLOWDOWN
from perfsweep.store.records import BUILD_LOG, OUTCOME, ROUNDING_MODES, Attempt, Execution, read_attempts

#: A site's `cc` may be a wrapper that links MPI. gfortran compiles C too.
_COMPILE = (
    'for cc in gcc cc gfortran; do "$cc" -shared -fPIC -DMODE="$1" "$2" -o "$3" -lm && exit; done; exit 1'
)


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
    folder, library = attempt.folder, f"round-{mode}.so"
    source = str(Path(__file__).with_suffix(".c"))
    command = ["sh", "-c", _COMPILE, "sh", f"FE_{mode.upper()}", source, library]
    if run_process(command, folder, runner.env, [folder / BUILD_LOG], Limits(120, 2**20)).status:
        said = last_words(folder / BUILD_LOG, folder)
        attempt.record.reason = f"It needs a C compiler on the node, and none worked: {said}."
        return
    # LD_PRELOAD splits at blanks, which a study's path may hold, so the library is found by its name.
    found = {"LD_PRELOAD": library, "LD_LIBRARY_PATH": str(folder.absolute())}
    env = {name: ":".join(filter(None, [value, runner.env.get(name)])) for name, value in found.items()}
    runner.run(attempt, Options(env=env, slowdown=SLOWDOWN))
