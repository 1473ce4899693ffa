import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perfsweep.analysis.statistics import median, ratio, variation

seeded = settings(derandomize=True, deadline=None, max_examples=60)
times = st.lists(st.floats(1e-6, 1e6), min_size=2, max_size=30)


def ends(estimate):
    return [estimate.low, estimate.value, estimate.high]


@seeded
@given(times)
def test_a_median_lies_in_its_interval_whatever_the_order(values):
    estimate = median(values)
    assert estimate.low <= estimate.value <= estimate.high
    assert min(values) <= estimate.value <= max(values)
    assert median(values[::-1]) == estimate


@seeded
@given(times, times)
def test_swapping_the_sides_inverts_a_ratio(top, bottom):
    assert ends(ratio(top, bottom)) == sorted(ends(ratio(top, bottom)))
    assert ends(ratio(top, bottom)) == pytest.approx([1 / end for end in ends(ratio(bottom, top))[::-1]])


@seeded
@given(times, times, st.floats(1e-3, 1e3))
def test_a_ratio_scales_with_its_top(top, bottom, factor):
    scaled = ratio([value * factor for value in top], bottom)
    assert ends(scaled) == pytest.approx(ends(ratio(top, bottom).times(factor)), rel=1e-5)


@seeded
@given(times, times, st.integers(2, 500))
def test_more_comparisons_never_narrow_an_interval(top, bottom, comparisons):
    alone, among = ratio(top, bottom), ratio(top, bottom, comparisons)
    assert among.low <= alone.low and alone.high <= among.high


@seeded
@given(times)
def test_values_never_differ_from_themselves(values):
    assert not ratio(values, values[::-1]).excludes(1)


def test_the_interval_of_a_symmetric_sample_is_welchs():
    from scipy.stats import ttest_ind

    top, bottom = [0.0, 0.1, 0.2, 0.3, 0.4], [-0.02, 0.0, 0.02]
    expected = ttest_ind(top, bottom, equal_var=False).confidence_interval(0.95)
    estimate = ratio([math.exp(value) for value in top], [math.exp(value) for value in bottom])
    assert [math.log(estimate.low), math.log(estimate.high)] == pytest.approx(list(expected))


@pytest.mark.parametrize(
    ("count", "low", "high"), [(5, 1, 5), (8, 1, 8), (9, 2, 8), (20, 6, 15), (100, 40, 61)]
)
def test_a_medians_interval_has_the_tabulated_ranks(count, low, high):
    estimate = median(range(1, count + 1))
    assert (estimate.low, estimate.high) == (low, high)


@pytest.mark.parametrize("count", [2, 3, 4, 5, 10])
def test_a_medians_interval_covers_the_truth(count):
    rng = random.Random(count)
    misses = sum(median([rng.lognormvariate(0, 0.1) for _ in range(count)]).excludes(1) for _ in range(2000))
    assert misses / 2000 < 0.075


def test_one_value_has_no_interval():
    assert ends(median([2.0])) == [None, 2.0, None]
    assert ends(ratio([4.0], [2.0, 2.0])) == [None, 2.0, None]
    assert variation([2.0]) is None


@pytest.mark.parametrize("bad", [[], [0.0, 1.0], [-1.0, 1.0], [math.nan, 1.0], [math.inf, 1.0]])
def test_there_is_no_ratio_of_impossible_times(bad):
    assert ratio(bad, [1.0, 1.1]) is None
    assert ratio([1.0, 1.1], bad) is None
