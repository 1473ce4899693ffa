"""The time of one nest."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from perfsweep.analysis.forecast.model import Model, gpu_flops
from perfsweep.knowledge.library import Knowledge
from perfsweep.knowledge.targets import targets
from tests.diagnosis.made import SAMPLES, imported
from tests.examples.fortran import ROOT
from tests.forecast.counting import surveyed
from tests.forecast.made import nest

TARGETS = targets(Knowledge())
H200 = Model(TARGETS["h200"], "gfortran")
GALLERY = ROOT / "examples" / "patterns"
TOO_LONG = pytest.mark.xfail(strict=True, reason="its forecast is 2.1 times the measured time")


@pytest.mark.parametrize(
    ("program", "capture", "routine"),
    [
        ("healthy_streaming", "healthy_streaming", "leapfrog::leap"),
        ("global_memory_traffic", "global_memory_traffic-fixed", "hydrostatics::integrate"),
        ("kernel_granularity", "kernel_granularity-fixed", "tracers::add_tendency"),
        ("device_occupancy", "device_occupancy-fixed", "forcing::relax"),
        ("divergent_branching", "divergent_branching-fixed", "surface::balance"),
        pytest.param("healthy_compute", "healthy_compute", "moisture::find_wet_bulb", marks=TOO_LONG),
    ],
)
def test_kernels_that_it_was_not_fitted_to_are_within_a_factor_of_two(tmp_path, program, capture, routine):
    """The gallery's programs are counted here, and ran under nsys and ncu on an H200."""
    parts = [(GALLERY / name).read_text() for name in ("gallery.F90", f"gpu/{program}.F90")]
    found = surveyed(tmp_path, "".join(["#define FIXED\n", *parts]), "1", name="main.F90", optimisation="-O1")
    (counted,) = (each for each in found.nests if each.label == routine)
    (run,) = imported(SAMPLES / "gallery" / "gpu" / capture)
    (measured,) = (each.metrics for each in run.profile.of_kind("kernel") if each.label == f"{routine}#0")
    scale = counted.launches / measured["calls"]

    assert gpu_flops(counted) == pytest.approx(scale * measured["flops"], rel=0.1)
    assert 0.5 < H200.time(counted).value / (scale * measured["time"]) < 2


@given(st.sampled_from(sorted(TARGETS)), st.floats(1, 1e9), st.floats(0, 1e4), st.floats(1.01, 10))
def test_more_work_is_never_faster(name, width, flops, factor):
    model = Model(TARGETS[name], "gfortran")
    least = model.time(nest(width=width, flops=flops)).value * (1 - 1e-9)
    assert model.time(nest(width=width, flops=flops * factor)).value >= least
    assert model.time(nest(width=width * factor, flops=flops)).value >= least


@given(st.sampled_from(sorted(TARGETS)), st.floats(1e8, 1e9), st.floats(0, 1e4))
def test_a_nest_far_larger_than_the_cache_beats_no_peak_of_the_data_sheet(name, width, flops):
    target, large = TARGETS[name], nest(width=width, flops=flops)
    seconds = Model(target, "gfortran").time(large).value
    assert large.traffic.moved / seconds < target.peaks["memory"]
    assert gpu_flops(large) / seconds < target.peaks["fp64"]


@pytest.mark.parametrize(
    ("bound", "counts"),
    [
        ("bandwidth", {"width": 1e8}),
        ("arithmetic", {"width": 1e8, "flops": 2000}),
        ("launches", {"width": 100}),
        ("too little parallelism", {"width": 100, "flops": 1e6}),
        ("its reduction", {"width": 1e6, "reductions": {"total": "+"}}),
    ],
)
def test_what_bounds_a_nest(bound, counts):
    time = H200.time(nest(**counts))
    assert time.bound == bound
    assert time.low < time.value < time.high


def test_measured_ceilings_replace_the_shipped_ones():
    slower = Model(TARGETS["h200"], "gfortran", {"memory": H200.ceiling("memory") / 2})
    assert slower.time(nest(width=1e8)).value / H200.time(nest(width=1e8)).value == pytest.approx(2, rel=0.05)


def test_gfortran_s_slow_reductions_are_not_held_against_other_compilers():
    summing = nest(width=1e6, reductions={"total": "+"})
    assert Model(TARGETS["h200"], "nvfortran").time(summing).value < H200.time(summing).value / 100


def test_every_target_has_a_time_and_no_amd_one_is_validated():
    models = {name: Model(target, "gfortran") for name, target in TARGETS.items()}
    assert all(0 < each.time(nest(width=1e8)).value < 0.5 for each in models.values())
    assert {each.target.model for each in models.values() if each.is_validated} == {"H100 SXM", "H200 SXM"}
    assert [TARGETS[name].model for name in ("mi250x", "h100", "h10064gb")] == [
        "MI250X",
        "H100 SXM",
        "H100 64 GB",
    ]


def test_with_few_threads_each_iteration_of_a_column_waits_for_memory():
    columns = nest(width=1e4)
    columns.work["steps"] = columns.traffic.accesses = 200 * columns.traffic.width * columns.launches
    columns.traffic.footprint = 1e9
    time = H200.time(columns)
    assert (time.value / columns.launches, time.bound) == (
        pytest.approx(200 * 0.75e-6, rel=0.01),
        "too little parallelism",
    )
