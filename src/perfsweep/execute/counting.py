"""Runs a build that counts its own branches, and has gcov write the counts down beside the run."""

import shutil
import subprocess
from pathlib import Path

from perfsweep.execute.attempts import attempt_in
from perfsweep.execute.runner import Options, Runner
from perfsweep.store.plan import SLOWDOWN
from perfsweep.store.records import OUTCOME, Execution

#: gcov's JSON, with one object file to a line.
COUNTS = "counts.jsonl"
GCOV_OPTIONS = ("--json-format", "--branch-probabilities", "--stdout")
_NO_COUNTS = (
    "The counting run wrote no counts. The build has to compile with `$FC`, "
    "and the program has to end by itself, not by a signal."
)


def run_counted(runner: Runner, folder: Path, compiler: str) -> None:
    with attempt_in(folder, OUTCOME, Execution) as attempt:
        record, raw = attempt.record, (attempt.folder / "counts").absolute()
        runner.run(
            attempt, Options(env={"GCOV_PREFIX": str(raw), "GCOV_PREFIX_STRIP": "0"}, slowdown=SLOWDOWN)
        )
        if attempt.ok:
            record.reason = _convert(
                raw, runner, compiler.replace("gfortran", "gcov"), attempt.folder / COUNTS
            )
            record.status = "failed" if record.reason else "ok"
            shutil.rmtree(attempt.folder / "run", ignore_errors=True)
        shutil.rmtree(raw, ignore_errors=True)


def _convert(raw: Path, runner: Runner, command: str, target: Path) -> str:
    """gcov wants the compiler's notes beside the counts. Returns why it failed, if it did."""
    built, files = runner.build.folder.absolute(), []
    for path in sorted(raw.rglob("*.gcda")):
        notes = built / str(path.with_suffix(".gcno")).rpartition(f"/{built.parent.name}/{built.name}/")[2]
        if notes.exists():
            path.with_suffix(".gcno").symlink_to(notes)
            files.append(str(path.relative_to(raw)))
    if not files:
        return _NO_COUNTS
    if not (gcov := shutil.which(command, path=runner.env.get("PATH"))):
        return f"{command} is not on PATH. It comes with GCC, and has to be of gfortran's version."
    with target.open("wb") as output:
        arguments = [gcov, *GCOV_OPTIONS, *(f"./{name}" for name in files)]
        done = subprocess.run(
            arguments, cwd=raw, env=runner.env, stdout=output, stderr=subprocess.PIPE, text=True
        )
    return f"{command} failed: {done.stderr.strip():.300}" if done.returncode else ""
