"""The time of one nest. h200.csv holds the calibration loops' times on an H200, on the grid of 1024."""

import csv
import statistics
from pathlib import Path

import pytest

from benchmarks.calibration import program
from perfsweep.analysis.forecast.model import Model, gpu_flops
from perfsweep.knowledge.library import Knowledge
from perfsweep.knowledge.targets import targets
from tests.forecast.counting import surveyed
from tests.forecast.made import nest

TARGETS = targets(Knowledge())
H200 = Model(TARGETS["h200"], "gfortran")


def test_the_shipped_figures_give_the_measured_times(tmp_path):
    found = surveyed(tmp_path, program(), "1024", optimisation="-O1").nests
    nests = {each.label.removeprefix("loops::"): each for each in found}
    with Path(__file__).with_name("h200.csv").open() as file:
        measured = {row["routine"]: float(row["microseconds"]) * 1e-6 for row in csv.DictReader(file)}

    ratios = [H200.time(nests[name]).value / 5 / seconds for name, seconds in measured.items()]

    assert 0.6 < min(ratios) < max(ratios) < 1.5
    assert statistics.median(abs(ratio - 1) for ratio in ratios) < 0.15
    # ncu counted 9 additions, 8 products and 56 fused multiply-adds at each point.
    assert gpu_flops(nests["divide8_passed"]) == pytest.approx(5 * 1024**2 * (9 + 8 + 2 * 56))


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
