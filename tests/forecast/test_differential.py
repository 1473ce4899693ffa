"""Each random loop that is called parallel gives the serial answer, with its directives and reversed.

PERFSWEEP_LOOPS sets how many are tried.
"""

import os
import re
import subprocess

import pytest

from perfsweep.fortran.syntax.brackets import split
from perfsweep.report.directives import directives_of, wrapped
from tests.forecast.counting import FLAGS, surveyed
from tests.forecast.random_loops import program

IN_ONE_PROGRAM = 125
PROGRAMS = int(os.environ.get("PERFSWEEP_LOOPS", 2 * IN_ONE_PROGRAM)) // IN_ONE_PROGRAM
SPOILED = {"d": "d%x", "means": "means%x", "c": "c%h"}


def answers(folder, lines, *flags):
    (folder / "changed.f90").write_text("\n".join(lines))
    command = ["gfortran", *FLAGS, *flags, "-foffload=disable", "changed.f90", "-o", "changed"]
    built = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr[:3000]
    env = os.environ | {"OMP_NUM_THREADS": "3", "OMP_WAIT_POLICY": "passive"}
    return subprocess.check_output(["./changed"], cwd=folder, env=env, text=True).splitlines()


def with_directives(lines, nests):
    lines = [*lines]
    for level, acc, omp in (each for nest in nests for each in directives_of(nest)):
        if not level.preparation:
            pasted = [*wrapped("!$acc", acc, False), *wrapped("!$omp", omp, False)]
            lines[level.line - 1] = "\n".join([*pasted, lines[level.line - 1]])
    return lines


def backwards(lines, levels):
    """What is private is spoiled for each iteration. The one whose values are needed stays the last."""
    lines = [*lines]
    for level in levels:
        first, last, step = [*split(lines[level.line - 1].partition("=")[2]), "1"][:3]
        kept = [name for name in level.clauses.last if name != level.name]
        turn = "merge(count_ - 1, count_ - 1 - turn_, turn_ == count_)" if kept else "count_ - turn_"
        spoil = "".join(f"{SPOILED.get(name, name)} = 7\n" for name in level.clauses.private if name != "pc")
        lines[level.line - 1] = (
            f"block\ninteger :: first_, count_, turn_\nfirst_ = {first}\n"
            f"count_ = max(0, ({last} - first_ + ({step})) / ({step}))\ndo turn_ = 1, count_\n"
            f"{level.name} = first_ + ({step}) * ({turn})\n{spoil}"
            + "".join(f"{SPOILED.get(name, name)} = 9\n" for name in kept)
        )
        index = f"first_ + ({step}) * count_" if level.name in level.clauses.last else "77"
        lines[level.last - 1] += f"\n{spoil}{level.name} = {index}\nend block"
    return lines


@pytest.mark.parametrize("seed", range(PROGRAMS))
def test_parallel_loops_give_the_serial_answer(tmp_path, seed):
    text, start = program(seed, IN_ONE_PROGRAM)
    lines, sources = text.split("\n"), re.findall(r"(?s)d%x = 0\n(.*?call show)", text)

    nests = [nest for nest in surveyed(tmp_path, text).nests if nest.first >= start]

    kernels = [nest for nest in nests if nest.is_kernel]
    loops = {level.line: level for nest in nests for level in nest.levels if level.form == "do"}
    parallel = [level for level in loops.values() if level.parallel == "yes"]
    print(f"{len(parallel)} of {len(loops)} loops are parallel")
    assert 0.25 < len(parallel) / len(loops) < 0.75
    serial = subprocess.check_output([tmp_path / "source/main"], text=True).splitlines()
    trials = {
        "reversed": answers(tmp_path, backwards(lines, parallel)),
        "OpenMP": answers(tmp_path, with_directives(lines, kernels), "-fopenmp"),
        "OpenACC": answers(tmp_path, with_directives(lines, kernels), "-fopenacc"),
    }
    wrong = [
        f"{trial}:\n{source}"
        for trial, printed in trials.items()
        for source, ours, theirs in zip(sources, printed, serial, strict=True)
        if ours != theirs
    ]
    assert not wrong, "\n".join(wrong)
