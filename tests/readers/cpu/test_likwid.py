import re

import pytest
from pytest import approx

from perfsweep.hardware import Ceiling, Cpu
from perfsweep.readers.registry import read_path
from tests.readers.cpu.reading import SAMPLES, read_saved, refusal, sample, values

TEXT, CSV = sample("likwid/marker.txt"), sample("likwid/marker.csv")


def read(name):
    return read_path(SAMPLES / "likwid" / name)


def test_a_region_has_each_threads_time_calls_and_counts_in_base_units():
    reading = read("marker.txt")
    assert reading.hardware.cpu == Cpu("Intel(R) Xeon(R) Platinum 8360Y", "ICX")
    assert values(reading, "thread", region="advect", metric="time") == {4: 2.000125, 5: 1.50025}
    assert values(reading, "thread", metric="calls") == {4: 10, 5: 10}
    first = values(reading, "counter", thread=4, detail="group MEM_DP")
    assert first["CAS_COUNT_RD"] == 250e6
    assert first["Memory data volume [GBytes]"] == 16e9
    assert first["L3|MEM evict data volume [GBytes]"] == 0.25e9
    assert first["DP [MFLOP/s]"] == approx(499.9688e6)
    assert first["Vectorization ratio"] == 0.25
    assert not reading.warnings


def test_csv_and_text_give_the_same():
    assert read("marker.csv").records == read("marker.txt").records


def test_mpirun_gives_ranks_and_leaves_out_what_is_undefined():
    reading = read("mpirun.txt")
    assert values(reading, "rank", region="halo", metric="time") == {0: 0.251234, 1: 0.5}
    assert values(reading, "thread", counter="DP MFLOP/s", unit="flop/s") == {0: 12.5e6}


def test_a_gpu_region_without_a_time_has_none():
    reading = read("gpu_marker.csv")
    assert (
        values(reading, "counter", device=0)["SMSP_SASS_THREAD_INST_EXECUTED_OP_DFMA_PRED_ON_SUM"] == 83886080
    )
    assert not values(reading, "counter", unit="s")


def test_groups_that_took_turns_add_up_to_the_time(tmp_path):
    reading = read_saved(tmp_path, CSV + CSV.replace("Group 1", "Group 2").replace("MEM_DP", "L2"))
    assert values(reading, "thread", metric="time") == {4: 4.00025, 5: 3.0005}
    assert values(reading, "detail", metric="pass_time", thread=5) == {
        "group MEM_DP": 1.50025,
        "group L2": 1.50025,
    }


def test_appended_runs_are_never_added_up(tmp_path):
    reading = read_saved(tmp_path, CSV.replace("8000000000,6", "7000000000,6") + CSV)
    assert values(reading, "thread", counter="INSTR_RETIRED_ANY") == {4: 8e9, 5: 6e9}
    assert values(reading, "thread", counter="run 1: INSTR_RETIRED_ANY")[4] == 7e9
    assert "2 runs" in reading.warnings[0]


def test_statistics_alone_give_totals_and_the_longest_time(tmp_path):
    kept = [table for table in re.split(r"(?=TABLE)", CSV) if "STAT" in table]
    found = values(read_saved(tmp_path, "".join(kept)), "counter", thread=None)
    assert (found["INSTR_RETIRED_ANY"], found["Runtime (RDTSC) [s]"], found["CPI"]) == (14e9, 2.0001, 0.5)


def test_a_thread_that_was_not_counted_is_flagged_and_not_zero(tmp_path):
    reading = read_saved(tmp_path, re.sub(r"(,FIXC.|,PMC1)(,\d+),[^,]+", r"\1\2,0", CSV))
    assert values(reading, "thread", counter="FP_ARITH_INST_RETIRED_SCALAR_DOUBLE") == {4: 1e9}
    assert re.match(r"Not counted.*HWThread 5", reading.warnings[0])


@pytest.mark.parametrize("cell", ["-", "0"])
def test_unreadable_memory_counters_give_no_traffic_rather_than_none_moved(tmp_path, cell):
    text = re.sub(r"(MBOX.C0),\d+,0", rf"\1,{cell},{cell}", CSV)
    reading = read_saved(tmp_path, re.sub(r"(Memory .*\]),[\d.]+", r"\1,0", text))
    assert not [record for record in reading.records if re.match("Memory|CAS", record.counter)]
    assert "memory traffic is not measured" in reading.warnings[0]


def test_a_counter_that_wrapped_around_spoils_only_its_threads_metrics(tmp_path):
    reading = read_saved(tmp_path, CSV.replace("PMC1,1000000000", "PMC1,1.844674e+19"))
    assert list(values(reading, "thread", counter="DP [MFLOP/s]")) == [5]
    assert "overflowed" in reading.warnings[0]


def test_a_run_without_counters_is_a_failure(tmp_path):
    assert "counted nothing" in refusal(tmp_path, sample("likwid/no_counters.csv")).cause


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Cannot read group file MEM_DP.txt.\nERROR - Permission denied.\n", "no group MEM_DP"),
        (
            "(*cuptiBeginPtr)(&p) failed with error 35.\nMarker API result file does not exist",
            "GPU's",
        ),
        ("Setup of event CPU_CYCLES on CPU 0 failed: Permission denied\n", "denied"),
    ],
)
def test_a_failure_gives_its_first_cause(tmp_path, text, cause):
    error = refusal(tmp_path, text)
    assert (cause in error.cause, error.line) == (True, 1)


@pytest.mark.parametrize("text", [TEXT, CSV], ids=["text", "csv"])
def test_a_table_that_is_cut_or_ragged_names_its_line(tmp_path, text):
    lines = text.splitlines(keepends=True)
    at = next(index for index, line in enumerate(lines) if "CPU_CLK" in line)
    stump = lines[at].partition("FIXC1")[0] + "FIXC1"
    for damaged in (lines[: at + 1], [*lines[:at], stump], [*lines[:at], f"{stump}\n", *lines[at + 1 :]]):
        assert refusal(tmp_path, "".join(damaged)).line == at + 1


def test_mpirun_is_found_after_much_program_output(tmp_path):
    assert (
        read_saved(tmp_path, "step done\n" * 50_000 + sample("likwid/mpirun.txt")).records
        == read("mpirun.txt").records
    )


def test_a_timeline_sums_volumes_and_weights_rates_by_time():
    assert values(read("timeline.txt"), "counter", thread=2) == {
        "Memory bandwidth [MBytes/s]": 2.5e9,
        "Memory data volume [GBytes]": 10e9,
    }


def test_a_timelines_names_are_found_beside_it(tmp_path):
    lines = sample("likwid/timeline.txt").splitlines(keepends=True)
    (tmp_path / "run.out").write_text("".join(lines[:2]))
    assert read_saved(tmp_path, "".join(lines[2:]), "run.err").records == read("timeline.txt").records


def test_a_raw_marker_file_gives_times():
    assert values(read("raw_markers.txt"), "region", metric="time", thread=3) == {"advect": 1.25}


def test_a_benchmark_is_a_ceiling_unless_it_is_what_was_measured(tmp_path):
    assert read("bench.txt").ceilings == [Ceiling("cpu", "l1", 49980.73e6, "likwid-bench", 1)]
    peak = read_saved(tmp_path, sample("likwid/bench.txt").replace("Test: stream", "Test: peakflops_sp_avx"))
    assert [(each.name, each.value) for each in peak.ceilings] == [("fp32", approx(4165.06e6))]
    assert not read_saved(tmp_path, sample("likwid/bench.txt") + TEXT).ceilings


def test_topology_describes_processor_and_gpu():
    caches = {"l1": 48 * 2**10, "l2": 2**20, "l3": 32 * 2**20}
    assert read("topology.csv").hardware.cpu == Cpu("AMD EPYC", "", 2, 1, 1, 1, caches)
    gpu = read("topology_gpu.txt").hardware.gpu
    assert (gpu.model, gpu.architecture, gpu.count) == ("NVIDIA H200", "sm_90", 1)
