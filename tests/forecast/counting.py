"""Counts a program's loops with the real gfortran and gcov, without a study."""

import json
import subprocess

from perfsweep.collect.counted import read_counts
from perfsweep.execute.compiler_shim import COMPILED
from perfsweep.execute.counting import COUNTS, GCOV_OPTIONS
from perfsweep.fortran.folder import Folder
from perfsweep.fortran.nests import survey
from perfsweep.jobs.kinds.count import COUNTING_FLAGS
from tests.tools import need


def surveyed(folder, text, *arguments, name="main.f90", optimisation="-O0"):
    source = folder / "source"
    source.mkdir(parents=True)
    (source / name).write_text(text)
    (folder / COMPILED).write_text(json.dumps([name, []]))
    flags = [optimisation, "-ffree-line-length-none", "-std=legacy", *COUNTING_FLAGS]
    subprocess.run([need("gfortran"), name, *flags, "-o", "main"], cwd=source, check=True)
    subprocess.run(["./main", *arguments], cwd=source, check=True, stdout=subprocess.DEVNULL)
    with (folder / COUNTS).open("w") as counts:
        subprocess.run(
            [need("gcov"), *GCOV_OPTIONS, *source.glob("*.gcda")], cwd=source, check=True, stdout=counts
        )
    return survey(Folder(str(source)), read_counts(folder / COUNTS, folder))
