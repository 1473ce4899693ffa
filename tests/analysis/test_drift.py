"""Ratios of timings that were taken side by side, or apart."""

import math
import statistics
from dataclasses import replace

import pytest
from scipy import stats

from perfsweep.analysis.drift import Sample, differences, fair_ratio, is_in_doubt
from perfsweep.analysis.statistics import paired_ratio, ratio
from perfsweep.collect.trials import Trial, Trials

SLOW, QUICK = [2.0, 2.3, 2.1, 2.6, 2.2], [1.0, 1.1, 1.1, 1.3, 1.0]


def sample(times, job="a", trial=None, **fields):
    trials = [
        Trial(job and f"{job}-{number}", **{"started": "2026-01-01", "seconds": time} | (trial or {}))
        for number, time in enumerate(times)
    ]
    return Sample(times, Trials(trials, **fields))


def bounds(estimate):
    return pytest.approx((estimate.low, estimate.high))


@pytest.mark.parametrize("comparisons", [1, 4])
def test_few_pairs_get_students_interval_at_half_the_error_rate(comparisons):
    logs = [math.log(a / b) for a, b in zip(SLOW, QUICK, strict=True)]
    expected = stats.ttest_1samp(logs, 0).confidence_interval(1 - 0.025 / comparisons)
    assert bounds(paired_ratio(list(zip(SLOW, QUICK, strict=True)), comparisons)) == tuple(
        map(math.exp, expected)
    )


@pytest.mark.parametrize("count", [8, 10, 16])
def test_more_pairs_get_the_interval_of_a_trimmed_mean(count):
    logs = [math.sin(number) / 10 for number in range(count - 1)] + [3]
    estimate = paired_ratio([(math.exp(each), 1) for each in logs])
    cut = int(0.2 * count)
    kept = count - 2 * cut
    squares = (
        stats.mstats.winsorize(stats.mstats.zscore(logs) * statistics.pstdev(logs), (0.2, 0.2)).var() * count
    )
    margin = stats.t.ppf(1 - 0.0125, kept - 1) * math.sqrt(squares / kept / (kept - 1))
    assert estimate.value == pytest.approx(math.exp(stats.trim_mean(logs, 0.2)))
    assert estimate.high == pytest.approx(estimate.value * math.exp(margin))


def test_shared_rounds_give_the_paired_interval_around_the_ratio_of_medians():
    estimate = fair_ratio(sample(SLOW), sample(QUICK, looks=6), 2)
    assert (estimate.timed, estimate.caveat, estimate.value) == ("in rounds", "", 2.2 / 1.1)
    assert (estimate.low, estimate.high) == bounds(paired_ratio(list(zip(SLOW, QUICK, strict=True)), 12))


@pytest.mark.parametrize(
    ("mine", "theirs", "shared", "timed"),
    [
        (5, 5, 3, "in rounds"),
        (5, 5, 2, "apart"),
        (2, 5, 2, "in rounds"),
        (5, 2, 2, "in rounds"),
        (2, 2, 1, "apart"),
        (1, 1, 1, "in rounds"),
        (1, 1, 0, "apart"),
    ],
)
def test_too_few_shared_rounds_count_as_apart(mine, theirs, shared, timed):
    other = sample(QUICK[:theirs])
    other.trials.trials[shared:] = [replace(each, round="b") for each in other.trials.trials[shared:]]
    assert fair_ratio(sample(SLOW[:mine]), other).timed == timed


@pytest.mark.parametrize(("serial", "expected"), [((True, True), 1), ((True, False), 2), ((False, True), 2)])
def test_only_between_serial_runs_is_the_wait_for_a_core_taken_off(serial, expected):
    delayed = sample([3.0] * 5, trial={"delay": 2.0}, is_serial=serial[0])
    other = sample([1.5] * 5, trial={"delay": 0.5}, is_serial=serial[1])
    assert fair_ratio(delayed, other).value == pytest.approx(expected)


def test_a_figure_is_compared_as_printed():
    top, bottom = (
        replace(
            sample([9.0] * 5, trial={"figure": value, "delay": value}, is_serial=True),
            values=[value] * 5,
            by_figure=True,
        )
        for value in (0.5, 0.25)
    )
    estimate = fair_ratio(top, bottom)
    assert (estimate.value, estimate.timed) == (2, "in rounds")


@pytest.mark.parametrize(
    ("ours", "theirs", "factor"),
    [
        ({}, {}, 1.25),
        ({"exclusive": True}, {}, 1.25),
        ({"exclusive": True}, {"exclusive": True}, 1.1),
        ({"trial": {"processor": "A"}}, {"trial": {"processor": "B"}}, 2),
        ({"trial": {"processor": "A"}}, {"trial": {"processor": "A"}}, 1.25),
        ({"trial": {"processor": "A"}}, {}, 1.25),
        ({"trial": {"processor": "A"}, "node_kind": "c"}, {"trial": {"processor": "B"}, "node_kind": "c"}, 2),
        (
            {"trial": {"processor": "A"}, "node_kind": "c"},
            {"trial": {"processor": "B"}, "node_kind": "g"},
            1.25,
        ),
        ({"trial": {"delay": 1.1}}, {}, 2.5),
    ],
)
def test_timings_taken_apart_are_widened(ours, theirs, factor):
    plain, estimate = ratio(SLOW, QUICK), fair_ratio(sample(SLOW, **ours), sample(QUICK, "b", **theirs))
    assert (plain.low / factor, plain.high * factor) == bounds(estimate)
    assert (estimate.value, estimate.timed) == (plain.value, "apart")
    assert (f"widened by {factor - 1:.0%}" in estimate.caveat) == (factor >= 2 or "node_kind" in ours)


@pytest.mark.parametrize("sides", [(SLOW, QUICK), (QUICK, SLOW)])
@pytest.mark.parametrize(("libraries", "differs"), [({}, False), ({"libm.so": "2"}, True)])
def test_the_same_program_differs_from_itself_only_by_what_it_loaded(sides, libraries, differs):
    one = sample(sides[0], program="p", libraries={"libm.so": "1"})
    assert fair_ratio(one, sample(sides[1], "b", program="p", libraries=libraries)).excludes(1) == differs


def test_released_timings_keep_their_interval():
    assert fair_ratio(sample(SLOW, ""), sample(QUICK, "")) == replace(ratio(SLOW, QUICK), timed="apart")
    assert fair_ratio(sample(SLOW), Sample(QUICK, Trials())) == ratio(SLOW, QUICK)


def test_a_control_stands_in_for_the_stored_repeats():
    stored = sample([9.0] * 5, "old", {"hosts": "n1"})
    stored.trials.trials.extend(sample(QUICK, trial={"is_control": True}).trials.trials)
    estimate = fair_ratio(sample(SLOW, trial={"hosts": "n2"}), stored)
    assert (estimate.value, estimate.timed) == (2.2 / 1.1, "with a control")
    assert "on different nodes (n2 against n1)" in estimate.caveat


@pytest.mark.parametrize(
    ("factor", "exclusive", "delay", "doubted"),
    [
        (4.9, False, 0, True),
        (5, False, 0, False),
        (0.21, False, 0, True),
        (0.19, False, 0, False),
        (1.9, True, 0, True),
        (2, True, 0, False),
        (12, False, 0.9, True),
    ],
)
def test_a_large_gain_is_in_no_doubt(factor, exclusive, delay, doubted):
    one = sample([1.0], trial={"delay": delay}, exclusive=exclusive).trials
    assert is_in_doubt(factor, one, sample([1.0], exclusive=True).trials) == doubted


def test_differences_are_named():
    one = sample([1.0], trial={"processor": "A"}, libraries={"a.so": "1", "b.so": "1", "c.so": "1"}).trials
    other = sample(
        [1.0], trial={"processor": "B", "started": "2025-12-30"}, libraries={"a.so": "1", "b.so": "2"}
    ).trials
    assert differences(one, other) == [
        "on different processors (A against B)",
        "2 days apart",
        "with different libraries (b.so: 1 against 2)",
    ]
    assert differences(one, one) == []


def test_timings_taken_apart_are_widened_for_many_comparisons_too():
    assert fair_ratio(sample(SLOW), sample(QUICK, "b"), 9).high == pytest.approx(
        ratio(SLOW, QUICK, 9).high * 1.25
    )


def test_a_round_without_its_figure_is_no_pair():
    lacking = replace(sample(SLOW), by_figure=True)
    whole = replace(sample(QUICK, trial={"figure": 1.0}), by_figure=True)
    assert fair_ratio(lacking, whole).timed == fair_ratio(whole, lacking).timed == "apart"


def test_the_reader_is_told_why_an_interval_is_wide():
    same = fair_ratio(sample(QUICK, program="p"), sample(SLOW, "b", program="p"))
    assert (same.high, same.caveat[:62]) == (
        1,
        "They were timed apart, and the code and settings are the same,",
    )
    once = fair_ratio(sample([2.0], trial={"hosts": "n1"}), sample([1.0], "b", {"hosts": "n2"}))
    assert once.caveat == "They were timed on different nodes (n1 against n2)."


def test_a_run_that_only_waited_still_has_an_interval():
    waiting = sample([1.0] * 5, trial={"delay": 1.0}, is_serial=True)
    assert fair_ratio(waiting, sample([1.0] * 5, "b")).high == pytest.approx(125)
    assert fair_ratio(waiting, sample([1.0] * 5, is_serial=True)).high == 1
