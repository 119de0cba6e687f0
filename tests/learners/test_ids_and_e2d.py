import numpy as np
import pytest

import lbsearch as lb
from lbsearch_learners.e2d import minimax_mixture
from lbsearch_learners.ids import best_mixture
from learner_runs import gaps, instances, settling_times, signed_arms


@pytest.mark.parametrize("seed", range(5))
def test_no_random_mixture_has_a_lower_information_ratio(seed):
    rng = np.random.default_rng(seed)
    losses = rng.random(4)
    information = losses**2 * rng.uniform(0.7, 1.3, 4)  # near ties, so that mixing pays
    first, second, share = best_mixture(losses, information)
    best = (1 - share) * np.eye(4)[first] + share * np.eye(4)[second]
    mixtures = np.vstack([best, rng.dirichlet(np.full(4, 0.1), 20_000)])
    ratios = (mixtures @ losses) ** 2 / (mixtures @ information)
    assert ratios[0] <= ratios.min() * (1 + 1e-12)


def test_minimax_mixture_of_a_two_by_two_game():
    assert minimax_mixture(np.array([[-3.0, 1.0], [0.0, -2.0]])) == pytest.approx([0.5, 0.5])
    assert minimax_mixture(np.array([[3.0, 0.0], [0.0, 1.0]])) == pytest.approx([0.25, 0.75])


@pytest.mark.parametrize("name", ["ids", "e2d"])
def test_pays_for_a_sign_that_no_optimal_policy_visits(name):
    assert settling_times(lb.learner(name), signed_arms(), 400, 6).max() < 100  # the arms alone take hundreds


@pytest.mark.parametrize("name", ["ids", "e2d"])
def test_solves_the_lazy_chain_at_a_huge_horizon(name):
    assert settling_times(lb.learner(name), instances("one-switch", 2**30), 1000, 3, 0.01).max() < 500


def test_refuses_a_large_family():
    models = instances("waiting", 130)
    with pytest.raises(lb.TooLarge, match="65 instances"):
        gaps(lb.learner("ids"), models[0], 10, candidates=models)
