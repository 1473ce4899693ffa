"""Which runs get a speed-up, and how wide its interval is."""

import math

import pytest
from scipy import stats

from perfsweep.analysis.scaling import count_comparisons, scaling_curves, speedup
from perfsweep.analysis.statistics import Estimate, ratio, variation
from perfsweep.collect.run import Figure
from perfsweep.collect.trials import Trial, Trials
from tests.made import changed, make_run

SLOW, QUICK = [2.0, 2.2, 2.42], [1.0, 1.2, 1.44]
BASELINE = make_run("serial", "e", setup="cpu_serial", case="e", series="s", threads=1, times=SLOW)
THREADED = changed(BASELINE, id="threaded", threads=2, times=QUICK, baseline="serial")


def by_figure(run, better):
    """Its wall times say the opposite."""
    trials = [Trial(str(number), "2026-01-01", 1 / time, time) for number, time in enumerate(run.timed.times)]
    return changed(
        run, rank_by="f", figures={"f": Figure(run.timed.times, better=better)}, trials=Trials(trials)
    )


def test_equal_counts_of_repeats_get_students_interval():
    expected = stats.ttest_ind(
        *([math.log(each) for each in side] for side in (SLOW, QUICK))
    ).confidence_interval()
    estimate = speedup(THREADED, BASELINE)
    assert (estimate.low, estimate.high) == pytest.approx(tuple(map(math.exp, expected)))
    assert speedup(THREADED, BASELINE, 3) == ratio(SLOW, QUICK, 3) != estimate


@pytest.mark.parametrize(
    "change", [{"status": "wrong_answer"}, {"rank_by": "f", "figures": {"f": Figure(SLOW)}}]
)
def test_both_sides_have_to_be_right_and_ranked_alike(change):
    assert speedup(changed(THREADED, **change), BASELINE) is None
    assert speedup(THREADED, changed(BASELINE, **change)) is None


def test_a_run_is_as_fast_as_itself_only_if_it_has_a_time():
    untimed = changed(BASELINE, times=[])
    assert (speedup(BASELINE, BASELINE), speedup(untimed, untimed)) == (Estimate(1.0), None)


@pytest.mark.parametrize(("better", "expected"), [("lower", 2.2 / 1.2), ("higher", 1.2 / 2.2)])
def test_a_figure_decides_in_its_own_direction(better, expected):
    pair = by_figure(THREADED, better), by_figure(BASELINE, better)
    assert speedup(*pair).value == pytest.approx(expected)
    assert speedup(*pair, 3).high > speedup(*pair).high


def test_the_intervals_of_a_case_hold_together_and_those_of_its_curve_too():
    good = [BASELINE, THREADED, changed(THREADED, id="more", threads=4)]
    others = [
        changed(THREADED, id="wrong", threads=8, status="wrong_answer"),
        changed(THREADED, id="untimed", threads=16, times=[]),
        changed(THREADED, id="alone", case="other", series=""),
    ]
    counts = count_comparisons([*good, *others])
    assert (counts["threaded"], counts["alone"]) == (2, 1)
    (curve,) = scaling_curves([*good, *others])
    assert (curve.series, curve.scaling, [step.run for step in curve.steps]) == ("s", "strong", good)
    assert curve.steps[1].speedup == ratio(SLOW, QUICK, 2)


@pytest.mark.parametrize(
    ("values", "expected"),
    [([-2, -6], math.sqrt(8) / 4), ([1], None), ([1, math.nan], None), ([1, -1], None)],
)
def test_variation_is_the_deviation_over_the_mean(values, expected):
    assert variation(values) == expected
