import json
import math

import pytest

from perfsweep.analysis.analysis import Analysis
from perfsweep.collect.costs import Calls
from perfsweep.collect.imports import import_runs
from perfsweep.collect.routine_rank import rank_by_routine
from perfsweep.collect.run import Figure, PastTiming, ToolOutcome
from perfsweep.collect.trials import Trial, Trials
from perfsweep.config.roles import Role
from perfsweep.config.variant import Space
from perfsweep.hardware import Cpu, Hardware
from perfsweep.knowledge.library import Knowledge
from perfsweep.report.wording import short_names
from perfsweep.table.profile import Profile, Region
from tests.made import changed, make_run
from tests.report.studies import cost, divergent, kernel, on_gpu, read_csv, summary, timed, traced, write
from tests.report.tables import read_page

pytestmark = pytest.mark.usefixtures("blank_charts")


def test_the_summary_starts_with_the_public_columns(tmp_path):
    write([timed("cpu_serial", 8), on_gpu(2, kernel("flux", 1))], tmp_path)
    row = summary(tmp_path)["base/gpu_serial"]
    public = (
        "experiment setup parameters threads ranks status reason repeats median_s ci_low_s ci_high_s speedup"
    )
    assert list(row)[:12] == public.split()
    assert [row[name] for name in ("repeats", "median_s", "ci_low_s", "ci_high_s", "speedup", "place")] == (
        ["5", "2", "1.98", "2.02", "4", "1"]
    )
    assert 3.9 < float(row["speedup_low"]) < 4 < float(row["speedup_high"]) < 4.1


def test_the_verdict_names_the_winner_with_its_interval_and_ends_with_the_report(tmp_path):
    verdict = write(
        [timed("cpu_serial", 8), timed("cpu_parallel", 5, threads=2), timed("gpu_serial", 2)], tmp_path
    )
    assert verdict.lines[0] == "gpu_serial is fastest: 4.00× (3.95 to 4.05) as fast as cpu_serial."
    assert verdict.lines[-1] == f"Report: {tmp_path / 'report.html'}"
    assert not verdict.failed


@pytest.mark.parametrize(
    "status", ["build_failed", "failed", "timed_out", "wrong_answer", "not_on_gpu", "skipped"]
)
def test_only_a_right_answer_has_a_speedup_or_wins(tmp_path, status):
    verdict = write(
        [timed("cpu_serial", 8), timed("gpu_serial", 1, status=status, reason="Because.")], tmp_path
    )
    row = summary(tmp_path)["base/gpu_serial"]
    assert (row["status"], row["speedup"], row["speedup_low"], row["place"]) == (status, "", "", "")
    assert "fastest" not in verdict.lines[0]
    assert any("Because." in line for line in verdict.lines)
    assert bool(verdict.failed) == (status != "skipped")


def test_there_is_no_speedup_over_a_baseline_that_failed(tmp_path):
    write([timed("cpu_serial", 8, status="wrong_answer"), timed("gpu_serial", 1)], tmp_path)
    assert summary(tmp_path)["base/gpu_serial"]["speedup"] == ""


@pytest.mark.parametrize(("status", "failed"), [("failed", True), ("not_measured", False)])
def test_a_failed_profiler_fails_the_study_and_a_missing_one_does_not(tmp_path, status, failed):
    verdict = write([timed("cpu_serial", 1, tools=[ToolOutcome("perf", status, "Denied.")])], tmp_path)
    assert bool(verdict.failed) == failed
    assert any("perf" in line and "Denied." in line for line in verdict.lines)


def test_a_figure_can_rank_instead_of_wall_time(tmp_path):
    def rate(value):
        return {
            "rank_by": "rate",
            "figures": {"rate": Figure([value, value * 1.01, value * 0.99], "GB/s", "higher")},
        }

    verdict = write([timed("cpu_serial", 1, **rate(10)), timed("gpu_serial", 5, **rate(300))], tmp_path)
    assert verdict.lines[0].startswith("gpu_serial is fastest by rate: 30.0×")
    assert verdict.lines[1].endswith("By wall time, cpu_serial is 5.00× as fast as it.")
    assert summary(tmp_path)["base/gpu_serial"]["speedup"] == "30"


@pytest.mark.parametrize(
    ("times", "doubt"),
    [([0.01] * 5, "Too short"), ([1, 1.3, 0.9, 1.1, 1.2], "Too noisy"), ([1.0], "Too few")],
)
def test_doubtful_times_are_warned_of(tmp_path, times, doubt):
    verdict = write([timed("cpu_serial", 0, times=times)], tmp_path)
    assert summary(tmp_path)["base/cpu_serial"]["warnings"].startswith(doubt)
    assert any(line.startswith(doubt) for line in verdict.lines)


def test_unchecked_answers_are_not_said_to_agree(tmp_path):
    verdict = write([timed("cpu_serial", 2), timed("gpu_serial", 1, checks_passed=0)], tmp_path)
    assert any("never checked" in line for line in verdict.lines)


def test_measurements_name_their_execution_and_variant(tmp_path):
    imported = make_run("old/run1", "run1", profile=traced(kernel("flux", 1)))
    imported.profile.readings[0].execution = ""
    write([on_gpu(2, kernel("flux", 1)), imported], tmp_path)
    rows = {(row["run"], row["variant"]) for row in read_csv(tmp_path / "measurements.csv")}
    assert rows == {("base/gpu_serial/nsys", "base/gpu_serial"), ("old/run1", "old/run1")}


def test_a_costly_finding_is_in_the_json_and_in_the_advice(tmp_path):
    verdict = write([on_gpu(1, divergent("flux", 0.9))], tmp_path)
    stored = json.loads((tmp_path / "findings.json").read_text())
    (found,) = [each for each in stored["findings"] if each["status"] == "found"]
    assert (stored["format"], found["pattern"], found["region"]) == (1, "divergent_branching", "flux")
    assert verdict.lines[verdict.lines.index("What to change:") + 1].startswith(
        f"  1. {found['title']} in flux"
    )


def test_a_gain_says_that_it_is_of_wall_time_where_a_figure_ranks(tmp_path):
    ranked = on_gpu(1, divergent("flux", 0.9), rank_by="loop", figures={"loop": Figure([0.9] * 5, "s")})
    assert "of the wall time to gain in gpu_serial" in "".join(write([ranked], tmp_path).lines)
    assert "of the wall time" not in "".join(write([on_gpu(1, divergent("flux", 0.9))], tmp_path).lines)


def test_a_parallel_run_that_lost_to_the_serial_one_is_worth_tuning(tmp_path):
    runs = [timed("cpu_serial", 1), *(timed("cpu_parallel", threads, threads=threads) for threads in (2, 4))]
    featured = Analysis(runs, Knowledge()).featured
    assert [run.id for run in featured] == ["base/cpu_serial", "base/cpu_parallel/threads=2"]


def test_a_timing_only_study_says_how_to_get_the_other_sections(tmp_path):
    write([timed("cpu_serial", 1)], tmp_path)
    shown, absent = (tmp_path / "report.md").read_text().split("## Not in this report")
    for title in (
        "Scaling",
        "Roofline",
        "Timelines",
        "Patterns",
        "Balance",
        "Data movement",
        "Energy",
        "History",
    ):
        assert f"- {title}: " in absent
        assert f"## {title}" not in shown


def test_history_is_labelled_by_commit_or_else_by_binary(tmp_path):
    history = [
        PastTiming("2026-01-05T10:00:00Z", "0123456789", "", [2, 2.01, 1.99]),
        PastTiming("2026-01-06T10:00:00Z", "fedcba9876", "a1b2c3d", [1, 1.01, 0.99]),
    ]
    write([timed("cpu_serial", 1, history=history)], tmp_path)
    (data,) = (tmp_path / "charts").glob("history-*.csv")
    assert {(row["build"], row["median"]) for row in read_csv(data)} == {
        ("binary 012345", "2"),
        ("a1b2c3d", "1"),
    }


def test_figures_that_are_not_numbers_and_regions_without_times_are_survived(tmp_path):
    broken = {
        "figures": {"mass": Figure([math.nan], agrees=False)},
        "rank_by": "mass",
        "status": "wrong_answer",
    }
    untimed = Profile([Region("kernel", "k", "k", metrics={"waves": 4})])
    write([timed("cpu_serial", 1, **broken), timed("gpu_serial", 1, profile=untimed)], tmp_path)
    assert summary(tmp_path)["base/cpu_serial"]["figure_mass"] == "nan"


def test_a_busy_machine_is_a_doubt_and_the_studys_own_load_is_not(tmp_path):
    machine = Hardware(Cpu(cores=2))
    loads = {"cpu_serial": "9.88", "cpu_parallel": "2.60"}
    write(
        [timed(setup, 1, hardware=machine, provenance={"load": load}) for setup, load in loads.items()],
        tmp_path,
    )
    rows = summary(tmp_path)
    assert rows["base/cpu_serial"]["warnings"].startswith("Busy machine. The load was 9.9")
    assert rows["base/cpu_parallel"]["warnings"] == ""


def test_events_that_a_virtual_machine_lacks_cast_no_doubt(tmp_path):
    counts = tmp_path / "stat.txt"
    counts.write_text("512.5,msec,task-clock,512500000,100.00,,\n<not supported>,,cycles,0,100.00,,\n")
    runs, _ = import_runs([counts], Knowledge())
    write(runs, tmp_path)
    text = (tmp_path / "report.md").read_text()
    assert "no measurement raised a doubt" in text
    assert "perf events not supported: cycles" in text


def test_a_failure_comes_before_advice_on_tuning(tmp_path):
    write([on_gpu(1, divergent("flux", 0.9)), timed("cpu_serial", 0, status="failed")], tmp_path)
    text = (tmp_path / "report.md").read_text()
    assert text.index("## Failures and doubts") < text.index("## What to change")


def test_a_problem_names_the_variant_whose_cause_it_quotes(tmp_path):
    reasons = {"cpu_serial": "No memory. Ask for more.", "gpu_serial": "No device."}
    write([timed(setup, 0, status="failed", reason=reason) for setup, reason in reasons.items()], tmp_path)
    expected = "Failed: cpu_serial. No memory. Ask for more. Also 1 other variant."
    assert expected in (tmp_path / "report.md").read_text()


def test_a_winner_among_several_cases_keeps_its_caveat(tmp_path):
    close = [timed("cpu_serial", 8), timed("cpu_parallel", 2.001, threads=2), timed("gpu_serial", 2)]
    verdict = write([timed("cpu_serial", 1, experiment="lone"), *close], tmp_path)
    assert verdict.lines[0].startswith("base: gpu_serial is fastest")
    assert "no measurable difference from the runner-up" in verdict.lines[0]


def test_variants_without_a_rival_share_one_chart(tmp_path, blank_charts):
    sweep = [
        timed("cpu_serial", n, id=f"n={n}", case=f"n={n}", parameters={"n": str(n)}) for n in range(1, 6)
    ]
    write(sweep, tmp_path)
    (stem,) = blank_charts
    assert len({row["variant"] for row in read_csv(tmp_path / f"charts/{stem}.csv")}) == 5


def test_provenance_shows_the_builds_and_ignores_what_never_ran(tmp_path):
    runs = [
        timed(setup, 1, provenance={"compiler_version": "GNU 12", "flags": flags})
        for setup, flags in [("cpu_serial", "-O3"), ("cpu_parallel", "-O3 -fopenmp")]
    ]
    write([*runs, timed("gpu_serial", 0, status="skipped", provenance={"site": "local"})], tmp_path)
    text = (tmp_path / "report.md").read_text()
    assert "- compiler version: GNU 12" in text
    assert "`-O3 -fopenmp`" in text


def test_markdown_has_no_heading_over_nothing(tmp_path):
    write([on_gpu(1, kernel("flux", 0.9))], tmp_path)
    assert "Kernels in detail" in (tmp_path / "report.html").read_text()
    assert "Kernels in detail" not in (tmp_path / "report.md").read_text()


def test_a_lone_variant_is_measured_against_the_baseline_that_it_borrowed(tmp_path):
    borrowing = timed("cpu_parallel", 4, "ranks", baseline="base/cpu_serial")
    verdict = write([timed("cpu_serial", 8), borrowing], tmp_path)
    assert "ranks: cpu_parallel is 2.00× (1.98 to 2.02) as fast as base/cpu_serial." in verdict.lines


def test_the_winner_is_named_with_the_rivals_that_were_not_ranked(tmp_path):
    pending = timed("gpu_serial", 0, status="pending")
    verdict = write([timed("cpu_serial", 8), timed("cpu_parallel", 5, threads=2), pending], tmp_path)
    assert verdict.lines[1].endswith("not ranked: gpu_serial.")


def test_a_name_leaves_out_what_its_experiment_already_says():
    runs = [
        timed("cpu_serial", 1, "sweep", id="small", parameters={"n": "1"}, compiler="gfortran"),
        timed("cpu_serial", 1, "sweep", id="large", parameters={"n": "2"}, compiler="gfortran"),
        timed("cpu_serial", 1, "llvm", id="other", parameters={"n": "1"}, compiler="flang"),
    ]
    assert list(short_names(runs).values()) == [
        "cpu_serial (sweep, n=1)",
        "cpu_serial (sweep, n=2)",
        "cpu_serial (llvm)",
    ]


@pytest.mark.parametrize(
    ("regions", "said"), [([], "Not measured: no profile"), ([kernel("flux", 1)], "Not shown")]
)
def test_only_a_real_profile_of_a_failed_variant_is_said_to_be_hidden(tmp_path, regions, said):
    timing = Region("program", "", "", metrics={"time": 1})
    wrong = timed("gpu_serial", 1, status="wrong_answer", profile=Profile([timing, *regions]))
    write([timed("cpu_serial", 1, profile=Profile([timing])), wrong], tmp_path)
    assert read_page(tmp_path / "report.html").part("time").text.startswith(f"Where the time goes {said}")


def test_the_range_of_many_cases_is_of_what_ranks_them(tmp_path):
    def ranked(n):
        figures = {"sypd": Figure([10.0 * n] * 3, better="higher")}
        return timed("cpu_serial", n % 3 + 1, f"e{n}", rank_by="sypd", figures=figures)

    lines = write([ranked(n) for n in range(1, 6)], tmp_path).lines
    assert lines[3].endswith("the best sypd ranges from 10.0 in cpu_serial (e1) to 50.0 in cpu_serial (e5).")


def test_a_searchs_failed_builds_and_crashes_are_on_the_first_screen_and_among_the_problems(tmp_path):
    statuses = ["build_failed", "failed", "failed", "timed_out", "ok", "unjudged"]
    default = timed("cpu_serial", 1, space=Space({"n": [str(n) for n in range(7)]}, 7), parameters={"n": "0"})
    trials = [
        timed(
            "cpu_serial",
            2 * (status == "ok"),
            id=f"n={n}",
            role=Role.TRIAL,
            origin=default.id,
            parameters={"n": str(n)},
        )
        for n, status in enumerate(statuses, 1)
    ]
    trials = [
        changed(run, status=status, reason=f"Why {status}.")
        for run, status in zip(trials, statuses, strict=True)
    ]
    verdict = write([default, *trials], tmp_path)
    page = read_page(tmp_path / "report.html")
    assert (
        "Of those tried, 1 did not build, 2 failed to run and 1 could not be checked."
        in page.part("result").text
    )
    assert "Build failed in the search: n=1. Why build_failed." in page.part("trust").text
    assert [(row["Problem"], row["Variants"]) for row in next(page.part("problems").tables())] == [
        ("build failed in the search", "n=1"),
        ("failed in the search", "n=2; n=3"),
        ("answer could not be checked in the search", "n=6"),
    ]
    assert "Failed in the search: 2 variants. Why failed." in verdict.lines and not verdict.failed


@pytest.mark.parametrize(("exclusive", "joules"), [(True, "500"), (False, "")])
def test_the_energy_of_a_node_that_other_jobs_share_is_not_the_runs(tmp_path, exclusive, joules):
    energies = {"node_energy_joules": [500], "gpu_energy_joules": [100], "simulated_seconds": 365 * 86400}
    write(
        [timed("gpu_serial", 1, provenance={"job": "7"}, trials=Trials(exclusive=exclusive), **energies)],
        tmp_path,
    )
    row = summary(tmp_path)["base/gpu_serial"]
    assert (row["node_energy_j"], row["energy_per_year_j"]) == (joules, joules or "100")


@pytest.mark.parametrize(("sampled", "values"), [(1, 1), (2, 2), (3, 5), (9, 5)])
def test_too_few_shares_of_a_routine_are_not_used_again_to_narrow_its_interval(sampled, values):
    run = timed("cpu_serial", 1, trials=Trials([Trial(str(n), "", 1) for n in range(5)]))
    rank_by_routine(run, "step", [Calls([cost("step", 1), cost("save", 1)])] * sampled)
    assert run.ranking.values == [time / 2 for time in run.timed.times[:values]]
    assert [trial.figure for trial in run.timed.trials.trials] == [0.5] * values + [None] * (5 - values)
    assert bool(run.warnings) == (values < 5)


def test_the_terminal_names_the_lack_of_perf_however_many_doubts_there_are(tmp_path):
    tools = [ToolOutcome(name, "not_measured", f"{name} is not installed.") for name in (*"abcde", "perf")]
    lines = write([timed("cpu_serial", 1, tools=tools, warnings=["A doubt."])], tmp_path).lines
    assert any("perf is not installed" in line for line in lines)
