"""The paths that only large tables take: SIMD sums, skipped actions and bisection."""

import numpy as np
import pytest
from scipy import stats

import lbsearch as lb
from lbsearch.engine import draws
from reference import KINDS, induction, random_arrays


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("lengths", [[7], [400], [60, 1, 90]])
def test_solve_skips_no_action_that_matters(kind, lengths):
    rng = np.random.default_rng(KINDS.index(kind))
    phases = [(n, *random_arrays(rng, kind, 37, 6, sum(lengths))) for n in lengths]
    mdp = lb.MDP.concatenate(lb.MDP(transitions, rewards, n) for n, transitions, rewards in phases)
    best, solution = induction(phases), lb.solve(mdp)
    rounding = 1e-11 * max(abs(best).max(), 1)  # of the reference
    assert abs(best - solution.values(0)).max() <= solution.error + rounding
    assert solution.error <= 1e-6 * abs(best).max()


def test_a_row_with_as_many_outcomes_as_states_need_not_be_full():
    row = [(1 / 16, t // 2, t % 2) for t in range(16)]
    outcomes = [[[(p, t, r + s) for p, t, r in row]] for s in range(16)]
    mdp = lb.MDP.from_outcomes(outcomes, 2)
    assert lb.solve(mdp).value == pytest.approx(0.5 + 0.5 + 3.5)


def test_walking_on_wide_rows_has_their_law():
    transitions = np.random.default_rng(0).dirichlet(np.full(13, 5), (13, 2))
    mdp, rng = lb.MDP(transitions, np.zeros((13, 2)), 10), np.random.default_rng(0)
    policy = lb.Policy.stationary(np.full((13, 2), 0.5))
    counts = sum(lb.simulate(mdp, policy, 1, rng).counts[0] for _ in range(3000))  # ten steps are walked
    expected = counts.sum(axis=2, keepdims=True) * transitions
    assert stats.chisquare(counts.ravel(), expected.ravel(), ddof=13 * 2 - 1).pvalue > 1e-3


@pytest.mark.parametrize(("trials", "p"), [(20, 0.5), (21, 0.49), (10**4, 0.00101), (300, 0.9), (9, 0.01)])
def test_binomial_has_each_probability_where_its_methods_meet(trials, p):
    rng, size = draws.stream(0), 200_000
    observed = np.bincount([draws.binomial(rng, trials, p, 1 - p) for _ in range(size)], minlength=trials + 1)
    expected = size * stats.binom.pmf(np.arange(trials + 1), trials, p)
    common = expected > 10  # the other counts are pooled
    pooled = [np.append(counts[common], counts[~common].sum()) for counts in (observed, expected)]
    assert stats.chisquare(*pooled).pvalue > 1e-3
