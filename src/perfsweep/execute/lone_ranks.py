"""Notices ranks that each start as a world of their own, and so each solve the whole problem."""

import os
import re
import shutil
import sys
from pathlib import Path

from perfsweep.execute.attempts import now
from perfsweep.execute.logs import tail
from perfsweep.execute.runner import Options, Runner
from perfsweep.plan.dependencies import linked_libraries
from perfsweep.store.records import STDOUT, Attempt, Execution

#: The C library, and not its Fortran bindings or Cray's libmpi_gtl.
_MPI = re.compile(r"lib(mpi|mpich|mpi_abi|mpi_(cray|gnu|nvidia|amd|aocc|intel)\w*)\.so[.\d]*")


def check_world(runner: Runner, attempt: Attempt[Execution]) -> None:
    """Fails an execution that went well, if the same launch gives its MPI library a smaller world."""
    ranks = runner.variant.ranks
    if ranks == 1 or not (library := _mpi_library(runner, attempt.record)):
        return
    sizes = _world_sizes(runner, library, attempt.folder / "world")
    if sizes and min(sizes) < ranks:
        launcher = runner.planned.launch.launcher
        pmi = next((f" with {word}" for word in launcher if word.startswith("--mpi=")), "")
        step = (
            "Set the site's `mpi.pmi` to what that library needs; `srun --mpi=list` shows the choices."
            if launcher[0] == "srun"
            else "Build the program with the MPI that mpirun belongs to, or load the module of its own."
        )
        attempt.record.status = "failed"
        attempt.record.reason = (
            f"Under {launcher[0]}{pmi}, {Path(library).name} sees a world of {min(sizes)} and not of {ranks} "
            f"ranks, so the ranks do not share the work. {step}"
        )


def _mpi_library(runner: Runner, record: Execution) -> str:
    """A script links none, but the program that it starts was seen to load one."""
    linked = linked_libraries(runner.build.folder / runner.build.record.binary, runner.env)
    loaded = (about.rpartition(" (")[0] for about in record.libraries.values())
    return next((path for path in (*linked, *loaded) if _MPI.fullmatch(Path(path).name)), "")


def _world_sizes(runner: Runner, library: str, folder: Path) -> list[int]:
    """Empty if the library cannot be started from Python, which says nothing about the program."""
    command = [sys.executable, "-I", "-S", str(Path(__file__).with_name("world.py")), library]
    paths = (env.get("LD_LIBRARY_PATH") for env in (runner.env, os.environ))
    # With GPU support on, Cray's MPICH aborts unless a second library is linked.
    env = {"LD_LIBRARY_PATH": ":".join(filter(None, paths)), "MPICH_GPU_SUPPORT_ENABLED": "0"}
    wrapped = dict.fromkeys(range(runner.variant.ranks), (command, env))
    folder.mkdir()
    try:
        runner.run(Attempt(folder, Execution("failed", now())), Options(wrapped, needs_inputs=False))
        return [int(size) for size in re.findall(r"world of (\d+)", tail(folder / STDOUT))]
    finally:
        shutil.rmtree(folder, ignore_errors=True)
