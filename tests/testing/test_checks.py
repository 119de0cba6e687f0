import json
from dataclasses import dataclass
from itertools import count

import numpy as np
import pytest
from click.testing import CliRunner

import lbsearch as lb
import toys
from lbsearch.cli import main
from lbsearch.plugin.registry import Registry
from toys import Coins, Faulty, Taster

TICKS = count()


@pytest.mark.parametrize("plugin", Registry().offered_by("lbsearch"), ids=lambda plugin: plugin.name)
def test_every_built_in_conforms(plugin):
    lb.testing.assert_conforms(plugin)


class Drifting(Coins):
    def instance(self, horizon, index):
        return Coins(gap=0.5 + next(TICKS) / 1e6).instance(horizon, index)


class HidesAChange(Coins):
    def instance(self, horizon, index):
        return lb.MDP.concatenate(Coins(gap).instance(horizon // 2, index) for gap in (0.5, 0.6))


class InventsAChange(Coins):
    def phases(self, horizon):
        return (1, horizon - 1)


class FailsAtItsEdge(Coins):
    def instance(self, horizon, index):
        return super().instance(horizon + 0 // int(self.gap != 0.9), index)


class Undecorated(Coins):
    width: float = lb.parameter(0.5, low=0.0, high=1.0)


class Stubborn(Taster):
    def run(self, env, rng):
        env.rollout(policy := lb.Policy.stationary([0] * env.states))
        yield policy


class Unseeded(Taster):
    def run(self, env, rng):
        env.rollout(lb.Policy.stationary([0] * env.states), np.random.default_rng().integers(1, 200))
        yield from super().run(env, rng)


@dataclass
class Mutable(lb.Learner):
    name = "mutable"
    run = Taster.run


@pytest.mark.parametrize(
    ("plugin", "check", "words"),
    [
        (Coins(row_sum=0.95), "valid instances", "probabilities sum to 0.95"),
        (Drifting, "reproducible", "differs when it is built again"),
        (HidesAChange, "honest phases", "changes at step 1"),
        (InventsAChange, "honest phases", "inflates N"),
        (FailsAtItsEdge, "parameter ranges", "gap=0.9"),
        (Undecorated, "declarations", "needs @dataclass"),
        (Mutable, "declarations", "frozen=True"),
        (Stubborn, "solves an easy bandit", "do not settle"),
        (Faulty, "solves an easy bandit", "KeyError"),
        (Faulty("never-samples"), "solves an easy bandit", "without playing"),
        (Unseeded, "reproducible", "two runs from one seed differ"),
    ],
)
def test_each_fault_fails_its_check(plugin, check, words):
    assert words in {one.check: one.problem for one in lb.testing.check(plugin)}[check]
    with pytest.raises(AssertionError, match=check):
        lb.testing.assert_conforms(plugin)


def test_the_command_tells_passing_failing_and_unknown_apart():
    def check(*words):
        return CliRunner().invoke(main, ["plugin", "check", *words, "--plugin", toys.__file__])

    passed, failed, unknown = check("coins+sticky", "--json"), check("faulty"), check("coin")
    assert passed.exit_code == 0 and [one["problem"] for one in json.loads(passed.stdout)] == [None] * 5
    assert failed.exit_code == 1 and "FAIL  learner faulty, solves an easy bandit" in failed.stdout
    assert unknown.exit_code == 2 and "did you mean 'coins'" in unknown.stderr
