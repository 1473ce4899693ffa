"""Medians and ratios of repeated measurements, each with an interval."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

ALPHA = 0.05
#: The range of five values holds the median with probability 93.75%; that of four, only 87.5%.
FEWEST_FOR_RANKS = 5
#: Of the paired ratios, at each end. With fewer pairs, trimming costs more power than it gains.
TRIMMED_SHARE, FEWEST_FOR_TRIMMING = 0.2, 8
#: Keeps exp() finite where two repeats differ by orders of magnitude.
WIDEST_LOG_MARGIN = 30.0

#: The variance of a logarithm, with its degrees of freedom.
Error = tuple[float, int]


@dataclass(frozen=True)
class Estimate:
    """A value and its interval. A single measurement has no interval."""

    value: float
    low: float | None = None
    high: float | None = None
    #: For a ratio of two variants' timings: how they were taken, and what the reader has to be told of that.
    timed: Literal["", "in rounds", "with a control", "apart"] = ""
    caveat: str = ""
    #: For a ratio that was taken in rounds, the two values that it is the ratio of.
    sides: tuple[float, float] | None = None

    def times(self, factor: float) -> "Estimate":
        if self.low is None or self.high is None:
            return replace(self, value=self.value * factor)
        return replace(self, value=self.value * factor, low=self.low * factor, high=self.high * factor)

    def excludes(self, value: float) -> bool:
        return self.low is not None and self.high is not None and not self.low <= value <= self.high


def median(values: Sequence[float]) -> Estimate | None:
    """The interval is of order statistics, widened to Student's where the values are too few for those."""
    ordered = sorted(value for value in values if math.isfinite(value))
    if not ordered:
        return None
    middle = statistics.median(ordered)
    if len(ordered) == 1:
        return Estimate(middle)
    trimmed = _outside_interval(len(ordered))
    low, high = ordered[trimmed], ordered[-1 - trimmed]
    if len(ordered) < FEWEST_FOR_RANKS and low > 0:
        centre, variance = _log_moments(ordered)
        factor = _error_factor([(variance / len(ordered), len(ordered) - 1)], 1)
        low, high = min(low, math.exp(centre) / factor), max(high, math.exp(centre) * factor)
    return Estimate(middle, low, high)


def ratio(top: Sequence[float], bottom: Sequence[float], comparisons: int = 1) -> Estimate | None:
    """The ratio of medians, within a t interval on logarithms. None unless all values are positive.

    The intervals of `comparisons` ratios hold together (Bonferroni). A t interval is of the ratio of
    geometric means, which skewed noise moves away from that of medians, so its margin goes around both.
    """
    if not (top and bottom and all(0 < value < math.inf for value in (*top, *bottom))):
        return None
    value = statistics.median(top) / statistics.median(bottom)
    if min(len(top), len(bottom)) < 2:
        return Estimate(value)
    (top_centre, top_variance), (bottom_centre, bottom_variance) = _log_moments(top), _log_moments(bottom)
    errors = [(top_variance / len(top), len(top) - 1), (bottom_variance / len(bottom), len(bottom) - 1)]
    if len(top) == len(bottom):
        # Student's test is exact if the code did not change, and at equal counts robust if the noise did.
        errors = [((top_variance + bottom_variance) / len(top), 2 * len(top) - 2)]
    factor = _error_factor(errors, comparisons)
    low, high = sorted([value, math.exp(top_centre - bottom_centre)])
    return Estimate(value, low / factor, high * factor)


def paired_ratio(pairs: Sequence[tuple[float, float]], comparisons: int = 1) -> Estimate:
    """From positive values that were measured side by side: a t interval on the logarithms of their ratios.

    With enough pairs the extremes are trimmed (Tukey and McLaughlin), so that a burst of load in a few
    rounds does not hide a difference. Mirrored rounds are not quite independent, for which the interval
    is given half the error rate.
    """
    ordered = sorted(pairs, key=lambda pair: pair[0] / pair[1])
    logarithms = [math.log(top / bottom) for top, bottom in ordered]
    count = len(logarithms)
    cut = int(TRIMMED_SHARE * count) if count >= FEWEST_FOR_TRIMMING else 0
    kept = logarithms[cut : count - cut]
    winsorised = [kept[0]] * cut + kept + [kept[-1]] * cut
    variance = _variance(winsorised, statistics.fmean(winsorised)) * (count - 1) / len(kept) / (len(kept) - 1)
    estimate = ratio_within(math.exp(statistics.fmean(kept)), [(variance, len(kept) - 1)], 2 * comparisons)
    top, bottom = map(statistics.geometric_mean, zip(*ordered[cut : count - cut], strict=True))
    return replace(estimate, sides=(top, bottom))


def ratio_within(value: float, errors: Sequence[Error], comparisons: int = 1) -> Estimate:
    """A ratio whose logarithm has these independent errors."""
    factor = _error_factor(errors, comparisons)
    return Estimate(value, value / factor, value * factor)


def variation(values: Sequence[float]) -> float | None:
    """The standard deviation as a share of the mean."""
    if len(values) < 2 or not all(map(math.isfinite, values)) or not (mean := statistics.fmean(values)):
        return None
    return math.sqrt(_variance(values, mean)) / abs(mean)


def _outside_interval(count: int) -> int:
    """How many values at each end lie outside the median's interval, from the binomial distribution."""
    trimmed, tail = 0, 1 + count
    while tail / 2**count <= ALPHA / 2:
        trimmed += 1
        tail += math.comb(count, trimmed + 1)
    return trimmed


def _variance(values: Sequence[float], mean: float) -> float:
    return math.fsum((value - mean) * (value - mean) for value in values) / (len(values) - 1)


def _log_moments(values: Sequence[float]) -> tuple[float, float]:
    logarithms = [math.log(value) for value in values]
    mean = statistics.fmean(logarithms)
    return mean, _variance(logarithms, mean)


def _error_factor(errors: Sequence[Error], comparisons: int) -> float:
    total = sum(variance for variance, _ in errors)
    if not total:
        return 1.0
    from scipy.special import stdtrit

    freedom = 1 / sum((variance / total) ** 2 / freedom for variance, freedom in errors)
    quantile = float(stdtrit(freedom, 1 - ALPHA / 2 / max(1, comparisons)))
    return math.exp(min(quantile * math.sqrt(total), WIDEST_LOG_MARGIN))
