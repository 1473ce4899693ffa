import argparse
import csv
import json
import re

import pytest

from perfsweep.cli import compare
from perfsweep.collect.run import Figure
from perfsweep.collect.trials import Trial, Trials
from perfsweep.errors import PerfsweepError
from tests.report.studies import SPREAD, cost, counted, divergent, on_gpu, read_csv, timed, with_stacks, write
from tests.report.tables import read_page, seconds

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
    assert printed.count("drift is not in the interval") == 1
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


def compared(tmp_path, before, after, *options):
    """The exit status, and the written page."""
    write(before, tmp_path / "before")
    write(after, tmp_path / "after")
    status = call(tmp_path / "before", tmp_path / "after", "-o", tmp_path / "out", *options)
    return status, read_page(tmp_path / "out/comparison.html")


@pytest.mark.parametrize(
    ("times", "status", "said"),
    [
        ([0.8, 1.3, 1.2, 2.0, 0.9], 1, "Not settled: base/other may be over 5% slower"),
        ([1.5], 1, "Not settled: base/other may be over 5% slower"),
        ([0.8, 1.3, 1.0, 2.0, 0.9], 0, "in 2 variants. The intervals leave room for one of up to"),
    ],
)
def test_a_slowdown_that_is_not_settled_does_not_pass_the_gate(tmp_path, capsys, times, status, said):
    before = [timed("cpu_serial", 1), timed("other", 1)]
    after = [timed("cpu_serial", 1), timed("other", 0, times=times)]
    assert compared(tmp_path, before, after, "--fail-on-regression", 5)[0] == status
    assert said in capsys.readouterr().out


def test_a_doubled_rate_is_shown_as_doubled(tmp_path, capsys):
    def ranked(sypd):
        figure = Figure([sypd * factor for factor in SPREAD], better="higher")
        return [timed("cpu_serial", 1, rank_by="sypd", figures={"sypd": figure})]

    _, page = compared(tmp_path, ranked(10), ranked(20))
    assert "is faster: +100% (+97.7% to +102%); sypd from 10.0 to 20.0." in capsys.readouterr().out
    ((row,),) = page.part("variants").tables()
    assert [row[title] for title in ("Before", "After", "Change", "Verdict")] == [
        "10.0",
        "20.0",
        "+100%",
        "faster",
    ]
    (bar,) = read_csv(next((tmp_path / "out/charts").glob("changes-*.csv")))
    (line,) = read_csv(tmp_path / "out/comparison.csv")
    assert (bar["ratio"], line["change"], line["ratio"]) == ("2", "1", "0.5")


def in_rounds(setup, own, controls=(), first=0, delays=(0,) * 5, **fields):
    def trial(number, time, **rest):
        return Trial(f"round {number}", "2026-01-05T10:00:00Z", time, **rest)

    times = [own * factor + delay for factor, delay in zip(SPREAD, delays, strict=True)]
    trials = [trial(first + n, time, delay=delays[n]) for n, time in enumerate(times)]
    trials += [trial(100 + n, time, is_control=True) for n, time in enumerate(controls)]
    return timed(setup, 0, times=times, trials=Trials(trials, is_serial=True), **fields)


@pytest.mark.parametrize(
    ("old", "new", "source"),
    [
        ({"own": 1, "controls": [2.0] * 5}, {"own": 1.5, "first": 100}, "from a control"),
        ({"own": 2}, {"own": 1.5, "delays": (1, 1, 1, 0, 0)}, "leave out the rounds' disturbances"),
    ],
)
def test_a_change_is_the_ratio_of_the_two_times_beside_it(tmp_path, old, new, source):
    runs = [in_rounds("cpu_serial", **old), in_rounds("other", before="base/cpu_serial", **new)]
    write(runs, tmp_path)
    page = read_page(tmp_path / "report.html")
    (row,) = next(page.part("changes").tables())
    assert (row["Before"], row["After"], row["Change"]) == ("2.00 s", "1.50 s", "-25.0%")
    assert source in row["Note"]
    assert "-25.0%" in (sentence := page.part("change").text) and "from 2.00 s to 1.50 s" in sentence
    row = next(page.part("setups").tables())[1]
    assert (row["Speed-up"], row["The speed-up is of"][:21]) == ("1.33×", "1.50 s against 2.00 s")
    factor, *times = re.search(
        r"(\S+)× .* ratio is of (\S+ s) against (\S+ s)", page.part("result").text
    ).groups()
    assert float(factor) == pytest.approx(seconds(times[1]) / seconds(times[0]), rel=0.01)


def test_every_failure_keeps_its_cause(tmp_path, capsys):
    def failing(number):
        return timed(f"s{number}", 0, status="failed", reason=f"It stopped. Cause {number}.")

    _, page = compared(tmp_path, [timed(f"s{n}", 1) for n in range(40)], list(map(failing, range(41))))
    causes = [f"Cause {number}." for number in range(41)]
    printed, rows = capsys.readouterr().out, read_csv(tmp_path / "out/comparison.csv")
    assert all(cause in printed and cause in page.text for cause in causes)
    assert [row["reason"] for row in rows] == [f"It stopped. {cause}" for cause in causes[:40]]
    assert "The table has 37 more, with the cause of each failure." in page.part("result").text


def test_what_differed_names_the_edited_files(tmp_path, capsys):
    copies = {
        "before/store/copies/a": {"dyn.f90": "old", "same.f90": "x", "gone.f90": ""},
        "after/store/copies/b": {"dyn.f90": "new", "same.f90": "x", "new.f90": ""},
    }
    for folder, files in copies.items():
        (tmp_path / folder).mkdir(parents=True)
        for name, text in files.items():
            (tmp_path / folder / name).write_text(text)
    before = timed("cpu_serial", 1, contents={"source": "a", "input deck": "c", "input grid": "e"})
    after = timed("cpu_serial", 1, contents={"source": "b", "input deck": "d", "input grid": "e"})
    _, page = compared(tmp_path, [before], [after])
    lines = ["source: edited dyn.f90; added new.f90; removed gone.f90", "input deck: edited"]
    assert capsys.readouterr().out.partition("What differed:\n")[2].splitlines()[:-1] == [
        f"  {x}" for x in lines
    ]
    assert [row["What"] for row in next(page.part("differences").tables())] == ["source", "input deck"]


@pytest.mark.parametrize("rules", ["", "of another release"])
def test_findings_and_routines_are_not_compared_across_rules(tmp_path, capsys, rules):
    for name, run in (("old", faulty()), ("new", fixed())):
        write([with_stacks(run, cost("step", run.timed.times[0]))], tmp_path / name)
    stored = json.loads((tmp_path / "old/snapshot.json").read_text())
    stored["variants"][0]["rules"] = rules
    (tmp_path / "old/snapshot.json").write_text(json.dumps(stored))
    call(tmp_path / "old", tmp_path / "new")
    printed = capsys.readouterr().out
    assert "Findings and routines are not compared" in printed and "m::flux:12: 900 ms to 100 ms" in printed
    assert "Went" not in printed and "step" not in printed
