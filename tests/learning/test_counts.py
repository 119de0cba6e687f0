"""Running counts, and planning in their empirical model."""

import numpy as np
import pytest

import lbsearch as lb
from lbsearch import learning
from reference import induction, probabilities, random_arrays


def counted(kind, states, per_step):
    """Counts of uniform play in two phases, and the same episodes from a twin environment."""
    rng = np.random.default_rng(0)
    start = np.full(states, 1 / states)
    phases = [lb.MDP(*random_arrays(rng, kind, states, 3, 8), horizon=n, start=start) for n in (2, 3)]
    env, twin = (lb.Environment(lb.MDP.concatenate(phases)) for _ in range(2))
    policy = lb.Policy.piecewise([(5, np.full((states, 3), 1 / 3))])
    counts, episode = learning.new_counts(env, per_step), learning.new_episode(env)
    for _ in range(1500):
        learning.observe(env.arena, policy.plan, counts, episode)
    return env, counts, twin.trajectories(policy, 1500)


@pytest.mark.parametrize("per_step", [False, True])
@pytest.mark.parametrize(("kind", "states", "dense"), [("deterministic", 13, False), ("fast", 13, True)])
def test_the_sparse_and_the_dense_path_plan_as_plain_induction_does(kind, states, dense, per_step):
    env, counts, paths = counted(kind, states, per_step)
    assert (counts.distinct > counts.listed.shape[1]).all() == dense
    layers = np.arange(5) if per_step else np.array([0, 0, 1, 1, 1])
    moves, rewards = np.zeros((5, states, 3, states)), np.zeros((5, states, 3))
    cells = layers, paths.states[:, :-1], paths.actions
    np.add.at(moves, (*cells, paths.states[:, 1:]), 1)
    np.add.at(rewards, cells, paths.rewards)
    visits = np.maximum(moves.sum(axis=3), 1)
    model = [(1, moves[i] / visits[i, ..., None], rewards[i] / visits[i]) for i in layers]

    policy = learning.empirical_policy(env, counts)
    np.testing.assert_allclose(induction(model, probabilities(policy, 3)), induction(model))

    sweep = learning.new_sweep(env, counts, spread=True)
    sweep.spread[:] = 2.0
    learning.sweep_back(counts, sweep)
    p, later = model[0][1], sweep.values[1]
    variance = np.maximum(p @ later**2 - (p @ later) ** 2, 0)
    # The root raises a variance's rounding to about 1e-8.
    np.testing.assert_allclose(
        sweep.q[0], (model[0][2] + p @ later + 2 * np.sqrt(variance)).ravel(), atol=1e-6
    )
    assert learning.start_mean(counts, later) == pytest.approx(later[paths.states[:, 0]].mean())


def test_an_untried_action_is_not_recommended_over_one_that_loses():
    env = lb.Environment(lb.MDP(np.ones((1, 2, 1)), [[-2.0, -1.0]], horizon=3))
    counts = learning.new_counts(env)
    learning.observe(env.arena, lb.Policy.piecewise([(3, [1])]).plan, counts, learning.new_episode(env))
    assert [rule.tolist() for _, rule in learning.empirical_policy(env, counts).segments] == [[1]]


def test_greedy_weights_split_ties_and_share_the_rate():
    env = lb.Environment(lb.MDP(np.ones((1, 3, 1)), [[0.0, 0.0, 1.0]], horizon=1))
    sweep, weights = learning.new_sweep(env, counts := learning.new_counts(env)), np.empty((1, 1, 3))
    sweep.bonus[:] = [0.5, 0.2, 0.5]
    learning.sweep_back(counts, sweep)
    learning.greedy_weights(sweep, 0.3, weights)
    np.testing.assert_allclose(weights.ravel(), [0.45, 0.1, 0.45])
