import math

import numpy as np
import pytest

import lbsearch as lb
from lbsearch.learning import elimination
from learner_runs import gaps, instances, settling_times

SEARCHES = ["monte-carlo", "switch-search", "elimination"]


@pytest.mark.parametrize("published", [False, True])
@pytest.mark.parametrize("name", [*SEARCHES, "gorp", "sqirl", "ids", "e2d", "regret-to-pac"])
def test_solves_an_easy_bandit(name, published):
    one_pass = {"m": 100} if published and name in ("gorp", "sqirl") else {}
    learner = lb.learner(name, published=published, **one_pass)
    budget = 40 if name in ("ids", "e2d") else 30_000
    bandits = instances("bandit", 4, gap=0.45, arms=2)
    assert settling_times(learner, bandits, budget, 4, epsilon=0.2).max() < np.inf


@pytest.mark.parametrize(
    ("name", "family", "epsilon", "budget", "replicates"),
    [("monte-carlo", "bandit", 0.05, 30_000, 40), ("switch-search", "one-switch", 0.02, 10**6, 12)],
)
def test_flat_on_its_family(name, family, epsilon, budget, replicates):
    learner = lb.learner(name)
    small, large = (
        np.log(settling_times(learner, instances(family, horizon), budget, replicates, epsilon)).mean()
        for horizon in (2**8, 2**30)
    )
    # ln(settling time) has a standard deviation near 1, so this slope has one below 0.03.
    assert abs(large - small) / math.log(2**22) < 0.1


def test_no_stationary_policy_is_good_where_the_switch_matters():
    middle = instances("one-switch", 2**20)[1]
    assert gaps(lb.learner("monte-carlo"), middle, 10**7, epsilon=0.01)[-1][1] > 0.04
    assert gaps(lb.learner("switch-search"), middle, 10**7, epsilon=0.01)[-1][1] < 0.01


def test_published_rounds_follow_hoeffdings_inequality_and_stop():
    tied = lb.MDP([[[1.0]] * 3], [[1.0] * 3], 1)
    rounds = [3 * math.ceil(2 * math.log(2 * 3 * n * (n + 1) / 0.1) * 4**n) for n in (1, 2, 3)]
    found = gaps(lb.learner("monte-carlo", published=True), tied, math.inf, epsilon=0.2)
    assert [episodes for episodes, _ in found] == [0, *np.cumsum(rounds)]


@pytest.mark.parametrize(("limit", "expected"), [(1000, 4 + 4 * 3 * 4), (20, 20)])
def test_the_class_lists_each_policy_once(limit, expected):
    env = lb.Environment(instances("one-switch", 10)[0])
    grid = elimination.switch_grid(env, 5)
    assert grid == [2, 4, 6, 8]
    rules, switches = elimination.policy_class(env, np.random.default_rng(0), grid, limit)
    tables = {np.repeat(pair, [t, 10 - t], axis=0).tobytes() for pair, t in zip(rules, switches, strict=True)}
    assert len(tables) == len(rules) == expected
