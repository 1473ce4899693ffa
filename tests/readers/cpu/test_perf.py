import subprocess

import pytest
from pytest import approx

from perfsweep.readers.registry import read_path
from tests.readers.cpu.reading import SAMPLES, read_saved, refusal, sample, values
from tests.tools import need, needs

COUNTS = {"task-clock": 2.0045, "cycles:u": 6000000123, "instructions:u": 9000000456, "page-faults": 1216}
STAT = sample("perf/stat.txt")


def script(*samples):
    """Each is a command, `pid/tid`, a symbol, a library, and how many milliseconds were spent there."""
    line = "{:>16} {}    1000000 cpu-clock:u:      7f00aa {} ({})\n"
    return "".join(line.format(*fields) * count for *fields, count in samples)


def perf(folder, *arguments):
    need("perf")
    done = subprocess.run(["perf", *arguments], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        pytest.skip(f"perf cannot do this here: {done.stderr[-200:]}")
    return done


@pytest.mark.parametrize("name", ["stat.txt", "stat.csv", "stat.json"])
def test_every_syntax_gives_the_counts_and_names_what_was_not_counted(name):
    reading = read_path(SAMPLES / "perf" / name)
    found = values(reading, "counter", kind="program")
    assert {event: found[event] for event in COUNTS} == approx(COUNTS, rel=1e-12)
    assert "node-loads" not in found
    assert (reading.provenance, reading.warnings) == ({"perf events not supported": "node-loads"}, [])


def test_a_cpu_that_was_not_counted_is_flagged_and_not_zero(tmp_path):
    reading = read_saved(tmp_path, "CPU0,20,,cycles,9,100.00,,\nCPU1,<not counted>,,cycles,0,0.00,,\n")
    assert values(reading, "thread", counter="cycles") == {0: 20}
    assert "cycles on CPU1" in reading.warnings[0]


@pytest.mark.parametrize("group", [".", "\u202f", " ", "'", ""])
def test_a_locale_changes_nothing(tmp_path, group):
    local = STAT.translate({ord(","): group, ord("."): ","})
    assert read_saved(tmp_path, local).records == read_path(SAMPLES / "perf" / "stat.txt").records


def test_decimal_commas_between_commas_are_told_apart(tmp_path):
    assert values(read_saved(tmp_path, sample("perf/stat.csv").replace(".", ",")), "counter") == approx(
        COUNTS
    )


def test_hybrid_cores_are_weighted_rather_than_added(tmp_path):
    rows = "2000,,cpu_atom/cycles/,1,25.00,,\n4000,,cpu_core/cycles/,3,75.00,,\n"
    assert values(read_saved(tmp_path, rows), "counter")["cycles"] == 3500


def test_an_event_that_was_hardly_counted_is_doubted(tmp_path):
    assert "only 0.4%" in read_saved(tmp_path, "2000,,cycles,1,0.40,,\n").warnings[0]


def test_intervals_add_up_for_each_cpu(tmp_path):
    rows = [
        f"{stamp}.000000000;CPU{cpu};{stamp * cpu};;cycles;9;100.00;;\n" for stamp in (1, 2) for cpu in (3, 4)
    ]
    reading = read_saved(tmp_path, "".join(rows))
    assert values(reading, "thread", counter="cycles") == {3: 9, 4: 12}
    assert values(reading, "counter", metric="time") == {"time elapsed": 2}


def test_appended_runs_are_never_added_up(tmp_path):
    reading = read_saved(tmp_path, STAT.replace("1,216", "9,216") + STAT)
    found = values(reading, "counter")
    assert (found["page-faults"], found["run 1: page-faults"]) == (1216, 9216)
    assert values(reading, "counter", metric="time") == {"time elapsed": 1.00325}


@pytest.mark.parametrize(
    ("name", "cut_after", "line"),
    [
        ("stat.txt", "9,000,0", 5),
        ("stat.csv", "9000000456,,instr", 3),
        ("stat.json", "900", 3),
        ("script.txt", "recur (mo", None),
    ],
)
def test_a_truncated_file_names_its_line(tmp_path, name, cut_after, line):
    text = "".join(sample(f"perf/{name}").rpartition(cut_after)[:2])
    assert refusal(tmp_path, text).line == (line or text.count("\n") + 1)


@pytest.mark.parametrize(
    "options", ["", "-x,", "-x;", "-j", "-r 2", "-r 2 -x,", "-I 20", "-I 20 -x,", "--no-big-num"]
)
def test_the_real_perf_stat_is_read_in_every_form(tmp_path, options):
    done = perf(tmp_path, "stat", *options.split(), "-e", "page-faults,duration_time", "sleep", "0.05")
    reading = read_saved(tmp_path, done.stderr)
    faults = [record.value for record in reading.records if record.counter.startswith("page-faults")]
    (seconds,) = values(reading, "counter", metric="time").values()
    assert len(faults) == 1 and 10 < faults[0] < 10_000
    assert 0.001 < seconds < 60


def test_samples_give_time_by_routine_and_waiting_by_thread(tmp_path):
    text = script(
        ("ocean", "70/71", "__sea_MOD_advect._omp_fn.0", "/bin/ocean", 10),
        ("ocean", "70/71", "[unknown]", "/lib/libgomp.so.1.0.0", 25),
        ("ocean", "70/71", "do_futex", "[kernel.kallsyms]", 5),
        ("ocean", "70/70", "__sea_MOD_advect._omp_fn.0", "/bin/ocean", 30),
        ("ocean", "70/70", "do_futex", "[kernel.kallsyms]", 2),
        ("ocean", "70/70", "[unknown]", "/lib/openmpi/mca_btl_vader.so", 8),
    )
    reading = read_saved(tmp_path, text)
    assert values(reading, "thread", label="sea::advect#0", metric="self_time") == {0: 0.03, 1: 0.01}
    assert values(reading, "thread", metric="openmp_wait_time") == approx({0: 0, 1: 0.03})
    assert values(reading, "thread", metric="mpi_time") == {0: 0.008, 1: 0}
    assert values(reading, "thread", metric="useful_time") == approx({0: 0.032, 1: 0.01})


def test_launchers_and_service_threads_are_no_idle_workers(tmp_path):
    text = script(
        ("mpirun", "10/10", "parse", "/lib/libhwloc.so.15", 90),
        ("ocean", "11/11", "MAIN__", "/bin/ocean", 50),
        ("ocean", "11/13", "[unknown]", "/lib/libcuda.so.1", 20),
        ("ocean", "12/12", "MAIN__", "/bin/ocean", 1),
    )
    reading = read_saved(tmp_path, text)
    assert values(reading, "rank", metric="sampled_time") == {0: 0.05, 1: 0.001}
    assert values(reading, "counter", thread=None) == approx({"cpu-clock:u in helper threads": 0.11})


def test_system_code_in_a_call_chain_counts_as_its_caller(tmp_path):
    text = "ocean 7 5.25: 2000000 cpu-clock: \n\t 1f memcpy+0x4 (libc.so.6)\n\t 2f f(int) (libmpi.so.40)\n\n"
    assert values(read_saved(tmp_path, text), "thread", metric="mpi_time") == {0: 0.002}


def test_samples_of_cycles_are_not_passed_off_as_time(tmp_path):
    reading = read_saved(tmp_path, sample("perf/script.txt").replace("cpu-clock", "cycles:P"))
    assert {(record.metric, record.unit) for record in reading.records} == {("", "count")}
    assert "-e cpu-clock" in reading.warnings[0]


def test_a_report_gives_times_from_shares_and_tells_if_rows_are_missing(tmp_path):
    reading = read_path(SAMPLES / "perf" / "report.txt")
    expected = {0: 0.0278 * 0.9027081, 1: 0.3744 * 0.9027081}
    assert values(reading, "thread", label="sweep::recur") == approx(expected)
    assert not reading.warnings
    cut = read_saved(tmp_path, "".join(sample("perf/report.txt").splitlines(keepends=True)[:13]))
    assert "ends at line 13 with 81%" in cut.warnings[0]


@needs("gfortran")
def test_the_real_perf_finds_the_thread_that_waits(tmp_path, monkeypatch):
    source = SAMPLES / "remarks" / "model.F90"
    subprocess.run(
        ["gfortran", "-O2", "-fopenmp", "-foffload=disable", "-fno-inline", source], cwd=tmp_path, check=True
    )
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    monkeypatch.setenv("OMP_WAIT_POLICY", "active")
    perf(tmp_path, "record", "--no-buildid-cache", "-e", "cpu-clock", "-F", "997", "-o", "samples", "./a.out")
    exported = perf(tmp_path, "script", "-i", "samples", "-F", "comm,pid,tid,period,event,ip,sym,dso").stdout
    reading = read_saved(tmp_path, exported)
    work = values(reading, "thread", label="sweep::recur")
    assert work[1] > 3 * work[0]
    assert values(reading, "thread", metric="openmp_wait_time")[0] > 0
    report = read_saved(tmp_path, perf(tmp_path, "report", "-i", "samples", "--stdio").stdout)
    assert values(report, "thread", label="sweep::recur")[None] == approx(sum(work.values()), rel=0.01)
