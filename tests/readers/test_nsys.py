import os
import re
import subprocess

import pytest
from pytest import approx

from perfsweep.errors import FormatError
from perfsweep.readers.registry import read_events, read_path
from tests.readers.gpu import SAMPLES, database, edited, figures, written
from tests.tools import needs

TRACE = "nsys/trace.sql"
STATS = ["stats.txt", "stats.table.txt", "stats.csv", "stats.tsv", "stats.json", "stats.html"]
ADVANCE = "dynamics::advance#0"


def test_an_export_gives_each_kernels_time_and_shape(tmp_path):
    reading = read_path(database(tmp_path, TRACE))
    assert figures(reading, ADVANCE) == approx(
        {
            **{"calls": 2, "time": 152288e-9, "shortest_call": 76096e-9, "longest_call": 76192e-9},
            **{"call_deviation": 67.882e-9, "grid_threads": 1351680, "block_threads": 128},
            **{"registers": 48, "shared_bytes": 272, "scratch_bytes": 0},
        },
        rel=1e-5,
    )
    gpu = reading.hardware.gpu
    assert (gpu.model, gpu.architecture, gpu.compute_units) == ("NVIDIA H200", "sm_90", 132)
    assert reading.has_timeline and not reading.counted and not reading.warnings


@pytest.mark.parametrize("name", STATS)
def test_every_form_of_nsys_stats_agrees_with_the_export(tmp_path, name):
    exported = read_path(database(tmp_path, TRACE))
    printed = read_path(written(tmp_path, (SAMPLES / "nsys" / name).read_text()))
    for label in {record.label for record in exported.records if record.kind != "program"}:
        ours, theirs = figures(exported, label), figures(printed, label)
        assert {"calls", "time"} <= theirs.keys()
        assert theirs == approx({metric: ours[metric] for metric in theirs}, rel=1e-5, abs=0)
    assert figures(printed)["context_time"] == approx(figures(exported)["context_time"])
    assert not printed.has_timeline


@pytest.mark.parametrize("name", ["gpu_trace.csv", "gpu_trace.txt"])
def test_a_printed_trace_gives_the_exports_timeline(tmp_path, name):
    export, printed = database(tmp_path, TRACE), SAMPLES / "nsys" / name
    assert [e[:6] for e in read_events(printed)] == [e[:6] for e in read_events(export)]
    assert figures(read_path(printed), "host to device")["argument_calls"] == 32
    assert figures(read_path(printed))["gpu_busy_time"] == figures(read_path(export))["gpu_busy_time"]


def test_gfortrans_two_copies_before_each_launch_are_not_user_transfers(tmp_path):
    reading = read_path(database(tmp_path, TRACE))
    up, down = figures(reading, "host to device"), figures(reading, "device to host")
    assert (up["calls"], up["argument_calls"], up["small_calls"]) == (36, 32, 1)
    assert figures(reading)["transfer_time"] == approx(up["time"] + down["time"] - up["argument_time"])


def test_other_compilers_tiny_copies_are_the_users(tmp_path):
    rename = "UPDATE StringIds SET value = 'loop_' || id || '_gpu' WHERE value LIKE '%omp_fn%'"
    up = figures(read_path(database(tmp_path, TRACE, rename)), "host to device")
    assert up["small_calls"] == 33
    assert "argument_calls" not in up


def test_a_copy_longer_than_the_run_is_flagged_and_not_charted(tmp_path):
    stretch = 'UPDATE CUPTI_ACTIVITY_KIND_MEMCPY SET "end" = start + 99000000000 WHERE copyKind = 2'
    path = database(tmp_path, TRACE, stretch)
    reading = read_path(path)
    assert "time" not in figures(reading, "device to host")
    assert "longer than the run" in reading.warnings[0]
    assert not [event for event in read_events(path) if "Device-to-Host" in event.name]


def test_nvtx_ranges_are_regions_and_marks_are_not(tmp_path):
    ranges = """CREATE TABLE NVTX_EVENTS (start, "end", eventType, text, textId, domainId);
        INSERT INTO StringIds VALUES (900, 'physics');
        INSERT INTO NVTX_EVENTS VALUES (1, NULL, 75, 'ocean', NULL, 1), (10, 40, 59, 'step', NULL, 0),
        (50, 70, 59, 'step', NULL, 0), (15, 20, 60, NULL, 900, 1), (16, NULL, 34, 'mark', NULL, 0)"""
    reading = read_path(database(tmp_path, TRACE, ranges))
    times = {r.region: r.value for r in reading.records if r.kind == "region" and r.metric == "time"}
    assert times == {"step": 50e-9, "ocean:physics": 5e-9}


def test_an_export_without_kernels_says_that_none_ran(tmp_path):
    reading = read_path(database(tmp_path, "cases/nsys-no-kernels/trace.sql"))
    assert {record.kind for record in reading.records} == {"api", "program"}
    assert figures(reading, "cuInit") == {"calls": 1, "time": 2e-6}
    assert figures(reading)["kernel_time"] == 0
    assert reading.warnings == ["No kernel ran on the GPU in this trace."]


def test_a_truncated_export_is_refused_and_left_alone(tmp_path):
    path = database(tmp_path, TRACE)
    os.truncate(path, path.stat().st_size // 2)
    with pytest.raises(FormatError, match="cut short or damaged"):
        read_path(path)
    assert list(tmp_path.iterdir()) == [path]


def test_a_summary_in_a_locale_with_decimal_commas_gives_the_same_values(tmp_path):
    table = """CUDA Kernel Statistics:

 Time(%)  Total Time (ns)  Instances  Average  Minimum  Maximum      Name
 -------  ---------------  ---------  -------  -------  -------  -------------
   100,0        2.650.453      1.000  2.650,5    2.000    3.249  advect_40_gpu

CUDA Memory Operation Statistics (by size in KiB):

   Total    Operations  Average  Minimum  Maximum      Operation
 ---------  ----------  -------  -------  -------  ------------------
 1.024,000           2  512,000  512,000  512,000  [CUDA memcpy HtoD]
"""
    reading = read_path(written(tmp_path, table))
    assert figures(reading, "advect:40") == approx(
        {"calls": 1000, "time": 2650453e-9, "shortest_call": 2e-6, "longest_call": 3249e-9}
    )
    assert figures(reading, "host to device") == {"calls": 2, "bytes": 2**20}


def test_the_tables_of_ranks_that_share_a_log_are_added_up(tmp_path):
    reading = read_path(written(tmp_path, (SAMPLES / "nsys/stats.txt").read_text() * 2))
    assert figures(reading, ADVANCE)["calls"] == 4
    assert "2 kernel summaries" in reading.warnings[0]


def test_a_kernel_in_both_a_summary_and_a_trace_counts_once(tmp_path):
    both = (SAMPLES / "nsys/stats.txt").read_text() + (SAMPLES / "nsys/gpu_trace.txt").read_text()
    reading = read_path(written(tmp_path, both))
    assert [r.value for r in reading.records if (r.label, r.metric) == (ADVANCE, "calls")] == [2]


def test_a_table_pasted_without_its_alignment_is_still_read(tmp_path):
    squeezed = re.sub(" {3,}", "  ", (SAMPLES / "nsys/stats.txt").read_text())
    assert figures(read_path(written(tmp_path, squeezed)), ADVANCE)["time"] == 152288e-9


@pytest.mark.parametrize("name", ["stats.txt", "stats.csv", "stats.table.txt", "stats.json", "stats.html"])
def test_a_summary_cut_inside_a_row_names_the_line(tmp_path, name):
    text = (SAMPLES / "nsys" / name).read_text()
    kept = text[: text.index("146911") + 3]
    with pytest.raises(FormatError) as error:
        read_path(written(tmp_path, kept))
    assert error.value.line == kept.count("\n") + 1


def test_a_damaged_number_names_its_line(tmp_path):
    with pytest.raises(FormatError, match=r":10: '15x288' is not a number"):
        read_path(edited(tmp_path, "nsys/stats.csv", "152288", "15x288"))


def test_stats_of_a_run_without_gpu_work_is_an_error(tmp_path):
    with pytest.raises(FormatError, match="no kernels"):
        read_path(written(tmp_path, "SKIPPED: r.sqlite does not contain CUDA kernel data.\n"))


def test_nvprofs_summary_is_read_as_text_and_as_csv(tmp_path):
    table = """==900== Profiling result:
"Type","Time(%)","Time","Calls","Avg","Min","Max","Name"
,%,ms,,ms,ms,ms,
"GPU activities",80.0,1200.0,600,2.0,1.9,2.1,"advect_40_gpu"
"GPU activities",20.0,300.0,2,150.0,0.001,300.0,"[CUDA memcpy HtoD]"
"API calls",100.0,0.2505,1,0.2505,0.2505,0.2505,"cuDevicePrimaryCtxRetain"
"""
    for path in (SAMPLES / "nsys/nvprof.txt", written(tmp_path, table)):
        reading = read_path(path)
        assert figures(reading, "advect:40") == {"calls": 600, "time": 1.2}
        assert figures(reading) == approx(
            {"kernel_time": 1.2, "transfer_time": 0.3, "context_time": 250.5e-6}
        )


def test_a_report_without_nsys_says_how_to_export_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(FormatError, match=r"nsys export --type sqlite 'my run\.nsys-rep'"):
        read_path(written(tmp_path, b"NVIDIA Tegra Profiler Report 1.\n\0", "my run.nsys-rep"))


@needs("nsys")
def test_a_report_is_exported_by_the_real_nsys_without_leaving_files(tmp_path):
    subprocess.run(["nsys", "profile", "--sample=none", "-o", tmp_path / "run", "true"], check=True)
    assert figures(read_path(tmp_path / "run.nsys-rep"))["kernel_time"] == 0
    assert [path.name for path in tmp_path.iterdir()] == ["run.nsys-rep"]
