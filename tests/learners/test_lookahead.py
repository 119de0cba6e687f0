import os
from pathlib import Path

import numpy as np
import pytest

import lbsearch as lb
from learner_runs import gaps, instances


def matching(horizon):
    """The state is a fair coin, and naming it pays. v* is 1, and every open-loop plan is worth 1/2."""
    return lb.MDP(np.full((2, 2, 2), 0.5), np.eye(2) / horizon, horizon, start=[0.5, 0.5])


def trap():
    """Action 1 and then 0 pays 1. Action 0 pays 0.7, which is more than uniform play gets after action 1."""
    end = [(1, 2, 0)]
    return lb.MDP.from_outcomes([[[(1, 2, 0.7)], [(1, 1, 0)]], [[(1, 2, 1)], end], [end, end]], 3)


def test_gorp_fails_and_sqirl_succeeds_where_no_open_loop_plan_is_good():
    for seed in range(3):
        assert [gap for _, gap in gaps(lb.learner("gorp"), matching(8), 20_000, seed)][-1] == pytest.approx(
            0.5
        )
        assert gaps(lb.learner("sqirl"), matching(8), 20_000, seed)[-1][1] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("name", "episodes"), [("gorp", {1: 600 * 2, 2: 200 * (4 + 4 + 2)}), ("sqirl", {1: 600, 2: 600})]
)
@pytest.mark.parametrize(("k", "gap"), [(1, 0.3), (2, 0)])
def test_one_pass_sees_k_steps_ahead(name, episodes, k, gap):
    found = gaps(lb.learner(name, k=k, m=200, published=True), trap(), np.inf)
    assert found[1:] == [(episodes[k], pytest.approx(gap))]


@pytest.mark.skipif("LBSEARCH_BRIDGE_DATA" not in os.environ, reason="LBSEARCH_BRIDGE_DATA is not set")
@pytest.mark.parametrize(("file", "horizon"), [("freeway_10_fs30", 10), ("maze_easy_l0_30_fs1", 30)])
def test_gorp_solves_a_bridge_table(file, horizon):
    mdp = lb.read(Path(os.environ["LBSEARCH_BRIDGE_DATA"], f"{file}.npz"), horizon=horizon)
    assert gaps(lb.learner("gorp"), mdp, 100_000)[-1][1] == pytest.approx(0, abs=1e-6)


class StateBlind:
    def fit(self, inputs, targets):
        self.means = np.array([targets[inputs[:, 1] == action].mean() for action in range(2)])

    def predict(self, inputs):
        return self.means[inputs[:, 1]]


def test_sqirl_uses_a_copy_of_the_regressor_that_it_is_given():
    learner = lb.learner("sqirl", regressor=StateBlind(), m=200, published=True)
    assert gaps(learner, instances("bandit", 4, gap=0.4, arms=2)[1], np.inf)[-1][1] == pytest.approx(0)
    assert gaps(learner, matching(4), np.inf)[-1][1] == pytest.approx(0.5)
    assert not vars(learner.regressor)  # replicates share no state


@pytest.mark.parametrize("regressor", ["forest", 3, StateBlind])
def test_sqirl_refuses_what_is_no_regressor(regressor):
    with pytest.raises(lb.InputError, match=r"regressor is .* must be one of \['tabular', 'linear'\]"):
        lb.learner("sqirl", regressor=regressor)


def test_gorp_refuses_too_many_sequences():
    with pytest.raises(lb.TooLarge, match="lower k or m"):
        gaps(lb.learner("gorp", k=24), matching(64), 10)
