import math
import random

import pytest

from perfsweep.config.variant import Recipe, Space
from perfsweep.search.tuner import Tuner
from perfsweep.search.tuning import budgets
from tests.made import make_variant

AXES = [[str(2**power) for power in range(8)], [*"abcdef"], [*"01234"]]


def bowl(point):
    return (1 + 0.3 * abs(point[0] - 5)) * (1 if point[1] == 3 else 1.5) * (1 + 0.1 * abs(point[2] - 1))


def race(cost, budget, allows=lambda point: True, builds=(), seed=0, slowdown=lambda number: 1):
    """The winner, and the repeats of each point."""
    noise, timed = random.Random(seed), {}
    search = Tuner(AXES, allows, builds, seed).race((0, 0, 0), [cost((0, 0, 0))] * 5, budget)
    try:
        wanted = next(search)
        for number in range(100):
            for point, count in wanted.items():
                known = timed.setdefault(point, [])
                if cost(point):
                    known += [cost(point) * noise.uniform(1, 1.03) * slowdown(number)] * (count - len(known))
            wanted = search.send({point: timed[point] for point in wanted})
    except StopIteration as end:
        return end.value, timed


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_the_best_of_240_within_its_budget(seed):
    winner, timed = race(bowl, 40, seed=seed)
    assert bowl(winner) <= 1.1
    assert len(timed) == 39


def test_clear_losers_run_once_and_the_leader_again():
    winner, timed = race(bowl, 30)
    assert len(timed[winner]) >= 3
    assert {len(times) for point, times in timed.items() if bowl(point) > 2.5} == {1}


def test_a_failure_costs_one_trial_and_never_wins():
    winner, timed = race(lambda point: None if point[1] == 3 else bowl(point), 30)
    assert winner[1] != 3
    assert [] in timed.values()
    assert len(timed) == 29


def test_it_proposes_only_what_the_constraints_allow():
    _, timed = race(bowl, 500, allows=lambda point: point[0] + point[2] <= 1)
    assert len(timed) == 3 * 6 - 1
    assert all(point[0] + point[2] <= 1 for point in timed)


def test_it_prefers_what_needs_no_build():
    def builds(**options):
        races = (race(bowl, 20, seed=seed, **options)[1] for seed in range(3))
        return sum(len({point[:2] for point in timed}) for timed in races)

    assert builds(builds=[0, 1]) < 0.9 * builds()


def test_the_start_stays_if_all_else_is_clearly_slower():
    assert race(lambda point: 1 + sum(point), 12)[0] == (0, 0, 0)


def test_a_machine_that_slows_down_does_not_hide_later_winners():
    winner, _ = race(bowl, 40, slowdown=lambda number: 1 if number == 0 else 1.6)
    assert math.isclose(bowl(winner), 1, abs_tol=0.11)


def test_setups_share_a_budget_and_a_small_space_frees_some():
    def start(name, count):
        space = Space({"n": [*map(str, range(count))]}, 20)
        return make_variant(name, "e", "a", name, Recipe("", ""), case="e", space=space)

    assert budgets([start("big", 50), start("small", 4), start("wide", 30)]) == {
        "small": 4,
        "wide": 8,
        "big": 8,
    }
