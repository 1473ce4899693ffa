"""`perfsweep read` and `perfsweep import`, from the command line."""

import csv
import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from perfsweep.cli.main import main

SAMPLES = Path(__file__).parents[1] / "samples"
ADVECT = "flow_mod::advect:40"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def folder_of(name, *samples):
    Path(name).mkdir()
    for sample in samples:
        shutil.copy(SAMPLES / sample, name)
    return Path(name)


def table(path):
    return list(csv.DictReader(io.StringIO(Path(path).read_text())))


def values(rows, label, metric):
    return [float(row["value"]) for row in rows if (row["label"], row["metric"]) == (label, metric)]


def write_likwid(path, threads, event="INSTR_RETIRED_ANY"):
    """Each thread counts 1000 in a run that scales perfectly."""
    columns = ",".join(f"HWThread {number}" for number in range(threads))
    Path(path).write_text(
        "STRUCT,Info,3\nCPU name:,Xeon\nCPU type:,Intel Icelake SP processor\nCPU clock:,2.4 GHz\n"
        f"TABLE,Group 1 Raw,CLOCK,1\nEvent,Counter,{columns}\n{event},FIXC0{',1000' * threads}\n"
        f"TABLE,Group 1 Metric,CLOCK,1\nMetric,{columns}\nRuntime (RDTSC) [s]{f',{8 / threads}' * threads}\n"
    )


def test_the_installed_command_prints_the_table():
    command = [Path(sys.executable).with_name("perfsweep"), "read", SAMPLES / "rocprof/results.csv"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert values(csv.DictReader(io.StringIO(done.stdout)), ADVECT, "time") == [400e-6]


def test_read_keeps_warnings_out_of_the_table(capsys):
    assert main(["read", str(SAMPLES / "rocprof/counters.csv")]) == 0
    printed = capsys.readouterr()
    assert printed.err.startswith("warning: Kernel times come from a counter pass")
    assert "warning" not in printed.out


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("missing.csv", "missing.csv: cannot be read: No such file"),
        (".", "Use `perfsweep import`"),
        (SAMPLES / "cases/ncu-no-permission/ncu.log", "ERR_NVGPUCTRPERM"),
    ],
)
def test_read_fails_with_a_message_and_no_table(capsys, path, message):
    assert main(["read", str(path)]) == 1
    printed = capsys.readouterr()
    assert message in printed.err and not printed.out


def test_a_folder_is_one_run_and_its_bad_files_are_reported(capsys):
    folder = folder_of("lumi", "rocprof/results.csv", "rocprof/results.stats.csv", "rocprof/counters.csv")
    (folder / "cut.csv").write_text((SAMPLES / "rocprof/counters.csv").read_text()[:-70] + "\n")
    (folder / "notes.txt").write_text("Ask for more node hours.\n")
    assert main(["import", "lumi", "-o", "out"]) == 0
    cut, notes = capsys.readouterr().err.splitlines()
    assert cut.startswith("warning: lumi/cut.csv:4: the row has")
    assert notes.startswith("warning: lumi/notes.txt: not the output of a known")
    rows = table("out/measurements.csv")
    assert (values(rows, ADVECT, "time"), values(rows, ADVECT, "waves")) == ([400e-6], [2048])
    (run,) = table("out/summary.csv")
    assert (run["experiment"], run["status"], run["speedup"]) == ("lumi", "ok", "")
    assert {one["run"] for one in json.loads(Path("out/findings.json").read_text())["findings"]} == {"lumi"}
    assert "cut.csv" in Path("out/report.html").read_text()


def test_a_path_that_gives_nothing_fails_after_the_others_are_written():
    folder_of("good", "rocprof/results.csv")
    folder_of("denied", "cases/ncu-no-permission/ncu.log")
    assert main(["import", "good", "denied", "-o", "out"]) == 1
    runs = {run["experiment"]: run for run in table("out/summary.csv")}
    assert (runs["good"]["status"], runs["denied"]["status"]) == ("ok", "failed")
    assert "ERR_NVGPUCTRPERM" in runs["denied"]["reason"]


def test_each_file_of_a_thread_series_is_a_run():
    for threads in (1, 2, 4):
        write_likwid(f"{threads}.csv", threads)
    assert main(["import", "1.csv", "2.csv", "4.csv", "-o", "out"]) == 0
    assert [run["threads"] for run in table("out/summary.csv")] == ["1", "2", "4"]


@pytest.mark.parametrize(("threads", "event"), [(2, "INSTR_RETIRED_ANY"), (4, "CPU_CLK_UNHALTED_CORE")])
def test_separate_runs_in_one_folder_are_pointed_out(capsys, threads, event):
    folder_of("series")
    write_likwid("series/a.csv", 2)
    write_likwid("series/b.csv", threads, event)
    assert main(["import", "series", "-o", "out"]) == 0
    assert "Other runs lie beside it (b.csv)" in capsys.readouterr().out
    assert table("out/summary.csv")[0]["threads"] == "2"


def test_groups_of_one_run_are_joined_without_a_warning(capsys):
    folder_of("groups")
    write_likwid("groups/a.csv", 2)
    write_likwid("groups/b.csv", 2, "CPU_CLK_UNHALTED_CORE")
    assert main(["import", "groups", "-o", "out"]) == 0
    assert "Other runs" not in capsys.readouterr().out


def test_results_inside_the_imported_folder_are_not_read_back(capsys, tmp_path):
    shutil.copy(SAMPLES / "rocprof/results.csv", ".")
    tables = []
    for _ in range(2):
        assert main(["import", ".", "-o", "results"]) == 0
        tables.append(table("results/measurements.csv"))
    assert tables[0] == tables[1] and not capsys.readouterr().err
    assert {row["run"] for row in tables[0]} == {str(tmp_path)}


def test_a_models_own_output_does_not_bury_a_damaged_file(capsys):
    folder = folder_of("run", "rocprof/results.csv", "cases/ncu-no-permission/ncu.log")
    for step in range(100):
        (folder / f"field_{step}.nc").write_bytes(b"CDF\1\0\0")
    assert main(["import", "run", "-o", "out"]) == 0
    warnings = capsys.readouterr().err.splitlines()
    assert len(warnings) == 22 and "ncu.log" in warnings[0] and "80 more files" in warnings[-1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("good missing -o out", "missing: no such file or folder"),
        ("good --source missing -o out", "missing: no such file or folder"),
        ("empty -o out", "the folder holds no files"),
        ("good -o good", "Choose a folder of their own"),
        ("good/results.csv -o good/results.csv", "Choose a folder of their own"),
        ("good -o study", "holds a study's results"),
    ],
)
def test_a_refused_import_writes_nothing(capsys, arguments, message):
    folder_of("good", "rocprof/results.csv")
    folder_of("empty")
    Path("study/store").mkdir(parents=True)
    before = set(Path().rglob("*"))
    assert main(["import", *arguments.split()]) == 1
    assert message in capsys.readouterr().err
    assert set(Path().rglob("*")) == before
