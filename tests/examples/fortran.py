"""Builds and runs the bundled Fortran programs."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from tests.tools import FLANGS, need

ROOT = Path(__file__).resolve().parents[2]
HOST_OPENMP = "-fopenmp -foffload=disable"
#: Threads that spin would starve each other on a busy machine.
_QUIET = {"OMP_NUM_THREADS": "1", "OMP_WAIT_POLICY": "passive", "CUDA_VISIBLE_DEVICES": ""}
_BUILD_VARIABLES = ("FC", "MPIFC", "FFLAGS", "HOST_FFLAGS", "OFFLOAD_FFLAGS", "LDFLAGS", "OFFLOAD", "MPI")


def flang():
    return need(*FLANGS)


def run(command, folder, *, check=True, **env):
    inherited = {name: value for name, value in os.environ.items() if name not in _BUILD_VARIABLES}
    done = subprocess.run(command, cwd=folder, env=inherited | _QUIET | env, capture_output=True, text=True)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def build(example, folder, *targets, **variables):
    need("gfortran")
    litter = shutil.ignore_patterns("*.o", "*.mod", example, "results", ".snakemake")
    shutil.copytree(ROOT / "examples" / example, folder, ignore=litter, dirs_exist_ok=True)
    run(["make", *targets], folder, **variables)
    return folder


def figures(done):
    return {name: float(value) for name, value in re.findall(r"(?m)^([a-z ]+) = *(\S+)", done.stdout)}
