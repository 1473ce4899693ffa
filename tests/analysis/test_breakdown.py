import pytest

from perfsweep.analysis.breakdown import break_down
from perfsweep.table.profile import Profile, Region
from tests.report.studies import timed


def run(setup, seconds, **metrics):
    return timed(setup, seconds, profile=Profile([Region("program", "", "", metrics=metrics)]))


def test_a_copy_beside_a_kernel_costs_nothing():
    traced = run("gpu_serial", 10, kernel_time=4, transfer_time=3, gpu_busy_time=5, context_time=1)
    assert break_down(traced).parts == {"start-up": 1, "kernels": 4, "copies": 1, "unexplained": 4}


def test_overlapping_kernels_count_once():
    parts = break_down(run("gpu_serial", 10, kernel_time=18, gpu_busy_time=6)).parts
    assert parts == {"kernels": 6, "unexplained": 4}


def test_a_trace_slower_than_the_timed_run_leaves_no_negative_time():
    traced = run("gpu_serial", 1, kernel_time=0.5, gpu_busy_time=0.5, context_time=2, traced_time=3)
    assert break_down(traced).parts == {"start-up": 2, "kernels": 0.5, "unexplained": 0.5}


def test_waiting_is_the_samples_share_of_the_wall_time():
    parts = break_down(run("cpu_parallel", 2, sampled_time=8, openmp_wait_time=1, mpi_time=1)).parts
    assert parts == pytest.approx({"host routines": 1.5, "MPI": 0.25, "OpenMP waits": 0.25})


def test_kernel_statistics_alone_claim_nothing_about_the_host():
    breakdown = break_down(run("", 0, kernel_time=2))
    assert (breakdown.parts, breakdown.extent) == ({"kernels": 2}, "gpu")


def test_without_a_trace_a_gpu_run_is_not_called_all_host():
    assert break_down(run("gpu_serial", 2, sampled_time=2)) is None
    assert break_down(run("cpu_serial", 2)) is None
