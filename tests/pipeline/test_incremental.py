"""`incremental: true`, with real builds."""

import os
import shutil
import subprocess

import pytest

from perfsweep.store.records import BuildRecord, read_attempts
from tests.pipeline.direct import measure
from tests.pipeline.harness import needs_gfortran
from tests.tools import need

pytestmark = needs_gfortran

MAKEFILE = """\
app: main.o part.o
\t$(FC) -o app main.o part.o
%.o: %.f90
\t$(FC) $(FFLAGS) -c $<
"""
CMAKE = """\
cmake_minimum_required(VERSION 3.13)
project(app Fortran)
add_library(part SHARED part.f90)
add_executable(app main.f90)
target_link_libraries(app part)
set_target_properties(app PROPERTIES LINK_FLAGS -Wl,--disable-new-dtags)
"""
MAIN = "real :: x(99)\ncall random_number(x)\nprint *, 'n =', number(), sum(x + 1) > 0\nend\n"


def configure(study, build="make", binary="app", incremental="true", flags="-O2"):
    application = f"source: app, build: '{build}', binary: {binary}, incremental: {incremental}"
    study.configure(
        f"applications: {{a: {{{application}, figures: {{n: 'n = *(\\d+)'}}}}}}\n",
        "experiments:\n",
        f"  e: {{application: a, setups: cpu_serial, flags: {flags}, repeats: 1, profilers: []}}",
    )


def edit(study, number):
    """With an old date, as after `git stash` or `cp -p`."""
    os.utime(study.write("app/part.f90", f"function number()\nnumber = {number}\nend\n"), (1e9, 1e9))


@pytest.fixture
def edited(study):
    for name, text in {"Makefile": MAKEFILE, "CMakeLists.txt": CMAKE, "main.f90": MAIN, "notes": ""}.items():
        (study.folder / "app").mkdir(exist_ok=True)
        (study.folder / "app" / name).write_text(text)
    edit(study, 1)
    configure(study)
    return study


def built(study):
    """The run, and the attempt at its build."""
    (run,) = measure(study).values()
    attempt = read_attempts((study.folder / run.context.source_folder).parents[1], BuildRecord)["build"]
    return run, attempt


@pytest.mark.parametrize(
    ("build", "binary"), [("make", "app"), ("cmake -B out && cmake --build out", "out/app")]
)
def test_an_edit_compiles_one_file_and_gives_the_code_of_a_clean_build(edited, build, binary):
    need(build.split()[0])
    configure(edited, build, binary)
    _, first = built(edited)
    edit(edited, 2)
    run, second = built(edited)
    log = (second.folder / "build.log").read_text()
    assert (run.figures["n"].values, "part.f90" in log, "main.f90" in log) == ([2], True, False)
    assert any("main.f90" in each.location for each in run.profile.remarks)
    assert subprocess.check_output(first.folder / first.record.binary).split()[2] == b"1"

    configure(edited, build, binary, incremental="false")
    shutil.rmtree(second.folder.parent)
    _, clean = built(edited)
    assert "build" not in clean.record.provenance
    assert clean.record.identity == second.record.identity != first.record.identity


@pytest.mark.parametrize(
    "change",
    [
        lambda study: configure(study, flags="-O1"),
        lambda study: (study.folder / "app/notes").unlink(),
        lambda study: (study.folder / "app/Makefile").write_text(f"{MAKEFILE}\n"),
        lambda study: next(study.results.glob("store/builds/*/build.0/finished.json")).unlink(),
        lambda study: next(study.results.glob("store/builds/*/build.0/source/main.o")).unlink(),
        lambda study: study.perfsweep("remeasure", "--builds"),
    ],
    ids=["flags", "deleted", "rules", "interrupted", "purged", "remeasure"],
)
def test_what_make_could_miss_gives_a_clean_build(edited, change):
    built(edited)
    change(edited)
    edit(edited, 2)
    assert built(edited)[1].record.provenance["build"] == "clean"


def test_a_typing_error_costs_no_clean_build_and_leaves_no_old_program(edited):
    configure(edited, "make || true")
    built(edited)
    edit(edited, "1 +")
    assert built(edited)[0].status == "build_failed"
    edit(edited, 3)
    run, attempt = built(edited)
    assert (run.figures["n"].values, attempt.record.provenance["build"]) == ([3], "incremental")


def test_a_command_that_cannot_be_given_twice_builds_afresh(edited):
    configure(edited, "mkdir out && make")
    built(edited)
    edit(edited, 2)
    assert built(edited)[0].figures["n"].values == [2]
