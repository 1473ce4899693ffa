import pytest

from benchmarks.blame import MIXED, write_parts
from perfsweep.search.culprit import flags_of, responsible
from tests.pipeline.direct import inquire
from tests.pipeline.harness import needs_gfortran

pytestmark = needs_gfortran


def blame(count, is_wrong):
    tests = []

    def are_wrong(items):
        tests.append(items)
        return is_wrong({*items})
        yield

    with pytest.raises(StopIteration) as end:
        next(responsible([*range(count)], are_wrong))
    return end.value.value, len(tests)


def test_any_one_of_a_hundred_takes_at_most_eight_builds():
    for planted in range(101):
        found, builds = blame(101, lambda items, planted=planted: planted in items)
        assert found == [planted]
        assert builds <= 8


def test_several_causes_are_all_named_and_a_pair_by_one_of_them():
    assert blame(50, lambda items: bool(items & {3, 4, 49}))[0] == [3, 4, 49]
    assert blame(50, lambda items: items >= {7, 30})[0] == [30]


def test_a_flag_keeps_its_argument():
    assert flags_of("-h fp3 -O2 --param a=1 '-DX=a b'") == ["-h fp3", "-O2", "--param a=1", "'-DX=a b'"]


@pytest.mark.parametrize("build", ["", "$FC $FFLAGS *.f90 -o parts"])
def test_the_flag_and_the_file_are_named(study, build):
    write_parts(study.folder / "parts", 2, planted=0)
    study.configure(MIXED.replace("-funroll-loops ", "") + "    repeats: 1\n    warmup: 0\n")
    if build:
        study.edit(MIXED.split("build: ")[1].partition("\n")[0], build)
    lines = inquire(study, "culprit", "one/cpu_serial/flags=fast").lines
    assert lines[0] == "Flags responsible: -ffast-math"
    assert "the answer is right, at" in lines[1]
    assert lines[-1] == "Files responsible: part000.f90"


def test_where_flags_are_not_the_cause_it_says_what_differs(study):
    study.write("parts/parts", '#!/bin/sh\necho "total = $OMP_NUM_THREADS"\n')
    config = MIXED.replace(
        "setups: cpu_serial", "setups: [cpu_serial, cpu_parallel]\n    threads: 2\n    repeats: 1"
    )
    study.configure(
        *(line for line in config.splitlines(True) if "build:" not in line and "flags:" not in line)
    )
    found = inquire(study, "culprit", "one/cpu_parallel")
    assert not found.is_found
    assert "setup (cpu_parallel against cpu_serial)" in found.lines[1]
    assert "The figure total is 2.0, but 1.0" in found.lines[2]
    assert "no culprit" in inquire(study, "culprit", "one/cpu_serial").lines[0]
