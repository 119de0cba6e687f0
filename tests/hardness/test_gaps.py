import numpy as np
import pytest

import lbsearch as lb
from reference import induction, random_arrays


def test_gaps_and_variances_match_plain_induction():
    transitions, rewards = random_arrays(np.random.default_rng(0), "fast", 5, 3, 20)
    solution, later = lb.solve(lb.MDP(transitions, rewards, 20), 0), induction([(12, transitions, rewards)])
    q = rewards + transitions @ later
    np.testing.assert_allclose(lb.gaps(solution, 7), q.max(axis=1, keepdims=True) - q, atol=1e-14)
    variance = transitions @ later**2 - (transitions @ later) ** 2
    np.testing.assert_allclose(lb.next_value_variance(solution, 7), variance, atol=1e-14)


def test_a_gap_far_below_the_rounding_of_the_values_is_kept():
    horizon = 2**40
    solution = lb.solve(lb.MDP([[[1], [1]]], [[1 / horizon, (1 - 1e-6) / horizon]], horizon))
    assert lb.gaps(solution)[0] * horizon == pytest.approx([0, 1e-6])


def test_rounding_is_no_gap():
    mdp = lb.MDP.from_outcomes([[[(1, 0, 0.3)], [(1, 0, 0.1 + 0.2)]]], 3)
    assert not lb.gaps(lb.solve(mdp)).any()
