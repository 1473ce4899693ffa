import re

import pytest
import yaml

from tests.examples.fortran import HOST_OPENMP, ROOT, build, figures, flang, run
from tests.tools import need

SMALL = ["--size", "45", "--steps", "60"]
ANSWERS = ("mass", "water", "energy", "rain")


def answers(done):
    return {name: figures(done)[name] for name in ANSWERS}


def model(folder, arguments=SMALL, **options):
    return run([folder / "shallow_water", *arguments], folder, **options)


@pytest.fixture(scope="module")
def serial(tmp_path_factory):
    flags = "-O0 -fcheck=all -finit-real=snan -ffpe-trap=invalid,zero,overflow"
    return build("shallow_water", tmp_path_factory.mktemp("serial"), FFLAGS=flags)


@pytest.fixture(scope="module")
def expected(serial):
    return pytest.approx(answers(model(serial)), rel=1e-11)


def test_conserves_mass_water_and_energy_while_it_rains(serial):
    printed = figures(model(serial))
    assert printed["mass"] == pytest.approx(1000, rel=1e-13)
    assert printed["water"] == pytest.approx(11, rel=1e-13)
    assert max(printed["mass drift"], printed["water drift"]) < 1e-13
    assert 0 < printed["energy drift"] < 1e-3
    assert printed["rain"] > 0.1


def test_threads_give_the_serial_answer(tmp_path, expected):
    done = model(build("shallow_water", tmp_path, FFLAGS=f"-O2 {HOST_OPENMP}"), OMP_NUM_THREADS="3")
    assert figures(done)["threads"] == 3
    assert answers(done) == expected


@pytest.mark.parametrize(("offload", "flag"), [("openacc", "-fopenacc"), ("openmp", "-fopenmp")])
def test_offload_directives_give_the_serial_answer_on_the_host(tmp_path, expected, offload, flag):
    flags = {"HOST_FFLAGS": HOST_OPENMP, "OFFLOAD_FFLAGS": f"{flag} -foffload=disable"}
    build("shallow_water", tmp_path, OFFLOAD=offload, **flags)
    assert answers(model(tmp_path)) == expected
    assert answers(model(tmp_path, [*SMALL, "--copies", "all"])) == expected


def test_ranks_with_uneven_bands_give_the_serial_answer(tmp_path, expected):
    build("shallow_water", tmp_path, MPI="1", MPIFC=need("mpif90"), FFLAGS="-O0 -fcheck=all")
    open_mpi = {
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
        "OMPI_MCA_mpi_yield_when_idle": "1",
    }
    # With two ranks, north and south are the same neighbour and a swapped direction would pass.
    done = run([need("mpirun"), "-n", "4", "./shallow_water", *SMALL], tmp_path, **open_mpi)
    assert figures(done)["ranks"] == 4
    assert answers(done) == expected


def test_flang_gives_the_same_answer(tmp_path, expected):
    build("shallow_water", tmp_path, FC=flang(), FFLAGS="-O1 -fopenmp")
    assert answers(model(tmp_path, OMP_NUM_THREADS="2")) == expected


@pytest.mark.parametrize(
    ("markers", "symbol"),
    [
        ("likwid", "likwid_markerStartRegion"),
        ("nvmon", "nvmon_markerStartRegion"),
        ("rocmon", "rocmon_markerStartRegion"),
        ("caliper", "cali_begin_region"),
        ("nvtx", "nvtxRangePushA"),
        ("roctx", "roctxRangePushA"),
    ],
)
def test_markers_call_the_chosen_library(tmp_path, markers, symbol):
    build("shallow_water", tmp_path, "markers.o", MARKERS=markers, FFLAGS="-O0")
    assert symbol in run([need("nm"), "-u", "markers.o"], tmp_path).stdout.split()


def test_options_override_the_namelist(serial, tmp_path):
    (tmp_path / "namelist.nml").write_text("&run size = 12, steps = 7 /\n")
    printed = figures(run([serial / "shallow_water", "--steps", "3"], tmp_path))
    assert (printed["size"], printed["steps"]) == (12, 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--size", "1e3"], "--size needs a whole number, not '1e3'"),
        (["--size"], "--size needs a whole number"),
        (["--size", "2"], "size must be from 4"),
        (["--steps", "0"], "must be at least 1"),
        (["--levels", "0"], "must be at least 1"),
        (["--physics-interval", "0"], "must be at least 1"),
        (["--copies", "some"], "copies must be 'needed' or 'all'"),
        (["--sise", "8"], "unknown option '--sise'"),
    ],
)
def test_a_bad_option_stops_the_run_with_its_cause(serial, arguments, message):
    done = model(serial, arguments, check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr


def test_a_bad_namelist_is_named(serial, tmp_path):
    (tmp_path / "namelist.nml").write_text("&run sise = 12 /\n")
    done = run([serial / "shallow_water"], tmp_path, check=False)
    assert done.returncode == 1
    assert "namelist.nml: cannot read the group &run" in done.stderr


def test_each_figure_of_the_demo_study_matches_one_line(serial):
    study = yaml.safe_load((ROOT / "config" / "runs.yaml").read_text())
    output = model(serial).stdout
    for name, figure in study["applications"]["shallow_water"]["figures"].items():
        assert len(re.findall(figure["pattern"], output)) == 1, name
