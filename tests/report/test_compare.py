import argparse
import csv
import json

import pytest

from perfsweep.cli import compare
from perfsweep.errors import PerfsweepError
from tests.report.studies import counted, divergent, on_gpu, read_csv, timed, write

pytestmark = pytest.mark.usefixtures("blank_charts")


def call(*words):
    parser = argparse.ArgumentParser()
    compare.add_arguments(parser)
    return compare.run(parser.parse_args(map(str, words)))


def faulty(**fields):
    return on_gpu(1, divergent("m::flux:10", 0.9), provenance={"flags": "-O2", "load": "0.1"}, **fields)


def fixed(**fields):
    healthy = counted("m::flux:12", 0.1, 9e11, 5.4e10, lane_utilisation=1.0)
    return on_gpu(0.2, healthy, provenance={"flags": "-O3", "load": "0.7"}, **fields)


@pytest.fixture
def folders(tmp_path):
    write([timed("cpu_serial", 8), faulty()], tmp_path / "faulty")
    write([timed("cpu_serial", 8), fixed()], tmp_path / "fixed")
    return tmp_path / "faulty", tmp_path / "fixed"


def test_a_fix_shows_in_the_variant_the_kernel_the_findings_and_the_flags(folders, capsys):
    assert call(*folders, "--fail-on-regression", 5) == 0
    printed = capsys.readouterr().out
    assert "base/gpu_serial is faster: -80.0% (-80.3% to -79.7%)" in printed
    assert "base/cpu_serial shows no measurable difference" in printed
    assert "m::flux:12 (base/gpu_serial): 900 ms to 100 ms, -88.9%" in printed
    assert "lanes in m::flux:10" in printed.partition("Went: ")[2]
    assert "flags: -O2 -> -O3" in printed
    assert "load" not in printed


@pytest.mark.parametrize(
    ("options", "code"), [([], 0), (["--fail-on-regression", "5%"], 1), (["--fail-on-regression", 500], 0)]
)
def test_only_the_gate_turns_a_slowdown_into_a_failure(folders, options, code):
    assert call(*folders[::-1], *options) == code


def test_the_same_results_have_no_measurable_difference(folders, capsys):
    assert call(folders[0], folders[0], "--fail-on-regression", 0) == 0
    assert capsys.readouterr().out.startswith("No measurable difference in 2 variants.")


def test_a_variant_that_now_fails_does_not_pass_the_gate(folders, tmp_path):
    write([timed("cpu_serial", 8), fixed(status="wrong_answer")], tmp_path / "wrong")
    assert call(folders[0], tmp_path / "wrong", "--fail-on-regression", 1000) == 1


def test_a_gate_that_could_never_fail_does_not_pass(tmp_path, capsys):
    write([timed("cpu_serial", 0, times=[1.0])], tmp_path)
    assert call(tmp_path, tmp_path, "--fail-on-regression", 5) == 1
    assert "Set `repeats`" in capsys.readouterr().out


def test_the_written_comparison_moves_the_kernel_on_the_roofline(folders, tmp_path):
    call(*folders, "-o", tmp_path / "out")
    (data,) = (tmp_path / "out/charts").glob("roofline-*.csv")
    (point,) = [row for row in read_csv(data) if row["item"] == "point"]
    assert (float(point["value_before"]), float(point["value"])) == pytest.approx((1e12, 9e12))
    verdicts = [(row["kind"], row["verdict"]) for row in read_csv(tmp_path / "out/comparison.csv")]
    assert verdicts == [("variant", "no measurable difference"), ("variant", "faster"), ("kernel", "faster")]


def test_writing_the_comparison_into_a_results_folder_keeps_its_charts(folders):
    charts = set((folders[1] / "charts").iterdir())
    call(*folders, "-o", folders[1])
    assert charts < set((folders[1] / "charts").iterdir())


def test_an_experiment_is_compared_with_its_baseline_within_a_study(tmp_path):
    verdict = write([faulty(), fixed(experiment="tuned", before="base/gpu_serial")], tmp_path)
    assert any(line.startswith("gpu_serial (tuned) is faster: -80.0%") for line in verdict.lines)
    assert "| went " in (tmp_path / "report.md").read_text()


def resave_as_a_german_spreadsheet(path):
    def localised(cell):
        return cell.replace(".", ",") if cell.replace(".", "").replace("e-", "").isdigit() else cell

    with path.open(newline="") as file:
        rows = [list(map(localised, row)) for row in csv.reader(file)]
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows(rows)


@pytest.mark.parametrize("resaved", [False, True])
def test_the_public_files_alone_give_the_same_changes(folders, capsys, resaved):
    call(*folders)
    expected = capsys.readouterr().out.partition("What differed")[0]
    for folder in folders:
        (folder / "snapshot.json").unlink()
        for name in ("summary.csv", "measurements.csv") * resaved:
            resave_as_a_german_spreadsheet(folder / name)
    call(*folders)
    assert capsys.readouterr().out == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("other.txt", "", "holds no summary.csv"),
        ("snapshot.json", json.dumps({"format": 99}), "format version 99"),
        ("snapshot.json", '{"format": 1, "variants": [', "snapshot.json: is damaged"),
        ("summary.csv", "a,b\n", "summary.csv:1: lacks one of the columns"),
        ("summary.csv", "experiment,setup,status,median_s\na,b\n", "summary.csv:2: the row has 2 cells"),
        (
            "summary.csv",
            "experiment,setup,status,median_s\na,b,ok,fast\n",
            "summary.csv:2: 'fast' is not a number",
        ),
        ("summary.csv", "experiment,setup,status,median_s\na,b,ok,1\n", "no variant in common"),
    ],
)
def test_a_folder_that_cannot_be_compared_is_refused_with_the_cause(tmp_path, name, content, message):
    write([timed("cpu_serial", 1)], tmp_path / "good")
    (tmp_path / name).write_text(content)
    with pytest.raises(PerfsweepError, match=message):
        call(tmp_path / "good", tmp_path)


@pytest.mark.parametrize("limit", ["-5", "nan", "five"])
def test_a_limit_that_is_no_percentage_is_refused(limit, capsys):
    with pytest.raises(SystemExit):
        call("a", "b", f"--fail-on-regression={limit}")
    assert "is not a percentage" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [("-O2", "-O3", "-O2 -> -O3"), ("", "-ffast-math", "with -ffast-math"), ("-g", "", "without -g")],
)
def test_of_long_flags_only_the_difference_is_printed(tmp_path, capsys, before, after, said):
    padding = " ".join(f"-DOPTION_{n}" for n in range(12))
    for name, flag in (("old", before), ("new", after)):
        write([timed("cpu_serial", 1, provenance={"flags": f"{padding} {flag} {padding}"})], tmp_path / name)
    call(tmp_path / "old", tmp_path / "new")
    assert f"  flags: {said}\n" in capsys.readouterr().out


def test_a_side_with_only_its_summary_differs_in_nothing_that_it_lacks(folders, capsys):
    (folders[1] / "snapshot.json").unlink()
    call(folders[0], folders[1] / "summary.csv")
    printed = capsys.readouterr().out
    assert "is faster" in printed
    assert "What differed" not in printed


def test_a_file_is_no_place_for_the_comparison(folders):
    with pytest.raises(PerfsweepError, match=r"summary\.csv: is not a folder"):
        call(*folders, "-o", folders[0] / "summary.csv")
