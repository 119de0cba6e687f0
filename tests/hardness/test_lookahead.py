import math

import numpy as np
import pytest

import lbsearch as lb
from outside import bridge_table
from reference import random_arrays


@pytest.mark.parametrize(
    ("name", "horizon", "window", "bound", "samples"),
    [
        ("freeway_10_fs30", 10, 6, 8, [5307, 2244, 1020, 505, 262, 69, 57, 1]),
        ("maze_easy_l0_30_fs1", 30, 1, 5, [73385, 11002, 4617, 1856, 1]),
    ],
)
def test_bridges_own_figures(name, horizon, window, bound, samples):
    lookahead = lb.Lookahead(lb.read(bridge_table(name), horizon))
    assert (lookahead.min_k, lookahead.planning_window, lookahead.bridge_bound) == (1, window, bound)
    assert lookahead.bridge_samples == dict(enumerate(samples, 1))


def lock(depth, prize=1.0, bribe=0.0):
    """Action 0, `depth` times in a row, wins the prize. Action 1 gives up, for a bribe at first."""
    outcomes = [
        [[(1, s + 1, prize * (s == depth - 1))], [(1, depth, bribe * (s == 0))]] for s in range(depth)
    ]
    return lb.MDP.from_outcomes([*outcomes, [[(1, depth, 0)]] * 2], depth)


@pytest.mark.parametrize("prize", [1, 100])
def test_a_lock_is_solved_by_one_backup_with_an_exponentially_small_gap(prize):
    lookahead = lb.Lookahead(lock(60, prize))
    assert (lookahead.min_k, lookahead.planning_window, lookahead.min_gap) == (1, 60, prize)
    assert lookahead.greedy(3) == (3, True, prize * 2.0**-57, 0)
    assert lookahead.stochastic_effective_horizon == lookahead.bridge_bound == 60


def test_a_bribe_misleads_until_the_prize_is_in_sight():
    lookahead = lb.Lookahead(lock(10, bribe=0.25))  # Q^k of going on is 2^(k - 10), and ties at k = 8
    assert [lookahead.greedy(k).solves for k in (7, 8, 9)] == [False, False, True]
    assert (lookahead.min_k, list(lookahead.bridge_samples)) == (9, [9, 10])


def test_what_the_tolerance_lets_through_is_reported():
    mdp = lb.MDP.from_outcomes([[[(1, 0, 4e-5)], [(1, 1, 0)]], [[(1, 1, 9e-5)], [(1, 1, -1)]]], 2)
    lenient = lb.Lookahead(mdp, tolerance=1e-4)
    assert (lenient.min_k, lenient.greedy(1).loss) == (1, pytest.approx(1e-5))
    assert lb.Lookahead(mdp, tolerance=1e-6).min_k == 2


def test_small_rewards_and_long_episodes_let_no_poor_policy_pass():
    assert lb.Lookahead(lock(10, prize=1e-6, bribe=0.25e-6)).min_k == 9
    lookahead = lb.Lookahead(lb.family("one-switch").instance(1024, 1))
    assert lookahead.greedy(lookahead.min_k).loss <= 1e-4


def test_the_binomial_bound_on_a_lock_is_safe_and_within_a_factor_of_the_true_need():
    def success(m):
        """GORP goes on if the right action has won at all, and otherwise tosses a coin."""
        return math.prod(1 - (1 - 2.0**-left) ** m / 2 for left in range(8))

    needed = next(m for m in range(1, 1000) if success(m) >= 0.5)
    assert needed <= round(2 ** (lb.Lookahead(lock(8)).bridge_binomial_bound - 1)) <= 3 * needed
    with pytest.raises(lb.InputError, match="one prize or nothing"):
        _ = lb.Lookahead(lock(8, bribe=0.25)).bridge_binomial_bound


@pytest.mark.parametrize("seed", range(8))
def test_stage_dependent_random_mdps_match_the_definitions(seed):
    rng = np.random.default_rng(seed)
    first, second = (random_arrays(rng, "lazy", 4, 3, 12) for _ in range(2))
    steps = [first] * 5 + [second] * 7

    def backed_up(q, choose=np.max):
        later = [*choose(q[1:], axis=2), np.zeros(4)]
        return np.array([r + p @ values for (p, r), values in zip(steps, later, strict=True)])

    q = optimal = np.zeros((12, 4, 3))
    for _ in steps:
        q, optimal = backed_up(q, np.mean), backed_up(optimal)
    horizons = {}
    for k in range(1, 13):  # every state is reached at every step, and nothing ties
        if (
            optimal.max(axis=2) - np.take_along_axis(optimal, q.argmax(2)[..., None], 2)[..., 0]
        ).max() <= 1e-4:
            horizons[k] = k - 2 * math.log(np.diff(np.sort(q))[..., -1].min(), 3)
        q = backed_up(q)
    parts = lb.MDP(*first, 5, start=[0.25] * 4), lb.MDP(*second, 7)
    lookahead = lb.Lookahead(lb.MDP.concatenate(parts))
    assert lookahead.min_k == min(horizons)
    assert lookahead.stochastic_effective_horizon == pytest.approx(min(horizons.values()))


def test_one_action_needs_no_lookahead():
    lookahead = lb.Lookahead(lb.MDP([[[1]]], [[1]], 5))
    assert (lookahead.min_k, lookahead.stochastic_effective_horizon, lookahead.bridge_bound) == (1, 1, 1)


def test_limits_are_stated(monkeypatch):
    with pytest.raises(lb.TooLarge, match=r"H is 2\^30, past the limit of 2\^12"):
        lb.Lookahead(lock(3).with_horizon(2**30))
    monkeypatch.setattr("lbsearch.hardness.q_tables.MAX_LOOKAHEAD_WORK", 1000)
    with pytest.raises(lb.TooLarge, match="not settled by k = 4"):
        _ = lb.Lookahead(lock(10)).planning_window
