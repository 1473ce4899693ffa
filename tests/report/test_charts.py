import os
import subprocess
import sys

from tests.report.studies import read_csv, timed, write


def study(*experiments):
    return [
        timed(setup, seconds, name)
        for name in experiments
        for setup, seconds in [("cpu_serial", 2), ("gpu_serial", 1)]
    ]


def test_only_charts_whose_data_changed_are_drawn(tmp_path, blank_charts):
    write(study("a", "b"), tmp_path)
    changed = study("a", "b", "c")
    changed[0].timed.times[0] = 3
    blank_charts.clear()
    write(changed, tmp_path)
    assert blank_charts == ["repeats-a", "repeats-c"]


def test_a_deleted_chart_returns_and_an_obsolete_one_goes_but_the_users_files_stay(tmp_path, blank_charts):
    write(study("a", "b"), tmp_path)
    (tmp_path / "charts/repeats-a.pdf").unlink()
    (tmp_path / "charts/mine.svg").touch()
    write(study("a"), tmp_path)
    names = {path.name for path in (tmp_path / "charts").glob("[!.]*")}
    assert names == {"mine.svg", "repeats-a.svg", "repeats-a.pdf", "repeats-a.csv"}


def test_a_charts_data_holds_every_repeat(tmp_path, blank_charts):
    runs = study("a")
    write(runs, tmp_path)
    drawn = [float(row["value"]) for row in read_csv(tmp_path / "charts/repeats-a.csv")]
    assert drawn == [*runs[1].timed.times, *runs[0].timed.times]


def test_an_unchanged_report_needs_no_matplotlib(tmp_path, blank_charts, request):
    write(study("a"), tmp_path)
    script = (
        "import pathlib, sys; from tests.report.test_charts import study, write;"
        "write(study('a'), pathlib.Path(sys.argv[1])); print('matplotlib' in sys.modules)"
    )
    environment = os.environ | {"PYTHONPATH": str(request.config.rootpath)}
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], env=environment) == b"False\n"
