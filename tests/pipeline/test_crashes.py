"""Crashes that others have met, and the causes that they are given."""

import os

import pytest

from perfsweep.config.variant import Step
from perfsweep.execute.logs import first_error
from perfsweep.plan.shell import ShellError, prepare
from tests.pipeline.direct import measure
from tests.pipeline.harness import ONE_VARIANT, SCRIPT_APPLICATION, needs_gfortran, needs_mpi
from tests.tools import LMOD, needs

#: OpenMP puts the 32 MB of `field` on each thread's stack.
DEEP = """\
!$omp parallel
call fill()
!$omp end parallel
contains
subroutine fill()
real(8), volatile :: field(2000, 2000)
field = 1
end subroutine
end
"""
STOPPING = """\
use mpi
integer :: error, rank
call mpi_init(error)
call mpi_comm_rank(mpi_comm_world, rank, error)
if (rank == 1) print *, 'no forcing for this date'
if (rank == 1) stop
call mpi_barrier(mpi_comm_world, error)
call mpi_finalize(error)
end
"""


def outcome(study, source, workers="threads: 2", site="{}", link=""):
    study.write("app/app.f90", source)
    study.configure(
        f"site: {site}\n",
        f"applications: {{a: {{source: app, build: $FC $FFLAGS app.f90 -o app {link}, binary: app}}}}\n",
        f"experiments: {{e: {{application: a, setups: cpu_parallel, {workers}, repeats: 1, profilers: []}}}}",
    )
    (run,) = measure(study).values()
    return run


@needs_gfortran
def test_large_local_arrays_fit_on_every_threads_stack(study):
    run = outcome(study, DEEP)
    assert (run.status, run.context.provenance["stack"]) == ("ok", "ulimit -s unlimited")


@needs_gfortran
def test_a_scripts_stack_limit_holds_and_is_named_in_the_crash(study):
    study.write("site.sh", "ulimit -s 9000\n")
    run = outcome(study, DEEP, site="{script: site.sh}")
    assert "SIGSEGV" in run.reason and "`ulimit -s` (9000) and OMP_STACKSIZE (512M)" in run.reason


@needs_mpi
def test_the_rank_that_stopped_is_named(study):
    reason = outcome(study, STOPPING, "ranks: 2").reason
    assert reason.startswith("Rank 1 stopped") and "no forcing for this date" in reason


@needs_gfortran
def test_the_library_that_the_linker_missed_is_named(study):
    assert "cannot find -lnetcdf_absent" in outcome(study, "end\n", link="-lnetcdf_absent").reason


def test_a_makefiles_own_stars_are_not_taken_for_its_error(tmp_path):
    (tmp_path / "log").write_text("*** Using NetCDF\nmake: *** [Makefile:9: links] Error 2\n")
    assert first_error(tmp_path / "log")[0].startswith("make: ***")


@needs(LMOD)
def test_lmods_message_is_given_from_its_start(study):
    modules = study.write("modules/other/1.lua", "").parents[1]
    with pytest.raises(ShellError, match=r'Lmod has detected.*unknown: "absent/1".*spider'):
        prepare(
            [Step("source", LMOD), Step("load", "absent/1")],
            os.environ | {"MODULEPATH": str(modules)},
            study.folder,
        )


def test_our_python_survives_a_site_script_and_the_program_gets_the_sites_variables(study):
    for name in ("libm.so.6", "libpython3.11.so.1.0", "libpython3.12.so.1.0"):
        study.write(f"other/{name}", "not a library")
    study.write("site.sh", f"export PYTHONHOME=/absent LD_LIBRARY_PATH={study.folder}/other\n")
    study.script('echo "$PYTHONHOME $LD_LIBRARY_PATH"')
    application = "applications: {app: {binary: app/app.sh, checks: {must_match: '^/absent .*/other$'}}}\n"
    study.configure("site: {script: site.sh}\n", application, ONE_VARIANT)
    assert [run.status for run in measure(study).values()] == ["ok"]


def test_a_variant_that_has_not_run_is_pending(study):
    study.script()
    study.configure(
        SCRIPT_APPLICATION, ONE_VARIANT, ONE_VARIANT.partition("\n")[2].replace("one: {", "two: {args: x, ")
    )
    assert [run.status for run in measure(study, ["one"]).values()] == ["ok", "pending"]
