"""Sources scripts and loads modules, and returns the environment that they leave."""

import os
import re
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from perfsweep.config.variant import Step
from perfsweep.errors import PerfsweepError

#: Variables that change how fast a program runs. The user's own count as settings of a measurement,
#: and only these are ever recorded.
_TUNING = re.compile(
    r"(G?OMP|KMP|ACC|GOACC|NV_ACC|NVCOMPILER|CRAY_ACC|LIBOMPTARGET|HSA|AMD_SERIALIZE|MPICH|UCX|FI_CXI|MALLOC)_\w+"
    r"|(MKL|OPENBLAS|GOTO)_NUM_THREADS|CUDA_(LAUNCH_BLOCKING|MODULE_LOADING)|GFORTRAN_\w+"
)
_NOT_TUNING = re.compile(
    r"OMP_NUM_THREADS|\w+_(DIR|ROOT|HOME|PATH|FC|CC|CXX|VERSION|KEY|TOKEN|SECRET|PASSWORD)"
)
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
    r"Unable to locate a modulefile|Lmod has detected the following error|(?m:^\S*ERROR:)"
)
_FIND_MODULE = """\
type module >/dev/null 2>&1 || for init in "${MODULESHOME:-}/init/bash" \\
    /etc/profile.d/{z00_lmod,lmod,modules}.sh /usr/share/{lmod/lmod,modules,Modules}/init/bash; do
  [ -r "$init" ] && . "$init" && type module && break
done >/dev/null 2>&1"""
_MARK = "perfsweep-step-"
_PATIENCE = 600


class ShellError(PerfsweepError):
    """A module did not load, or a script failed."""


def tuning_variables(env: Mapping[str, str]) -> dict[str, str]:
    return {
        name: env[name] for name in sorted(env) if _TUNING.fullmatch(name) and not _NOT_TUNING.fullmatch(name)
    }


def base_environment(inherited: Mapping[str, str]) -> dict[str, str]:
    """This process's environment, with the tuning variables as they were when the study was planned."""
    dropped = {*_FOREIGN, *tuning_variables(os.environ)}
    return {name: value for name, value in os.environ.items() if name not in dropped} | dict(inherited)


def describe(step: Step) -> str:
    words = ["source", step.name] if step.action == "source" else ["module", step.action, step.name]
    return shlex.join(words)


def prepare(steps: Sequence[Step], env: Mapping[str, str], study: Path) -> dict[str, str]:
    if not steps:
        return dict(env)
    lines = ["exec 97>&1 1>&2", _FIND_MODULE]
    for index, step in enumerate(steps):
        located = Step("source", str(study.absolute() / step.name)) if step.action == "source" else step
        lines += [f"echo {_MARK}{index}", f"{describe(located)} 97>&- || exit"]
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
    pairs = (os.fsdecode(entry).partition("=") for entry in done.stdout.split(b"\0"))
    return {name: value for name, equals, value in pairs if equals and name not in ("_", "SHLVL", "PWD")}


def _failure(step: Step, log: str, status: int) -> ShellError:
    said = " ".join(log.split())[-300:] or f"exit status {status}"
    if step.action == "source":
        return ShellError(f"script '{step.name}' failed: {said}", remedy="Source it by hand to see why.")
    if "module: command not found" in log:
        remedy = "Remove the site's `modules`, or name a `script` that defines `module`."
        return ShellError(
            f"module '{step.name}' cannot {step.action}: there is no module command", remedy=remedy
        )
    remedy = "Check its name and order with `module avail`."
    return ShellError(f"module '{step.name}' failed to {step.action}: {said}", remedy=remedy)
