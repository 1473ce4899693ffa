"""Sources scripts and loads modules, and returns the environment that they leave."""

import os
import re
import shlex
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from perfsweep.confidential import is_hidden, is_secret, recordable
from perfsweep.config.variant import Step
from perfsweep.errors import PerfsweepError
from perfsweep.store.outside import is_system_file

#: Variables that change how fast a program runs. The user's own count as settings of a measurement,
#: and only these are ever recorded.
_TUNING = re.compile(
    r"(G?OMP|KMP|ACC|GOACC|NV_ACC|NVCOMPILER|CRAY_ACC|LIBOMPTARGET|HSA|AMD_SERIALIZE|MPICH|UCX|FI_CXI|MALLOC)_\w+"
    r"|(MKL|OPENBLAS|GOTO)_NUM_THREADS|CUDA_(LAUNCH_BLOCKING|MODULE_LOADING)|GFORTRAN_\w+"
)
_NOT_TUNING = re.compile(r"OMP_NUM_THREADS|\w+_(DIR|ROOT|HOME|PATH|FC|CC|CXX|VERSION)")
#: An enclosing make, or Snakemake, sets these for its own children.
_FOREIGN = (
    "MAKEFLAGS",
    "MFLAGS",
    "MAKELEVEL",
    "OMP_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMEXPR_NUM_THREADS",
)
_MODULE_ERROR = re.compile(
    r"Unable to locate a modulefile|Lmod has detected the following error|(?m:^\S*ERROR:|^stack traceback:)"
)
_FIND_MODULE = """\
type module >/dev/null 2>&1 || for init in "${MODULESHOME:-}/init/bash" \\
    /etc/profile.d/{z00_lmod,lmod,modules}.sh /usr/share/{lmod/lmod,modules,Modules}/init/bash; do
  [ -r "$init" ] && . "$init" && type module && break
done >/dev/null 2>&1"""
#: Before each command, notes the file that it is in.
_TRACE = """\
perfsweep_files=(); perfsweep_last=; set -T
trap 'case ${BASH_SOURCE[0]:-} in "$perfsweep_last") ;; /*) perfsweep_files+=("${BASH_SOURCE[0]}");;
  *) perfsweep_files+=("$PWD/${BASH_SOURCE[0]:-}");; esac; perfsweep_last=${BASH_SOURCE[0]:-}' DEBUG"""
_TRACED = r"""trap - DEBUG; printf '%s\0' "${perfsweep_files[@]:-}" >&97"""
#: Carries a stack limit that a script has set, as `ulimit -s` prints it.
STACK = "PERFSWEEP_STACK"
_MARK = "perfsweep-step-"
_PATIENCE = 600


class ShellError(PerfsweepError):
    """A module did not load, or a script failed."""


def tuning_variables(env: Mapping[str, str]) -> dict[str, str]:
    names = (name for name in sorted(env) if _TUNING.fullmatch(name) and not _NOT_TUNING.fullmatch(name))
    return {name: env[name] for name in names if not is_secret(name)}


def base_environment(inherited: Mapping[str, str]) -> dict[str, str]:
    """This process's environment, with the tuning variables as they were when the study was planned."""
    dropped = {*_FOREIGN, *tuning_variables(os.environ)}
    env = {name: value for name, value in os.environ.items() if name not in dropped} | dict(inherited)
    for name in (name for name, value in inherited.items() if is_hidden(value)):
        env[name] = os.environ.get(name, "")
        if recordable(env[name]) != inherited[name]:
            remedy = "Set it as it was, or run snakemake again."
            raise ShellError(f"{name} is not as it was when the study was planned", remedy=remedy)
    return env


def describe(step: Step) -> str:
    words = ["source", step.name] if step.action == "source" else ["module", step.action, step.name]
    return shlex.join(words)


def prepare(
    steps: Sequence[Step], env: Mapping[str, str], study: Path, sourced: list[str] | None = None
) -> dict[str, str]:
    """`sourced` takes the paths of the user's files that the scripts source in their turn."""
    if not steps:
        return dict(env)
    began = time.time()
    tracing = sourced is not None and any(step.action == "source" for step in steps)
    lines = ["exec 97>&1 1>&2", "perfsweep_stack=$(ulimit -s)", _FIND_MODULE]
    if tracing:
        lines.append(_TRACE)
    for index, step in enumerate(steps):
        located = Step("source", str(study.absolute() / step.name)) if step.action == "source" else step
        lines += [f"echo {_MARK}{index}", f"{describe(located)} 97>&- || exit"]
    lines.append(f'[ "$(ulimit -s)" = "$perfsweep_stack" ] || export {STACK}=$(ulimit -s)')
    if tracing:
        lines.append(_TRACED)
    command = ["bash", "-c", "\n".join([*lines, "command -p env -0 >&97"])]
    try:
        done = subprocess.run(
            command, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PATIENCE
        )
    except subprocess.TimeoutExpired as error:
        cause = f"modules and scripts did not finish loading in {_PATIENCE} s"
        raise ShellError(cause, remedy="Check that no script waits for input.") from error
    logs = re.split(rf"{_MARK}\d+\n", done.stderr.decode(errors="replace"))[1:]
    for index, (step, log) in enumerate(zip(steps, logs, strict=False)):
        # Old versions of `module` exit 0 after an error, and so does a script that goes on after one.
        if _MODULE_ERROR.search(log) or (index == len(logs) - 1 and not done.stdout):
            raise _failure(step, log, done.returncode)
    entries = list(map(os.fsdecode, done.stdout.split(b"\0")))
    if sourced is not None:
        own = {os.path.normpath(study.absolute() / step.name) for step in steps}
        paths = {os.path.normpath(entry) for entry in entries if entry.startswith("/")} - own
        # What a script writes and then sources is no input.
        sourced += sorted(
            path
            for path in paths
            if not is_system_file(path) and Path(path).is_file() and Path(path).stat().st_mtime < began - 0.01
        )
    pairs = (entry.partition("=") for entry in entries if not entry.startswith("/"))
    return {name: value for name, equals, value in pairs if equals and name not in ("_", "SHLVL", "PWD")}


def _failure(step: Step, log: str, status: int) -> ShellError:
    # Lmod explains at length, and says what to load first.
    error = _MODULE_ERROR.search(log)
    words = " ".join(log[error.start() if error and "Lmod" in error[0] else 0 :].split())
    said = (words[:3000] if words.startswith("Lmod") else words[-300:]) or f"exit status {status}"
    if step.action == "source":
        return ShellError(f"script '{step.name}' failed: {said}", remedy="Source it by hand to see why.")
    if "module: command not found" in log:
        remedy = "Remove the site's `modules`, or name a `script` that defines `module`."
        return ShellError(
            f"module '{step.name}' cannot {step.action}: there is no module command", remedy=remedy
        )
    remedy = "Check its name and order with `module avail`."
    return ShellError(f"module '{step.name}' failed to {step.action}: {said}", remedy=remedy)
