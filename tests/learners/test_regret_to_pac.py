import math
from dataclasses import dataclass

import pytest

import lbsearch as lb
from learner_runs import gaps, instances, settling_times

BANDIT = instances("bandit", 4, gap=0.4, arms=2)[1]
GOOD, BAD = (lb.Policy.stationary([arm, 0, 0]) for arm in (1, 0))


@dataclass(frozen=True)
class Misleading(lb.Learner):
    """Has little regret, but plays the bad arm last and recommends it."""

    name = "misleading"
    max_horizon = 99

    def run(self, env, rng):
        while True:
            env.rollout(GOOD, 90)
            env.rollout(BAD, 10)
            yield BAD


@dataclass(frozen=True)
class Stepping(lb.Learner):
    name = "stepping"

    def run(self, env, rng):
        while True:
            lb.learning.begin_episode(env.arena)
            yield BAD


def test_returns_a_played_policy_at_the_published_cost():
    learner = lb.learner("regret-to-pac", learner=Misleading(), published=True, episodes=1000)
    cost = 1000 + 5 * math.ceil(8 * math.log(4 * 5 / 0.1) / 0.2**2)  # log2(2 / delta) rounds up to 5 draws
    for seed in range(5):
        assert gaps(learner, BANDIT, math.inf, seed, epsilon=0.2)[-1] == (cost, pytest.approx(0))
    assert learner.max_horizon == 99


@pytest.mark.parametrize("inner", ["optimistic", "informed", "elimination"])
def test_wraps_a_learner_by_name_at_a_huge_horizon(inner):
    learner = lb.learner("regret-to-pac", learner=inner)
    assert learner.needs == lb.learner(inner).needs
    assert settling_times(learner, instances("bandit", 2**30, gap=0.2, arms=2), 10**5, 4).max() < 10**5


def test_takes_a_table_of_name_and_options():
    learner = lb.learner("regret-to-pac", learner={"name": "optimistic", "scale": 0.25})
    assert learner.learner == lb.learner("optimistic", scale=0.25)


@pytest.mark.parametrize(
    ("inner", "message"),
    [("optimistc", "did you mean"), (3, "a regret learner"), ("regret-to-pac", "a regret learner")],
)
def test_refuses_a_bad_inner_learner(inner, message):
    with pytest.raises(lb.InputError, match=message):
        lb.learner("regret-to-pac", learner=inner)


def test_refuses_a_learner_that_plays_no_policies():
    with pytest.raises(lb.InputError, match="step by step"):
        gaps(lb.learner("regret-to-pac", learner=Stepping()), BANDIT, 100)


def test_wraps_a_learner_from_a_plugin_file(tmp_path):
    plugin = tmp_path / "mine.py"
    plugin.write_text(
        "import lbsearch as lb\n"
        "class Mine(lb.Learner):\n"
        "    name = 'mine'\n"
        "    run = print\n"
        "lbsearch_learners = lb.hookimpl(lambda: [Mine])\n"
    )
    assert lb.learner("regret-to-pac", plugins=[plugin], learner="mine").inner.name == "mine"
