import re

import pytest
from pytest import approx

from perfsweep.errors import FormatError
from perfsweep.readers.registry import read_path
from tests.readers.gpu import SAMPLES, edited, everything, figures, written

KERNEL = "hydrostatics::integrate#0"
ADVECT = "flow_advect:40"


def test_the_raw_and_the_details_page_of_one_report_agree():
    raw, details = (read_path(SAMPLES / "ncu" / name) for name in ("raw.csv", "details.csv"))
    ours, theirs = figures(raw, KERNEL), figures(details, KERNEL)
    for metric in ("calls", "time", "grid_threads", "block_threads", "registers", "shared_bytes"):
        assert ours[metric] == approx(theirs[metric], rel=0.01)
    share = ours["gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed"]
    assert 0 < share < 1 and theirs["DRAM Throughput"] == approx(share, rel=0.01)
    assert ours["grid_threads"] == 16896 * 128
    assert raw.counted and raw.hardware.gpu.model == "NVIDIA H200"
    assert (details.hardware.gpu.architecture, details.hardware.gpu.compute_units) == ("sm_90", 132)


def test_two_rows_of_one_name_are_told_apart_by_unit():
    records = read_path(SAMPLES / "ncu/details.csv").records
    assert {record.unit for record in records if record.counter == "Memory Throughput"} == {
        "fraction",
        "bytes/s",
    }


def test_counts_add_up_over_launches_and_shares_are_averaged():
    reading = read_path(SAMPLES / "ncu/details.txt")
    values = figures(reading, ADVECT)
    assert (values["calls"], values["time"], values["Elapsed Cycles"]) == (2, 1e-3, 1_980_000)
    assert values["registers"] == 64
    (share,) = (record for record in reading.records if record.counter == "DRAM Throughput")
    assert (share.aggregate, share.launches, share.value, share.weighted) == ("mean", 2, 0.6, 0.44)


def test_text_in_a_locale_with_decimal_commas_gives_the_same_values(tmp_path):
    swap = str.maketrans(".,", ",.")
    text = re.sub(r"(?m)[\d.,]+$", lambda n: n[0].translate(swap), (SAMPLES / "ncu/details.txt").read_text())
    assert "1.782.000" in text
    assert everything(written(tmp_path, text)) == everything(SAMPLES / "ncu/details.txt")


def test_a_summary_per_kernel_stands_for_all_its_launches(tmp_path):
    table = """\
"Process ID","Kernel Name","Block Size","Grid Size","Invocations","Metric Name","Metric Unit","Minimum","Maximum","Average"
"9","advect_40_gpu","(128, 1, 1)","(8, 1, 1)","10","gpu__time_duration.sum","us","1.00","3.00","2.00"
"9","advect_40_gpu","(128, 1, 1)","(4, 1, 1)","5","gpu__time_duration.sum","us","1.00","1.00","1.00"
"""  # noqa: E501
    values = figures(read_path(written(tmp_path, table)), "advect:40")
    assert (values["calls"], values["time"]) == (15, 25e-6)


def test_a_value_that_ncu_could_not_measure_is_absent(tmp_path):
    text = re.sub(r"  [48]0\.00", "(!) nan", (SAMPLES / "ncu/details.txt").read_text())
    assert "DRAM Throughput" not in figures(read_path(written(tmp_path, text)), ADVECT)


def test_errors_beside_good_launches_become_warnings(tmp_path):
    reading = read_path(edited(tmp_path, "ncu/details.txt", "checksum 42.0", "==ERROR== LaunchFailed"))
    assert reading.warnings == ["ncu reported on line 2: LaunchFailed."]


def test_denied_counters_are_a_failure_that_the_site_must_lift():
    with pytest.raises(
        FormatError, match=r":2: .*ERR_NVGPUCTRPERM.*site must allow access to the GPU's counters"
    ):
        read_path(SAMPLES / "cases/ncu-no-permission/ncu.log")


def test_a_raw_page_without_its_units_is_refused(tmp_path):
    header, _, row = (SAMPLES / "ncu/raw.csv").read_text().splitlines(keepends=True)
    with pytest.raises(FormatError, match=":2: the row of units is missing"):
        read_path(written(tmp_path, header + row))


def test_a_report_without_ncu_says_how_to_export_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(FormatError, match="ncu --import output --csv --page raw"):
        read_path(written(tmp_path, b"NVR\0\2\0\0\0"))
