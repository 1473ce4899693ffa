import subprocess

import pytest

from perfsweep.readers.registry import read_path
from perfsweep.readers.remarks import read_remarks
from tests.readers.cpu.reading import SAMPLES, read_saved, sample
from tests.tools import need


def classes(reading):
    return [(record.location, record.metric) for record in reading.records]


def test_cray_messages_are_classed_by_number_and_loop_marks_fill_the_gaps():
    reading = read_remarks(SAMPLES / "remarks" / "cray.lst")
    assert classes(reading) == [
        ("ocean.F90:10", "other"),
        ("ocean.F90:11", "vectorised"),
        ("ocean.F90:12", "inlined"),
        ("ocean.F90:30", "not_vectorised"),
        ("ocean.F90:40", "offloaded"),
        ("ocean.F90:40", "copy"),
        ("/src/ocean.F90:20", "parallelised"),
    ]
    assert reading.records[2].detail.endswith("NOT INLINED: MPI_ABORT.")
    reason = reading.records[3]
    assert (reason.region, reason.counter) == ("ADVECT", "ftn-6254")
    assert reason.detail.endswith('a recurrence was found on "eta" at line 31.')


def test_nvfortran_remarks_get_their_file_from_the_command_and_a_serial_kernel_is_no_success():
    assert classes(read_remarks(SAMPLES / "remarks" / "nvfortran.log")) == [
        *[("src/ocean.F90:10", name) for name in ("implicit_copy", "copy", "other")],
        *[("src/ocean.F90:11", name) for name in ("other", "offloaded", "offloaded")],
        *[("src/ocean.F90:20", name) for name in ("not_offloaded", "not_offloaded", "other")],
        ("src/ocean.F90:30", "inlined"),
        ("src/limits.F90:7", "not_vectorised"),
        ("src/ocean.F90:35", "vectorised"),
        ("src/halo.F90:5", "not_vectorised"),
    ]


def test_a_parallel_build_does_not_blame_the_latest_file(tmp_path):
    remark = "      5, Loop not vectorized: data dependency\n"
    log = f"make -j 8\nnvfortran -c halo.F90\nnvfortran -c io.F90\nadvect:\n{remark}halo:\n{remark}"
    assert [record.location for record in read_saved(tmp_path, log).records] == [":5", "halo.F90:5"]


def test_intel_reports_pass_over_remainder_loops():
    assert classes(read_remarks(SAMPLES / "remarks" / "ifx.optrpt")) == [
        ("ocean.F90:10", "other"),
        ("ocean.F90:11", "vectorised"),
        ("ocean.F90:30", "not_vectorised"),
    ]


@pytest.mark.parametrize(
    "command",
    [
        "gfortran -fopt-info-vec-optimized-missed -fdiagnostics-color=always",
        "flang-new-19 -Rpass=loop-vectorize -Rpass-missed=loop-vectorize -Rpass-analysis=loop-vectorize",
    ],
)
def test_a_real_compiler_tells_which_loop_is_vectorised_and_why_another_is_not(tmp_path, command):
    need(command.split()[0])
    (tmp_path / "sweep.F90").write_text(sample("remarks/model.F90").partition("program model")[0])
    done = subprocess.run(
        [*command.split(), "-O3", "-c", "sweep.F90"], cwd=tmp_path, capture_output=True, check=True
    )
    by_line = {
        record.location.rpartition("sweep.F90:")[2]: record
        for record in read_saved(tmp_path, done.stderr).records
    }
    assert (by_line["9"].metric, by_line["18"].metric) == ("vectorised", "not_vectorised")
    assert by_line["18"].detail.partition("not vectorized: ")[2]


def test_repeats_and_noise_are_dropped_however_late_the_remarks_come(tmp_path):
    noise = "make[1]: Entering directory '/src'\ngfortran -O3 -c model.F90\n" * 6_000
    reading = read_saved(tmp_path, noise + sample("remarks/gfortran.log") * 3)
    assert reading.records == read_path(SAMPLES / "remarks" / "gfortran.log").records
    assert len(reading.records) == 9


def test_a_log_without_remarks_gives_none(tmp_path):
    (tmp_path / "build.log").write_text("gfortran -c a.F90\nmake: Nothing to be done for 'all'.\n")
    assert read_remarks(tmp_path / "build.log").records == []
