"""Faults that users of other tools met. Each folder's expected.txt gives the arithmetic."""

from pathlib import Path

import pytest

from perfsweep.table.folders import read_folder
from tests.table.made import join, kernels_of

CASES = Path(__file__).parents[1] / "samples" / "cases"
ADVECT, HALO = "flow_mod::advect:40", "flow_mod::halo:90"


def profile_of(case):
    return join(*read_folder(CASES / case)[0])


def test_filtered_counters_meet_their_times_by_name():
    kernels = kernels_of(profile_of("rocprof-filtered-timing"))
    assert kernels[ADVECT].metrics["flops_fp64"] == 128e6
    assert kernels[ADVECT].metrics["flop_rate"] == pytest.approx(1280e9)
    assert kernels[HALO].metrics["time"] == pytest.approx(1e-6)
    assert not {"flops", "flops_fp64", "flop_rate"} & kernels[HALO].metrics.keys()


def test_a_hit_ratio_comes_from_summed_counts():
    profile = profile_of("rocprof-l2-hit-rate")
    rows = [r.value for reading in profile.readings for r in reading.records if r.metric == "l2_hit_ratio"]
    assert rows == [kernels_of(profile)[ADVECT].metrics["l2_hit_ratio"]] == [pytest.approx(1900 / 11000)]


def test_passes_that_differ_are_joined_per_launch_with_a_warning():
    profile = profile_of("rocprof-pass-mismatch")
    per_launch = {
        label: (kernel.metrics["waves"] / calls, kernel.metrics["memory_write_bytes"] / calls / 1024)
        for label, kernel in kernels_of(profile).items()
        if (calls := kernel.metrics["calls"])
    }
    assert per_launch == {ADVECT: (1024, 512), HALO: (16, 8)}
    (warning,) = profile.warnings
    assert warning.startswith(ADVECT)
    assert "3 launches in rocprof-pass-mismatch/pass2.csv and 2 in rocprof-pass-mismatch/pass1.csv" in warning


def test_indented_remarks_are_read():
    (reading,), *_ = read_folder(CASES / "minfo-indented")
    assert sorted((r.region, r.location.rpartition(":")[2]) for r in reading.records) == [
        *[("advect", "40")] * 2,
        ("advect", "41"),
    ]


def test_counts_from_unequal_spans_are_not_divided():
    profile = profile_of("likwid-groups-take-turns")
    metrics = profile.program.metrics
    assert (metrics["flop_rate"], metrics["memory_bandwidth"]) == pytest.approx((2e9, 8e9))
    assert metrics.get("arithmetic_intensity", 0.25) == pytest.approx(0.25)
    assert any("BRANCH" in warning for warning in profile.warnings)
