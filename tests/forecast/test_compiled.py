"""The forecast reads the text that was compiled, and points at the lines that the user can edit."""

import shutil

import pytest

import perfsweep
from perfsweep.collect import surveying
from perfsweep.execute.keeping import KEPT
from perfsweep.store.layout import Store
from perfsweep.workflow.results import write_study_results
from tests.pipeline.direct import measure
from tests.pipeline.harness import Study
from tests.tools import needs

pytestmark = needs("gfortran", "gcov", "cpp")
#: Its loop is on line 12, and is a recurrence only with the header that is not compiled.
ROUTINE = """\
#include "options.h"
subroutine NAME(p, n)
#ifdef TIDES
  real(8) :: tide1
  real(8) :: tide2
  real(8) :: tide3
#endif
  integer :: n, k
  real(8) :: p(n)
  ! Each level is damped.
  p(1) = 0
  do k = 2, n
#ifdef IMPLICIT
    p(k) = p(k - 1) / 2
#else
    p(k) = p(k) / 2
#endif
  end do
end subroutine
"""
INCLUDING = """\
c     All of it is included.
      subroutine including(p, m)
      include 'state.inc'
      include 'loop.inc'
      end
"""
PREPROCESSED = ("chosen", "unchosen", "removed", "marked", "copied", "linked")
FILES = {
    **{f"model/{name}.F90": ROUTINE.replace("NAME", name) for name in PREPROCESSED},
    "model/inc/options.h": "#define IMPLICIT\n",
    "basin/options.h": "#undef IMPLICIT\n",
    "model/including.f": INCLUDING,
    "model/inc/state.inc": "c\n      parameter (n = 1000)\n      common t, q\n      integer*8 t(n), q(n)\n",
    "model/inc/loop.inc": "c     levels\n      do 10 k = 1, n\n   10 t(k) = t(k) + q(k)\n",
    "main.f90": "real(8) :: p(1000) = 1\n"
    + "".join(f"call {name}(p, 1000)\n" for name in (*PREPROCESSED, "including", "written"))
    + "print *, p(9)\nend\n",
    "build.sh": """\
set -e
mkdir work && cd work
$FC $FFLAGS -I../basin -I../model/inc -c ../model/chosen.F90
$FC $FFLAGS -I../model/inc -I../basin -c ../model/unchosen.F90 ../model/including.f
cpp -P -traditional -I../basin ../model/removed.F90 removed.f90
$FC $FFLAGS -c removed.f90 && rm removed.f90
cpp -traditional -I../basin ../model/marked.F90 marked.f90 && $FC $FFLAGS -c marked.f90
cpp -P -traditional -I../basin ../model/copied.F90 copied.f90 && $FC $FFLAGS -c "$PWD/copied.f90"
ln -s ../model/linked.F90 . && $FC $FFLAGS -I../basin -c linked.F90
printf 'subroutine written(p, n)\\nreal(8) p(n)\\np = p + 1\\nend\\n' > made.f90
$FC $FFLAGS made.f90 ../main.f90 *.o -o ../app
""",
}
STUDY = """\
applications:
  app: {source: app, build: sh build.sh, binary: app, flags: -O0}
experiments:
  one: {application: app, setups: cpu_serial, repeats: 1, warmup: 0, profilers: [], forecast: [h200]}
"""
LOOPS = {
    "chosen": ("model/chosen.F90:12", "yes"),
    "unchosen": ("model/unchosen.F90:12", "no"),
    "removed": ("model/removed.F90:12", "yes"),
    "marked": ("model/marked.F90:12", "yes"),
    "copied": ("model/copied.F90:12", "yes"),
    "linked": ("model/linked.F90:12", "yes"),
    "including": ("model/inc/loop.inc:2", "yes"),
    "written": ("work/made.f90:3 (generated)", "yes"),
}


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    study = Study(tmp_path_factory.mktemp("compiled") / "study")
    for name, text in FILES.items():
        study.write(f"app/{name}", text)
    study.configure(STUDY)
    measure(study)
    return study


@pytest.fixture
def store(measured, tmp_path):
    """Of a study that has been moved."""
    shutil.copytree(measured.folder, tmp_path / "study", symlinks=True)
    return Store(tmp_path / "study")


def loops(store):
    table = perfsweep.load(store.results).forecast
    return {row.label: (row.location, row.parallel) for row in table.itertuples()}


def test_each_loop_is_judged_as_it_was_compiled_and_is_found_in_its_original(store):
    assert write_study_results(store).failed == []
    assert loops(store) == LOOPS
    assert perfsweep.load(store.results).forecast.query("label == 'including'").bytes.tolist() == [
        3 * 8 * 1000
    ]


def test_a_build_of_a_release_that_kept_no_text_still_has_its_forecast(store):
    (kept,) = store.root.glob(f"builds/*/*/{KEPT}")
    shutil.rmtree(kept)
    write_study_results(store)
    assert loops(store) == {name: each for name, each in LOOPS.items() if name != "removed"}
    assert "The forecast leaves out removed.f90" in (store.results / "summary.csv").read_text()


def test_a_forecast_that_fails_costs_no_other_result(store):
    next(store.root.glob(f"builds/*/*/{KEPT}/*")).write_text("damaged")
    written = write_study_results(store)
    assert "`perfsweep remeasure --profiler gcov` counts again" in "".join(written.lines)
    assert (perfsweep.load(store.results).summary.status.tolist(), loops(store)) == (["ok"], {})


def test_a_slow_forecast_lets_the_other_results_go_first(store, monkeypatch):
    seen = []
    monkeypatch.setattr(surveying, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(surveying, "_say", lambda _: seen.append((store.results / "summary.csv").read_text()))
    write_study_results(store)
    assert ["still being judged" in each for each in seen] == [True]
    assert "still being judged" not in (store.results / "summary.csv").read_text()
    assert loops(store) == LOOPS
