import itertools
import math

import numpy as np
import pytest

import lbsearch as lb
from lbsearch.learning import informed

HORIZON = 3


def random_model(rng):
    """Two states and actions, rewards 0 or 1, and some impossible outcomes. As (start, law[s, a, t, r])."""
    law = rng.random((2, 2, 2, 2)) * (rng.random((2, 2, 2, 2)) < 0.85) + 1e-3 * np.eye(4)[0].reshape(2, 2)
    law[0, 0] = 1  # a cell on which all models agree
    return rng.dirichlet([1, 1]), law / law.sum(axis=(2, 3), keepdims=True)


def as_mdp(start, law):
    s, a, t, r = np.indices(law.shape)
    return lb.MDP.from_entries(s, a, law, t, r, shape=(2, 2), horizon=HORIZON, start=start)


def path_probability(model, states, actions, rewards):
    start, law = model
    return start[states[0]] * law[states[:-1], actions, states[1:], rewards].prod()


def brute_distance(first, second, table):
    affinity = 0.0
    for path in itertools.product((0, 1), repeat=2 * HORIZON + 1):
        states, rewards = np.array(path[: HORIZON + 1]), np.array(path[HORIZON + 1 :])
        path = states, table[range(HORIZON), states[:-1]], rewards
        affinity += math.sqrt(path_probability(first, *path) * path_probability(second, *path))
    return 1 - affinity


@pytest.mark.parametrize("seed", range(10))
def test_likelihoods_are_products_along_the_trajectories(seed):
    rng = np.random.default_rng(seed)
    models = [random_model(rng) for _ in range(6)]
    mdps = [as_mdp(*model) for model in models]
    env = lb.Environment(mdps[seed % 6], seed=seed)
    states, actions, rewards = env.trajectories(lb.Policy.stationary(np.full((2, 2), 0.5)), 2)
    paths = list(zip(states, actions, rewards.astype(int), strict=True))
    expected = np.array([math.prod(path_probability(model, *path) for path in paths) for model in models])
    found = informed.log_likelihoods(informed.contrasts(mdps), env.tally())
    assert np.exp(found) == pytest.approx(expected / expected.max(), rel=1e-9, abs=0)


@pytest.mark.parametrize("seed", range(3))
def test_distance_and_its_maximum_match_a_sum_over_trajectories(seed):
    rng = np.random.default_rng(seed)
    first, second = random_model(rng), random_model(rng)
    overlap = informed.overlap(as_mdp(*first).table, as_mdp(*second).table)
    tables = np.array(list(itertools.product((0, 1), repeat=2 * HORIZON))).reshape(-1, HORIZON, 2)
    expected = [brute_distance(first, second, table) for table in tables]
    plans = [lb.Policy.table(table).plan for table in tables]
    assert [informed.distance(overlap, plan) for plan in plans] == pytest.approx(expected)
    plan, distance, _ = informed.separating_plan(overlap, plans[np.argmin(expected)], 1.0)
    assert distance == pytest.approx(informed.distance(overlap, plan))
    assert distance >= 0.95 * max(expected)  # the planner's tolerance


def test_distance_between_rare_events_at_a_huge_horizon():
    horizon = 2**36
    first, second = (
        lb.MDP.from_outcomes([[[(1 - k / horizon, 0, 0), (k / horizon, 0, 1)]]], horizon).table
        for k in (1, 4)
    )
    found = informed.distance(informed.overlap(first, second), lb.Policy.piecewise([(horizon, [0])]).plan)
    assert found == pytest.approx(1 - math.exp(-0.5), rel=1e-6)  # Poisson processes of mean 1 and 4
