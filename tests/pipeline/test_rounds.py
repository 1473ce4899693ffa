"""Variants that are compared are timed side by side, in a study and in `perfsweep compare`."""

import json
import shutil
from unittest import mock

import pytest

from perfsweep.analysis.analysis import Analysis
from perfsweep.knowledge.library import Knowledge
from perfsweep.store.layout import Store
from perfsweep.store.plan import Job
from perfsweep.workflow.results import write_study_results
from tests.pipeline.direct import measure
from tests.pipeline.harness import ONE_VARIANT, SCRIPT_APPLICATION

#: Prints a time: its argument's, on a machine that slows by $DRIFT with each start and has noise of $NOISE.
CLOCK = """\
awk -v own="$2" -v n="$(wc -l < "$TALLY")" -v drift="${DRIFT:-0}" -v noise="${NOISE:-0.002}" \\
  -v starts="$(grep -cxF "$*" "$TALLY")" 'BEGIN {
  srand(starts + 1000 * length(own))
  print "t =", own * (1 + drift) ^ n * (1 + noise * (rand() - 0.5)); print "norm =", NORM }'
"""
APPLICATION = """\
applications:
  app:
    binary: app/app.sh
    args: ["{setup}", "{cost}"]
    figures: {t: 't = (\\S+)', norm: {pattern: 'norm = (\\S+)', agree: {rtol: 1e-6}}}
"""


def configure(study, costs, settings="repeats: 5", norm=1):
    study.script(CLOCK.replace("NORM", str(norm)))
    study.configure(
        APPLICATION,
        "experiments:\n  e: {application: app, setups: cpu_serial, rank_by: t, warmup: 0, profilers: [],",
        f" tune: {{cost: [{costs}]}}, {settings}}}\n",
    )


def score(study):
    """Of the last variant."""
    return Analysis(list(measure(study).values()), Knowledge()).scores[-1]


def started(study):
    return [line.split()[1] for line in study.tally.read_text().splitlines()]


def test_each_round_times_every_variant_once_and_the_next_mirrors_it(study):
    configure(study, "1, 2, 3, 4, 5, 6", "repeats: 6")
    measure(study)
    rounds = [started(study)[start : start + 6] for start in range(0, 36, 6)]
    assert all(sorted(each) == list("123456") for each in rounds)
    assert all(rounds[number + 1] == rounds[number][::-1] for number in (0, 2, 4))
    assert len({tuple(each) for each in rounds}) > 2


def test_a_machine_that_slows_makes_no_winner_and_hides_no_loser(study):
    study.env["DRIFT"] = "0.02"
    configure(study, "1, 1.0, 1.2")
    _, twin, slower = Analysis(list(measure(study).values()), Knowledge()).scores
    assert (twin.speedup.timed, twin.speedup.excludes(1), slower.speedup.excludes(1)) == (
        "in rounds",
        False,
        True,
    )


def test_a_later_variant_is_judged_by_a_control_and_then_nothing_runs(study):
    configure(study, "1")
    before = score(study).run.ranking.values
    study.env["DRIFT"] = "0.05"
    configure(study, "1, 1.0")
    later = score(study)
    assert (later.speedup.timed, later.speedup.excludes(1)) == ("with a control", False)
    assert later.baseline.ranking.values == before
    assert sorted(started(study)[5:]) == ["1"] * 5 + ["1.0"] * 5
    score(study)
    assert len(started(study)) == 15


@pytest.mark.parametrize(
    ("cost", "settings", "is_faster"), [("0.1", "repeats: 5", True), ("0.9", "controls: false", False)]
)
def test_a_tenfold_gain_or_the_user_spares_the_control(study, cost, settings, is_faster):
    configure(study, "1", settings)
    score(study)
    configure(study, f"1, {cost}", settings)
    later = score(study)
    assert started(study)[5:] == [cost] * 5
    assert (later.speedup.timed, later.speedup.excludes(1)) == ("apart", is_faster)
    assert any("widened" in warning for warning in later.warnings) != is_faster


@pytest.mark.parametrize(
    ("better", "new", "controls"),
    [
        ("higher", "9000", {"10000"}),
        ("higher", "1.1", set()),
        ("lower", "1.1", {"1"}),
        ("lower", "9000", set()),
    ],
)
def test_a_new_variant_is_timed_beside_the_leader_only_if_it_is_the_runner_up(study, better, new, controls):
    """The baseline, 100, is too far from all others to need a control."""
    for costs in ("100, 1, 10000", f"100, 1, 10000, {new}"):
        configure(study, costs, "repeats: 3")
        study.edit("t: 't = (\\S+)'", f"t: {{pattern: 't = (\\S+)', better: {better}}}")
        measure(study)
    assert set(started(study)[9:]) == {new, *controls}


def test_another_processor_and_date_are_named(study):
    configure(study, "1", "controls: false")
    score(study)
    for path in study.results.glob("store/raw/*/*/time/*/record.json"):
        record = json.loads(path.read_text())
        record["hardware"]["cpu"]["model"], record["started"] = "Older CPU", "2020" + record["started"][4:]
        path.write_text(json.dumps(record))
    configure(study, "1, 0.6", "controls: false")
    later = score(study)
    assert not later.speedup.excludes(1)
    assert "different processors (Older CPU against" in later.speedup.caveat
    assert "days apart" in later.speedup.caveat


@pytest.mark.parametrize(
    ("cost", "noise", "fewest", "most"),
    [("2", 0.002, 5, 5), ("1.0", 0.002, 5, 5), ("1.0", 0.5, 50, 50), ("1.2", 0.4, 10, 50)],
)
def test_auto_repeats_until_the_verdict_is_settled(study, cost, noise, fewest, most):
    study.env["NOISE"] = str(noise)
    configure(study, f"1, {cost}", "repeats: auto")
    later = score(study)
    assert fewest <= len(later.run.timed.times) <= most
    assert later.speedup.excludes(1) == (cost != "1.0")
    count = len(started(study))
    score(study)
    assert len(started(study)) == count


def test_a_variant_that_fails_costs_the_others_nothing(study):
    configure(study, "1, 2, 3")
    study.edit("awk", '[ "$2" = 2 ] && exit 1; awk', "app/app.sh")
    assert [len(run.timed.times) for run in measure(study).values()] == [5, 0, 5]
    assert started(study).count("2") == 1


@pytest.fixture
def before(study):
    """The results of the study before an edit."""
    configure(study, "1")
    reported(study)
    return shutil.copytree(study.results, study.folder.parent / "before", symlinks=True)


def reported(study):
    measure(study)
    with mock.patch("perfsweep.report.charts.drawing.draw", return_value={"svg": b"<svg/>", "pdf": b""}):
        write_study_results(Store(study.folder))


def compare(study, before, *options, status=0):
    return study.perfsweep("compare", before, "results", "--fail-on-regression", "5", *options, status=status)


def test_compare_times_both_builds_again_once(study, before):
    study.env["DRIFT"] = "0.02"
    study.edit("awk", ": edited; awk", "app/app.sh")
    reported(study)
    unsettled = compare(study, before, "--no-controls", status=1)
    assert "Not settled: e/cpu_serial/cost=1 may be over 5% slower" in unsettled
    assert "source: edited" in unsettled
    assert len(started(study)) == 10
    for _ in range(2):
        assert "No regression beyond 5%" in compare(study, before)
        assert len(started(study)) == 20


def test_compare_finds_a_small_regression_by_its_control(study, before):
    study.edit("own * ", "1.15 * own * ", "app/app.sh")
    reported(study)
    assert "is slower: +1" in compare(study, before, status=1)
    shutil.rmtree(before / "store")
    assert "No control was timed: it needs both" in compare(study, before, status=1)


def test_controls_go_on_while_a_slowdown_would_fail_the_gate_unsettled(study):
    configure(study, "1", "repeats: 1")
    reported(study)
    before = shutil.copytree(study.results, study.folder.parent / "before", symlinks=True)
    study.edit("own * ", "1.15 * own * ", "app/app.sh")
    reported(study)
    assert "Regression: e/cpu_serial/cost=1" in compare(study, before, status=1)
    assert len(started(study)) == 2 + 2 * 5


@pytest.mark.parametrize("kept", [["store", "snapshot.json"], ["snapshot.json"], ["summary.csv"]])
def test_compare_holds_a_fresh_study_to_the_earlier_answer(study, before, kept):
    for name in {"store", "snapshot.json", "summary.csv"} - {*kept}:
        (before / name).rename(before / f"{name}.away")
    shutil.rmtree(study.results)
    configure(study, "1", norm=2)
    reported(study)
    assert "norm is 2.0, but 1.0 in the earlier results" in compare(study, before, status=1)
    study.perfsweep("accept")
    assert "was accepted" in compare(study, before)


def test_compare_claims_no_gain_for_an_answer_that_it_could_not_check(study):
    study.configure(SCRIPT_APPLICATION, "    checks: [{command: 'true'}]\n", ONE_VARIANT)
    study.script("sleep 0.1")
    reported(study)
    before = shutil.copytree(study.results, study.folder.parent / "before", ignore=lambda *_: ["store"])
    shutil.rmtree(study.results)
    study.script()
    reported(study)
    printed = compare(study, before, status=1)
    assert "Regression: one/cpu_serial (unjudged)" in printed
    assert "faster" not in printed


def test_rounds_that_outlast_a_job_go_on_in_the_next(study, monkeypatch):
    """Each job has time for one execution."""
    monkeypatch.setattr(Job, "is_capped", property(lambda job: job.kind == "time"))
    monkeypatch.setattr("perfsweep.jobs.worker.minutes", lambda job: 0)
    configure(study, "1, 2", "repeats: 2, controls: false")
    stages = []
    runs = measure(study, between=lambda stage: stages.append(stage.name))
    assert [len(run.timed.times) for run in runs.values()] == [2, 2]
    assert stages == ["builds", *(f"measurements-{number}" for number in (1, 2, 3, 4)), "measurements"]


def test_tuned_values_are_ranked_together_and_charted_in_order(study):
    configure(study, "16, 4, 8", "repeats: 2")
    measure(study)
    write_study_results(Store(study.folder))
    assert [row["place"] for row in study.summary()] == ["3", "1", "2"]
    (chart,) = study.results.glob("charts/tuning-*.csv")
    assert [line.split(",")[:2] for line in chart.read_text().splitlines()[1:]] == [
        ["cpu_serial", value] for value in ("4", "8", "16")
    ]
