import pytest
from pytest import approx

from perfsweep.readers.logs import DEBUG_TOOLS, read_runtime_log
from perfsweep.readers.names import decode
from perfsweep.readers.registry import read_path
from tests.readers.gpu import SAMPLES, figures, written

LOGS = SAMPLES / "logs"


def moved(reading):
    return {(r.label, r.detail, r.location): r.value for r in reading.records if r.metric == "bytes"}


@pytest.mark.parametrize("name", ["cray2.log", "cray3.log", "notify.log", "llvm.log"])
def test_every_runtime_tells_the_same_bytes_per_variable_and_line(name):
    reading = read_path(LOGS / name)
    assert moved(reading) == {
        ("host to device", "u(:,:)", "flow.F90:38"): 8000,
        ("host to device", "depth", "flow.F90:38"): 4000,
        ("device to host", "u(:,:)", "flow.F90:47"): 8000,
    }
    ((label, location),) = {(r.label, r.location) for r in reading.records if r.kind == "kernel"}
    assert (decode(label).key, decode(label).line, location) == ("advect", 40, "flow.F90:40")
    expected = {"calls": 2, "grid_threads": 1024, "block_threads": 128}
    assert figures(reading, label) == expected | ({"shared_bytes": 0} if name == "llvm.log" else {})
    assert reading.tool in DEBUG_TOOLS


@pytest.mark.parametrize("name", ["cray1.log", "cray2.log", "cray3.log"])
def test_a_prefix_on_crays_lines_changes_nothing(tmp_path, name):
    (tmp_path / name).write_text((LOGS / name).read_text().replace("ACC:", "ACC: PE 3:"))
    assert read_path(tmp_path / name).records == read_path(LOGS / name).records


def test_crays_first_level_tells_bytes_per_line():
    assert moved(read_path(LOGS / "cray1.log")) == {
        ("host to device", "", "flow.F90:38"): 12000,
        ("device to host", "", "flow.F90:47"): 8000,
    }


def test_the_lines_of_labelled_ranks_are_added_up(tmp_path):
    lines = (LOGS / "cray2.log").read_text().splitlines(keepends=True)
    text = "".join(f"{rank}: {line}" for line in lines for rank in (0, 1))
    assert moved(read_path(written(tmp_path, text))) == {
        key: 2 * size for key, size in moved(read_path(LOGS / "cray2.log")).items()
    }


def test_llvms_launches_are_counted_when_only_their_arguments_are_logged(tmp_path):
    lines = [
        line for line in (LOGS / "llvm.log").read_text().splitlines() if "Entering OpenMP kernel" in line
    ]
    assert figures(read_path(written(tmp_path, "\n".join(lines))), "kernel at flow.F90:40") == {"calls": 2}


def test_gfortrans_launches_are_counted_for_openacc_and_openmp():
    reading = read_path(LOGS / "gomp.log")
    assert figures(reading, "halo::wrap_rows#0") == {
        "calls": 1,
        "grid_threads": 8448 * 32,
        "block_threads": 32,
    }
    assert figures(reading, "halo::wrap_columns#0")["calls"] == 2


def test_nvidias_timing_summary_prefers_device_time():
    reading = read_path(LOGS / "acc_time.log")
    assert figures(reading, "advect:40") == {"calls": 1000, "time": 2.0}
    assert figures(reading) == approx({"kernel_time": 2.0005, "transfer_time": 0.4})
    assert reading.tool not in DEBUG_TOOLS


def test_displayed_settings_are_provenance():
    assert read_runtime_log(LOGS / "displays.log").provenance == {
        "_OPENMP": "201511",
        "OMP_NUM_THREADS": "6",
        "OMP_NUM_TEAMS [device]": "0",
        "MPICH_GPU_SUPPORT_ENABLED": "1",
        "FI_CXI_RX_MATCH_MODE": "",
        "MPI VERSION": "CRAY MPICH version 8.1.29.34 (ANL base 3.4a2)",
    }


def test_a_programs_own_output_gives_an_empty_reading(tmp_path):
    reading = read_runtime_log(written(tmp_path, "step 1\nenergy = 3.0\n"))
    assert not reading.records and not reading.provenance
