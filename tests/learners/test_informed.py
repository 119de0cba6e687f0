import itertools
from dataclasses import dataclass

import numpy as np
import pytest

import lbsearch as lb
from lbsearch.env.relabel import Candidates, draw_labels
from learner_runs import complexity, gaps, instances, settling_times, signed_arms

INFORMED = lb.learner("informed")


@pytest.mark.parametrize("horizon", [32, 64])
def test_within_a_factor_three_of_the_lower_bound_on_waiting(horizon):
    def kl(p, q):
        return p * np.log(p / q) + (1 - p) * np.log((1 - p) / (1 - q))

    windows = horizon // 2
    bound = windows * kl(1 / windows, 0.9) / kl(0.5, 0.6)  # 1514 and 3284, by change of measure
    found = complexity(INFORMED, instances("waiting", horizon), 6 * bound, 128, epsilon=0.04)
    assert bound / 1.5 < found < 3 * bound  # 1.5 is three standard deviations of N with 128 replicates


@pytest.mark.parametrize(("name", "epsilon"), [("one-switch", 0.01), ("bandit", 0.05)])
def test_flat_up_to_a_huge_horizon(name, epsilon):
    small, large = (complexity(INFORMED, instances(name, h), 4000, 120, epsilon) for h in (2**8, 2**30))
    assert 1 < small < 1000
    assert 0.5 < large / small < 2  # an exponent of 0.05 would give more than 2


def test_tries_each_combination_of_a_lock_at_most_once():
    def lock(code):
        steps = [
            [[(1, s + 1 if a == key else 5, a == key and s == 4)] for a in range(2)]
            for s, key in enumerate(code)
        ]
        return lb.MDP.from_outcomes([*steps, [[(1, 5, 0)]] * 2], 2**20)

    locks = [lock(code) for code in itertools.product(range(2), repeat=5)]
    assert settling_times(INFORMED, locks, 64, 32).max() <= 5  # each failure shows one more digit


def test_finds_a_needle_that_the_likeliest_policy_never_visits():
    """Arm 0 pays 1/2 everywhere. In all but one instance, another arm pays 1 more often than that."""

    def arms(needle):
        odds = [0.5] + [0.7 if arm == needle else 0.3 for arm in range(1, 9)]
        return lb.MDP.from_outcomes([[[(p, 0, 1), (1 - p, 0, 0)] for p in odds]], 1)

    assert settling_times(INFORMED, [arms(needle) for needle in range(9)], 5000, 45).max() < 2000


def test_reads_a_sign_that_no_optimal_policy_visits():
    assert settling_times(INFORMED, signed_arms(), 100, 8).max() == 1


def test_instances_that_differ_only_in_their_start():
    outcomes = [[[(1, 2, a == s)] for a in range(2)] for s in range(2)] + [[[(1, 2, 0)]] * 2]
    models = [lb.MDP.from_outcomes(outcomes, 5, start) for start in (0, 1, [0.5, 0.5, 0])]
    assert settling_times(INFORMED, models, 10**9, 3).max() == 1


def test_copies_of_one_instance_cost_no_time():
    models = instances("bandit", 16) * 3
    episodes, gap = gaps(INFORMED, models[1], 10**12, candidates=models)[-1]
    assert episodes >= 10**12
    assert gap < 1e-9


def test_refuses_to_run_without_the_candidates():
    with pytest.raises(lb.InputError, match="candidates"):
        gaps(INFORMED, instances("bandit", 16)[0], 10)


@pytest.mark.parametrize("horizon", [3, 2**20])
def test_never_gets_stuck_on_random_families(horizon):
    """Each instance redraws one cell of a sparse lazy MDP, so that most policies separate few of them."""
    for seed in range(40):
        rng = np.random.default_rng(seed)
        laws = np.eye(4)[rng.integers(4, size=(2, 7, 4, 2))].mean(axis=0)
        rewards = rng.random((4, 2)) ** 4 / horizon
        models = []
        for redrawn in laws[1:]:
            moves, cell = laws[0].copy(), (rng.integers(4), rng.integers(2))
            moves[cell] = redrawn[cell]
            models.append(
                lb.MDP(3 / horizon * moves + (1 - 3 / horizon) * np.eye(4)[:, None], rewards, horizon)
            )
        assert settling_times(INFORMED, models, 1000, 6, epsilon=0.002).max() < 500


def test_shared_work_gives_what_relabelled_copies_give():
    models = instances("waiting-tree", 9)
    original = models.__getitem__
    for seed in range(3):
        labels = draw_labels(lb.learning.stream(seed), models[0].states, models[0].actions)
        shared = Candidates(original, len(models), labels)
        env = lb.Environment(shared[1], seed=seed, granted={"candidates": shared})
        known = lb.learning.informed.Hypotheses(env)
        env.rollout(lb.Policy(lb.learning.uniform_plan(env.arena)), 1000)
        scores = lb.learning.informed.log_likelihoods(known.contrasts, env.tally())
        assert scores.min() < -1
        assert scores == pytest.approx(
            lb.learning.informed.log_likelihoods(lb.learning.informed.contrasts(shared), env.tally())
        )
        assert lb.evaluate(shared[2], known.policy(2)) == pytest.approx(lb.solve(shared[2]).value)


def test_reads_the_sign_under_any_labels():
    @dataclass(frozen=True)
    class Signed(lb.Family):
        name = "signed"

        def size(self, horizon):
            return 2

        def instance(self, horizon, index):
            return signed_arms()[index].with_horizon(horizon)

    result = lb.measure(Signed(), [4, 8], learners=["informed"], replicates=32, workers=1)
    assert result.verdict == "trivial"


def test_refuses_a_huge_family_at_once():
    model = instances("bandit", 16)[0]
    labels = draw_labels(lb.learning.stream(0), model.states, model.actions)
    env = lb.Environment(model, granted={"candidates": Candidates(lambda index: model, 2**70, labels)})
    with pytest.raises(lb.TooLarge, match=r"2\^70 instances"):
        next(INFORMED.run(env, np.random.default_rng(0)))
