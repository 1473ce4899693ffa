"""Real output whose right values follow from the program that was run, or are stated by its owner."""

import pytest

from perfsweep.table.folders import read_folder
from tests.table.made import join


def profile_of(path):
    return join(*read_folder(path)[0])


@pytest.mark.parametrize("chip", ["MI200", "MI300A_A1", "MI300X_A1_rocpd", "MI350"])
def test_a_copy_of_a_million_doubles_reads_8_mib_with_every_lane_on_each_amd_chip(corpus, chip):
    (copy,) = profile_of(corpus / "rocprof-compute" / "rocm-systems" / chip).of_kind("kernel")
    metrics = copy.metrics
    assert metrics["calls"] == 3
    assert metrics["memory_read_bytes"] / 3 == pytest.approx(8 * 2**20, rel=0.01)
    assert metrics["l2_bytes"] / 3 == pytest.approx(16 * 2**20, rel=0.01)
    assert (metrics["lane_utilisation"], metrics["access_efficiency"]) == (1, 1)


def test_intensity_of_eight_ranks_is_not_the_one_that_likwid_prints(corpus):
    program = profile_of(corpus / "likwid" / "lulesh" / "icelake_mpirun_8ranks_mem_dp.csv").program
    assert program.metrics["arithmetic_intensity"] == pytest.approx(1.12, abs=0.005)


def test_twelve_passes_and_a_trace_see_one_launch(corpus):
    profile = profile_of(corpus / "rocprofv3" / "pawsey-hip-course")
    rows = [r for reading in profile.readings for r in reading.records if r.kind == "kernel"]
    assert sum(row.value for row in rows if row.metric == "calls") == 1
    assert {"l2_hit_ratio", "memory_bandwidth"} <= profile.of_kind("kernel")[0].metrics.keys()


@pytest.mark.parametrize("folder", ["nsys/h200-gfortran", "rocprof/rocm-blogs/HIP_trace"])
def test_a_trace_in_all_its_forms_counts_once(corpus, folder):
    profile = profile_of(corpus / folder)
    rows = [r for reading in profile.readings for r in reading.records if r.metric == "time"]
    for kind in ("kernel", "transfer"):
        joined = sum(region.metrics["time"] for region in profile.of_kind(kind))
        assert sum(row.value for row in rows if row.kind == kind) == pytest.approx(joined)
        assert joined > 0


def test_database_folders_are_read_whole(corpus):
    readings, _ = read_folder(corpus / "hpctoolkit")
    assert str(corpus / "hpctoolkit" / "hatchet-cpi-v4") in [reading.source for reading in readings]
