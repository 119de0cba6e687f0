import numpy as np
import pytest

import lbsearch as lb
from lbsearch.learning import linear


@pytest.mark.parametrize(
    ("learner", "setting"),
    [
        ("continuing-psrl", "average"),
        ("ucrl2", "average"),
        ("ucrl2b", "average"),
        ("continuing-psrl", "discounted"),
        ("mbie", "discounted"),
        ("ucrl-gamma", "discounted"),
    ],
)
def test_a_continuing_learner_swims_upstream(learner, setting):
    """Staying with the lure, or acting at random, would lose nearly the whole optimum at every step."""
    family, steps = lb.family("river-swim+unnormalised"), 2**22
    how = {"average": True} if setting == "average" else {"discount": 1 - 1 / 32}
    options = {"setting": setting, "criterion": "regret", "budget": steps, "replicates": 10, "workers": 0}
    regret = lb.measure(family, [32], learners=[learner], **options).horizons[0].complexity
    assert regret < 0.05 * steps * lb.solve(family.instance(32, 0), **how).value


def test_a_late_retry_does_not_make_regret_linear():
    """With a fixed gap the regret is logarithmic: 2^16 times the budget about doubles ln K."""
    options = {
        "criterion": "regret",
        "axis": "budget",
        "values": [2**16, 2**32],
        "replicates": 10,
        "workers": 0,
    }
    early, late = lb.measure("bandit", [4], learners=["optimistic-doubling"], **options).horizons
    assert late.complexity < 4 * early.complexity


def test_linear_learners_are_flat_in_the_states_where_a_tabular_one_grows():
    """With 30 replicates ln N has a deviation near 0.35, so a slope over ln 16 has one near 0.17."""
    options = {"axis": "copies", "values": [2, 32], "replicates": 30, "workers": 0}
    others = ["horizon-free", "lsvi-ucb:per_step=false", "certainty-equivalence"]
    result = lb.measure("linear-one-switch", [8], learners=["linear-elimination"], compare=others, **options)
    *linear, tabular = (learner.exponent.estimate for learner in result.learners.values())
    assert max(map(abs, linear)) < 0.45 < tabular


@pytest.mark.parametrize("learner", ["linear-elimination", "horizon-free"])
def test_a_pooled_linear_learner_needs_no_more_episodes_at_a_huge_horizon(learner):
    result = lb.measure("linear-one-switch", [2**6, 2**30], learners=[learner], replicates=30, workers=0)
    assert abs(result.exponent.estimate) < 0.1  # over three times its deviation, 0.5 / ln 2^24


def test_sqirl_with_a_linear_regressor_learns_states_that_it_has_hardly_seen():
    family = lb.family("simplex", states=64, dimension=2)
    options = {"epsilon": 0.02, "replicates": 10, "workers": 0, "max_episodes": 2**18}
    result = lb.measure(family, [2], learners=["sqirl:regressor=linear"], compare=["sqirl"], **options)
    linear, tabular = result.horizons[0].learners.values()
    assert 2 * linear.complexity < tabular.complexity


def test_the_design_comes_near_the_least_largest_variance():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(200, 3)) ** 3 @ rng.normal(size=(3, 5))  # of rank 3

    def largest(weights):
        return np.vecdot(vectors @ np.linalg.pinv(vectors.T * weights @ vectors, 1e-12), vectors).max()

    assert 3 <= largest(linear.g_optimal_design(vectors)) <= 3.75 < largest(np.full(200, 1 / 200))


def test_regression_recovers_the_moves_and_rewards():
    family = lb.family("simplex")
    mdp, regression = family.instance(4, 0), linear.Regression(family.features(4), 1)
    (env := lb.Environment(mdp, access="generative")).query(10**12)
    regression.add(linear.tally_outcomes(env.tally()))
    _, theta, mu = regression.fit()
    assert family.features(4) @ mu[0] == pytest.approx(mdp.transitions, abs=3e-6)  # 6 deviations of one cell
    assert family.features(4) @ theta[0] == pytest.approx(mdp.rewards, abs=3e-6)
