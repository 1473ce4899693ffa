"""Counts a program's loops with the real gfortran and gcov, without a study."""

import subprocess
from pathlib import Path

from perfsweep.execute.counting import COUNTS, GCOV_OPTIONS
from perfsweep.execute.keeping import keep
from perfsweep.fortran.counted.counts import read_counts
from perfsweep.fortran.counted.reading import survey
from perfsweep.fortran.folder import Folder
from perfsweep.jobs.kinds.count import COUNTING_FLAGS
from tests.tools import need

FLAGS = ["-ffree-line-length-none", "-std=legacy", "-w"]


def counted(folder, text, *arguments, name="main.f90", optimisation="-O0", files=None):
    """The arguments of `survey`. `files` are further ones, for the text to include."""
    source = folder / "source"
    source.mkdir(parents=True)
    for each, content in {name: text, **(files or {})}.items():
        (source / each).write_text(content)
    command = [need("gfortran"), optimisation, *FLAGS, *COUNTING_FLAGS]
    subprocess.run([*command, "-c", name, "-o", "main.o"], cwd=source, check=True)
    subprocess.run([*command, "main.o", "-o", "main"], cwd=source, check=True)
    subprocess.run(["./main", *arguments], cwd=source, check=True, stdout=subprocess.DEVNULL)
    with (folder / COUNTS).open("w") as counts:
        subprocess.run(
            [need("gcov"), *GCOV_OPTIONS, source / "main.gcda"], cwd=source, check=True, stdout=counts
        )
    kept = keep([*command, name], name, Path("main.o"), source, source)
    return [kept], read_counts(folder / COUNTS), Folder(str(source))


def surveyed(folder, text, *arguments, **options):
    found = survey(*counted(folder, text, *arguments, **options))
    assert found.unread == []
    return found
