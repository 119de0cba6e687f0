import numpy as np
import pytest

import lbsearch as lb

MDP = lb.MDP(np.stack([np.eye(2)] * 2, axis=1), np.zeros((2, 2)), horizon=5)


def listed(policy):
    return [(length, rule.tolist()) for length, rule in policy.segments]


def test_a_stationary_policy_fits_any_step():
    policy = lb.Policy.stationary([1, 0])
    assert (policy.horizon, listed(policy), policy.at(2**39).tolist()) == (None, [(None, [1, 0])], [1, 0])


def test_a_piecewise_policy_changes_exactly_at_its_boundaries():
    policy = lb.Policy.piecewise([(2, [0, 0]), (0, [1, 0]), (3, [1, 1])])
    assert listed(policy) == [(2, [0, 0]), (3, [1, 1])]
    assert [policy.at(step)[0] for step in range(5)] == [0, 0, 1, 1, 1]
    with pytest.raises(lb.InputError, match="step is 5"):
        policy.at(5)


def test_actions_and_probabilities_can_be_mixed():
    policy = lb.Policy.piecewise([(1, [1, 0]), (1, [[0.5, 0.5], [1, 0]])])
    assert listed(policy) == [(1, [[0, 1], [1, 0]]), (1, [[0.5, 0.5], [1, 0]])]


def test_a_table_merges_equal_steps():
    actions = np.array([[0, 1], [0, 1], [1, 1], [0, 1]])
    assert listed(lb.Policy.table(actions)) == [(2, [0, 1]), (1, [1, 1]), (1, [0, 1])]
    assert [length for length, _ in lb.Policy.table(np.eye(2)[actions]).segments] == [2, 1, 1]


def test_float32_probabilities_are_renormalised():
    assert lb.Policy.stationary(np.full((1, 3), 1 / 3, np.float32)).at(0).sum() == pytest.approx(1, abs=1e-15)


@pytest.mark.parametrize(
    ("make", "given", "message"),
    [
        (lb.Policy.stationary, [0, -1], "state 1 is -1"),
        (lb.Policy.stationary, [0.5, 0.5], "state 0 is 0.5"),
        (lb.Policy.stationary, [0, 2**16], "state 1 is 65536"),
        (lb.Policy.stationary, [[1, 0], [1.5, -0.5]], "in state 1"),
        (lb.Policy.stationary, 1, "shape"),
        (lb.Policy.piecewise, [], "horizon is 0"),
        (lb.Policy.piecewise, [0, 1], "pairs"),
        (lb.Policy.piecewise, [(-1, [0])], "length is -1"),
        (lb.Policy.piecewise, [(1, [0]), (1, [0, 1])], "share their states"),
        (lb.Policy.piecewise, [(1, [2]), (1, [[0.5, 0.5]])], "share their states and actions"),
        (lb.Policy.table, [0, 1], "shape"),
        (lb.Policy.table, [[0, 0], [0, np.nan]], "state 1 is nan"),
    ],
)
def test_bad_policies_are_named(make, given, message):
    with pytest.raises(lb.InputError, match=message):
        make(given)


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (lb.Policy.stationary([0]), "1 states"),
        (lb.Policy.stationary([0, 2]), "plays action 2"),
        (lb.Policy.stationary(np.full((2, 4), 0.25)), "4 actions"),
        (lb.Policy.piecewise([(4, [0, 0])]), "sum to 4, but the horizon is 5"),
        ([0, 0], "expected an lb.Policy"),
    ],
)
def test_a_policy_that_does_not_fit_is_refused(policy, message):
    with pytest.raises(lb.InputError, match=message):
        lb.evaluate(MDP, policy)
