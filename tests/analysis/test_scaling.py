import pytest

from perfsweep.analysis.scaling import scaling_curves
from perfsweep.table.profile import Profile, Region
from tests.made import make_run
from tests.report.studies import timed


def steps(runs):
    (curve,) = scaling_curves(runs)
    return [
        (step.run.workers, round(step.speedup.value, 6), round(step.efficiency.value, 6))
        for step in curve.steps
    ]


def test_strong_scaling_starts_from_the_serial_setup():
    runs = [timed("cpu_parallel", 2, threads=8), timed("cpu_parallel", 5, threads=2), timed("cpu_serial", 8)]
    assert steps(runs) == [(1, 1, 1), (2, 1.6, 0.8), (8, 4, 0.5)]


def test_weak_scaling_is_ideal_when_the_time_stays():
    runs = [
        timed("cpu_parallel", time, threads=count, scaling="weak") for count, time in [(2, 4), (4, 4), (8, 5)]
    ]
    assert steps(runs) == [(2, 1, 1), (4, 2, 1), (8, 3.2, 0.8)]


def test_ranks_and_threads_multiply():
    runs = [timed("cpu_parallel", 8, id="a", ranks=1), timed("cpu_parallel", 2, threads=2, ranks=4)]
    assert steps(runs) == [(1, 1, 1), (8, 4, 0.5)]


def test_a_gpu_curve_does_not_start_from_the_cpu():
    runs = [timed("cpu_serial", 80), timed("gpu_parallel", 4, threads=2), timed("gpu_parallel", 4, threads=4)]
    assert steps(runs) == [(2, 1, 1), (4, 1, 0.5)]


@pytest.mark.parametrize("status", ["wrong_answer", "failed"])
def test_a_run_that_is_not_ok_is_on_no_curve(status):
    assert scaling_curves([timed("cpu_serial", 8), timed("cpu_parallel", 1, threads=2, status=status)]) == []


def test_imports_at_different_thread_counts_form_a_curve_without_intervals():
    runs = [
        make_run(
            name,
            name,
            threads=count,
            series="imports",
            profile=Profile([Region("program", "", "", metrics={"time": time})]),
        )
        for name, count, time in [("a", 1, 6), ("b", 4, 2)]
    ]
    assert steps(runs) == [(1, 1, 1), (4, 3, 0.75)]
    assert scaling_curves(runs)[0].steps[1].speedup.low is None
