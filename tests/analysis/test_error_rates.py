"""Seeded simulations of the verdicts themselves, with five repeats."""

import random

import pytest

from perfsweep.analysis.comparison import compare_pairs
from perfsweep.analysis.ranking import rank_cases, score_runs
from perfsweep.analysis.snapshot import Snapshot
from perfsweep.report.headlines import headline_of
from tests.made import make_run

#: Each has a standard deviation of about 2%.
NOISES = {
    "lognormal": lambda rng: rng.lognormvariate(0, 0.02),
    "exponential": lambda rng: 1 + rng.expovariate(1 / 0.02),
    "gamma": lambda rng: 1 + rng.gammavariate(4, 0.01),
    "rare stalls": lambda rng: rng.gauss(1, 0.012) + 0.07 * (rng.random() < 0.05),
}


def repeats(rng, noise, seconds=1.0):
    return [seconds * NOISES[noise](rng) for _ in range(5)]


def outcomes(rng, noise, variants, slowdown=1.0):
    """Only the first variant is slowed."""
    pairs = [
        (
            Snapshot(str(n), times=repeats(rng, noise)),
            Snapshot(str(n), times=repeats(rng, noise, 1.0 if n else slowdown)),
        )
        for n in range(variants)
    ]
    return [change.outcome for change in compare_pairs(pairs)]


def false_alarms(rng, noise, variants, studies):
    return (
        sum(set(outcomes(rng, noise, variants)) != {"no measurable difference"} for _ in range(studies))
        / studies
    )


def catches(rng, noise, variants, studies):
    return sum(outcomes(rng, noise, variants, 1.1)[0] == "slower" for _ in range(studies)) / studies


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize(("variants", "studies"), [(1, 2000), (20, 300)])
def test_identical_code_is_called_different_in_at_most_5_percent_of_studies(noise, variants, studies):
    assert false_alarms(random.Random(1), noise, variants, studies) <= 0.05


@pytest.mark.parametrize("noise", NOISES)
def test_a_10_percent_slowdown_is_caught_at_least_95_percent_of_the_time(noise):
    assert catches(random.Random(2), noise, 1, 1000) >= 0.95


def test_a_10_percent_slowdown_is_caught_among_20_variants():
    assert catches(random.Random(3), "lognormal", 20, 400) >= 0.95


@pytest.mark.parametrize("noise", ["lognormal", "exponential"])
def test_the_best_of_20_identical_variants_is_rarely_called_a_winner(noise):
    rng = random.Random(4)
    winners = 0
    for _ in range(200):
        runs = [make_run(str(n), "same", times=repeats(rng, noise), baseline="0") for n in range(20)]
        (case,) = rank_cases(score_runs(runs, []))
        winners += not headline_of(case).sentence.startswith("No measurable difference")
    assert winners / 200 <= 0.05


def print_rates(studies=5000):
    """The table in docs/performance.md."""
    for noise in NOISES:
        rng = random.Random(0)
        rates = [
            *(false_alarms(rng, noise, variants, studies) for variants in (1, 20)),
            *(catches(rng, noise, variants, studies) for variants in (1, 20)),
        ]
        print(f"| {noise} | {' | '.join(f'{rate:.1%}' for rate in rates)} |")


if __name__ == "__main__":
    print_rates()
