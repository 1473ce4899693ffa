"""The way back from a generated line to the user's file, whichever compiler or profiler gave it."""

import subprocess

import pytest

from perfsweep.analysis.sources import locate
from perfsweep.collect.stacks.paths import call_paths
from perfsweep.readers.stacks import Frame, Stack
from perfsweep.table.profile import Region
from tests.fortran.sources import folder
from tests.made import make_run
from tests.tools import need

MACROS = """\
#  define DO_2D(L) DO jj = 1, nj ; DO ji = L, ni
#  define END_2D END DO ; END DO
"""
MODEL = """\
#include "loops.h90"
subroutine smooth(a, ni, nj)
#include "sizes.h"
#ifdef ICE
  real :: ice(ni)
  DO_2D(1)
    a(ji, jj) = ice(ji)
  END_2D
#endif
  DO_2D(2)
    a(ji, jj) = 0
  END_2D
  DO_2D(1)
    a(ji, jj) = 0
  END_2D
end subroutine
"""
FILES = {"src/model.F90": MODEL, "src/loops.h90": MACROS, "src/sizes.h": "\n\n  real :: a(ni, nj)\n"}


@pytest.fixture
def run(tmp_path):
    """Its build has linked the sources into one folder, and preprocessed them into another."""
    need("cpp")
    for each in ("given", "built"):
        folder(tmp_path / each, FILES)
    script = (
        "mkdir work pp; cd work; ln -s ../src/* .; cpp -P -traditional model.F90 | grep . > ../pp/model.f90; "
        "printf 'subroutine table\\nx = 1\\nend\\n' > ../pp/table.f90"
    )
    subprocess.run(script, shell=True, cwd=tmp_path / "built", check=True)
    return make_run("one", "one", source_folder=str(tmp_path / "built"), given_folder=str(tmp_path / "given"))


@pytest.mark.parametrize(
    ("symbol", "file", "line", "original"),
    [
        ("smooth_", "/elsewhere/pp/model.f90", 3, "src/model.F90:10"),
        ("smooth_", "pp/model.f90", 4, "src/model.F90:11"),
        ("smooth_", "model.f90", 7, "src/model.F90:14"),
        ("smooth_", "pp/model.f90", 2, "src/sizes.h:3"),
        ("smooth_", "work/model.F90", 11, "src/model.F90:11"),
        ("table_", "pp/table.f90", 2, "pp/table.f90:2 (generated)"),
    ],
)
def test_call_trees_and_findings_name_the_original(run, symbol, file, line, original):
    frame = Frame(symbol, "app")
    (path,) = call_paths(run, [Stack((frame,), "own", times={0: 1.0})], {frame: [(file, line)]})
    assert path[-1].location == original
    assert locate(run, Region("region", symbol, symbol, location=f"{file}:{line}")) == original


def test_of_two_versions_that_share_most_lines_the_compiled_one_is_the_original(tmp_path):
    shared = "".join(f"x{number} = {number}\n" for number in range(20))
    versions = {
        f"{name}.h": f"subroutine mix\n{shared}"
        + "".join(f"{name}{number} = 0\n" for number in range(9))
        + "end\n"
        for name in ("level", "neutral")
    }
    chooser = '#ifdef LEVEL\n#include "level.h"\n#endif\n#ifdef NEUTRAL\n#include "neutral.h"\n#endif\n'
    # The preprocessor drops these lines, which must not speak against the branch that holds all others.
    chooser = f"#ifdef MIXING\n/*\nChoose one.\n*/\n{chooser}#endif\n"
    for name in versions:
        built = folder(tmp_path / name, {**versions, "mix.F90": chooser, "pp/mix.f90": versions[name]})
        assert str(built.origins.of_line("pp/mix.f90", 7)) == f"{name}:7"
