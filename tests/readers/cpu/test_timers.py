"""Models' own timers, and the reports of VTune, CrayPat, Advisor and ROCm 7."""

import pytest

from perfsweep.errors import ConfigError
from perfsweep.knowledge.library import Knowledge
from perfsweep.readers.registry import read_path
from perfsweep.readers.timers import load_timers
from tests.readers.cpu.reading import SAMPLES, read_saved, refusal, sample, values

ADVECT = "flow_mod::advect:40"
#: File, label, metric, and the value of its first record.
MADE = [
    ("timers/drhook.prof.2", "FLOW_MOD:ADVECT", "self_time", 6),
    ("timers/drhook.prof.2", "MASTER", "time", 10),
    ("timers/timing.output", "tra_adv", "self_time", 6),
    ("timers/timing.output", "dyn_spg", "calls", 100),
    ("timers/nemo5.output", "advect", "self_time", 6),
    ("timers/nemo5.output", "one step", "time", 10),
    ("timers/nemo5.output", "diffuse", "self_time", 0.4),
    ("timers/timing.1", "advect", "time", 6.5),
    ("timers/timing.2", "run", "self_time", 3.5),
    ("timers/timing.summary", "advect", "time", 6.5),
    ("timers/serial.summary", "advect", "time", 6.5),
    ("timers/timing.0", "advect", "self_time", 6),
    ("timers/timing.0", "run loop", "self_time", 0.5),
    ("timers/model_timing_stats", "advect", "time", 6.5),
    ("timers/icon.log", "total", "self_time", 35),
    ("timers/icon.log", "transport", "time", 65),
    ("timers/fms.log", "(Ocean advect tracer)", "time", 6.5),
    ("timers/fms.log", "(Ocean advect tracer)", "calls", 200),
    ("vtune/hotspots.csv", "advect:40", "instructions", 13e9),
    ("vtune/hotspots.txt", "flow_mod::advect", "self_time", 6.5),
    ("vtune/hotspots.txt", "", "mpi_time", 1.5),
    ("craypat/report.txt", "flow_mod::advect", "self_time", 6.5),
    ("craypat/report.txt", "", "mpi_time", 3.5),
    ("advisor/survey.txt", "advect:40", "self_time", 6),
    ("advisor/survey.txt", "physics:70", "time", 3),
    ("rocprof/rocpd_summary.txt", ADVECT, "time", 220e-6),
    ("cases/rocpd-summary-csv/out_kernels_summary.csv", ADVECT, "time", 220e-6),
    ("cases/rocpd-summary-csv/out_kernels_summary.csv", ADVECT, "calls", 2),
    ("logs/amd_kernel_trace.log", ADVECT, "calls", 2),
    ("logs/amd_kernel_trace.log", ADVECT, "registers", 48),
]
#: File, a part of the region's name, and a value that the manifest gives for it.
REAL = [
    ("advisor/nig/survey.txt", "Multiply.c:49", 3.448),
    ("craypat/hpc4wc/report_kblocking.txt", "main_", 185.51899),
    ("craypat/vasp-archer/vasp.pat", "LAX16_N4_Loop_M16gas_1", 30632.2),
    ("craypat/vasp-archer2/vasp.report", "MPI_ALLREDUCE", 1344287.7),
    ("drhook/ifsbench/drhook.prof.2", "READWIND", 1.787),
    ("drhook/old-example/drhook_ex.log", "SUB2", 2500),
    ("drhook/psyclone/profile.txt", "psy_test:invoke_0:r0", 78.38),
    ("fms/access/mom5.txt", "Ocean", 16000.70455),
    ("gptl/e3sm/model_timing.0000", "CPL:cime_pre_init1", 84.559998),
    ("gptl/e3sm/timing_stats.txt", "CPL:INIT", 177.754),
    ("gptl/gptl2dot/timing.0", "total", 378.913),
    ("icon/probtest/log_1.txt", "exch_data", 6.239),
    ("nemo/moci/timing_excerpt.txt", "sbc_cpl_rcv", 22.715),
    ("nemo/pml-archer2/timing.output", "trc_nxt", 205.7108),
    ("rocm/amd-fortran/libomptarget_kernel_trace.txt", "saxpy_l22", 2048),
    ("rocm/amd-fortran/rocpd2summary.txt", "norm_l23", 0.09204305),
    ("vtune/archer-benchmarks/gromacs_node_1.csv", "PMPI_Waitall", 184.044543),
    ("vtune/archer-benchmarks/gromacs_node_1.txt", "PMPI_Waitall", 758.538),
    ("vtune/vtune-plot/advanced-hotspots.csv", "4015 in gwce_new", 20.119159),
]


@pytest.mark.parametrize(("name", "label", "metric", "value"), MADE)
def test_made_files_read_alike_however_they_were_saved(tmp_path, name, label, metric, value):
    for content in (sample(name), sample(name).replace("\n", "\r\n").encode("utf-16")):
        records = read_saved(tmp_path, content).records
        assert next(r.value for r in records if (r.label, r.metric) == (label, metric)) == pytest.approx(
            value
        )


@pytest.mark.parametrize(("name", "region", "value"), REAL)
def test_real_files(real_timers, name, region, value):
    assert pytest.approx(value) in [
        r.value for r in read_path(real_timers / name).records if region in r.region
    ]


def test_drhook_counts_ranks_and_threads_from_one():
    reading = read_path(SAMPLES / "timers/drhook.prof.2")
    assert values(reading, "thread", rank=1, label="FLOW_MOD:ADVECT", metric="self_time") == {0: 6, 1: 5.5}


def test_nemos_table_of_one_rank_is_not_added_to_the_mean():
    reading = read_path(SAMPLES / "timers/timing.output")
    assert values(reading, "label", metric="self_time") == {"tra_adv": 6, "dyn_spg": 3.5}


def test_a_heading_without_rows_is_refused(tmp_path):
    assert "no row follows" in str(refusal(tmp_path, sample("timers/fms.log").partition("Total runtime")[0]))


def own_timer(folder, row):
    (folder / "timers.yaml").write_text(f"mine:\n  starts: '^My timers'\n  seconds: 0.001\n  row: '{row}'\n")
    return next(timer for timer in load_timers(Knowledge(folder)) if timer.tool == "mine")


def test_a_study_describes_its_own_table(tmp_path):
    (tmp_path / "log").write_text("step 7\nMy timers\n  advect 1500\n")
    reading = own_timer(tmp_path, r"(?P<name>\w+)\s+(?P<time>\d+)").read(tmp_path / "log")
    assert values(reading, "label", metric="time") == {"advect": 1.5}


@pytest.mark.parametrize(
    ("row", "cause"), [("(?P<name>", "bad regular expression"), ("(?P<name>.)", "without")]
)
def test_a_bad_description_is_refused_with_its_place(tmp_path, row, cause):
    with pytest.raises(ConfigError, match=rf"(?s)timers\.yaml.*{cause}"):
        own_timer(tmp_path, row)
