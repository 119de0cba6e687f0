"""One plugin file with a setting, a criterion, rules and objectives."""

from dataclasses import dataclass

import lbsearch as lb


@dataclass(frozen=True)
class Halved(lb.Setting):
    """Half the total reward. It declares nothing more."""

    name = "halved"

    def solve(self, mdp, tolerance):
        total = lb.solve(mdp, tolerance)
        return lb.Solution(total.value / 2, total.error / 2, total.policy, mdp)

    def evaluate(self, mdp, policy):
        return lb.evaluate(mdp, policy) / 2


@dataclass(frozen=True)
class HalvedPlay(Halved):
    name = "halved-play"
    grades_play = True
    learners_of = ("episodic",)
    rules = ("stationary",)


@dataclass(frozen=True)
class Tripled(lb.Criterion):
    name = "tripled"

    def loss(self, gaps, epsilon):
        return 3 * abs(gaps)


@dataclass(frozen=True)
class Fair(lb.Rule):
    """No action pays more than 0.85 in the mean.

    This paragraph is no part of the rule.
    """

    name = "fair-pay"

    def broken(self, mdp):
        most = max(mdp.phase(i).rewards.max() for i in range(len(mdp.phases)))
        return f"one pays {most:.2f}" if most > 0.85 else None


@dataclass(frozen=True)
class Widest(lb.Objective):
    """Rewards a wide gap, whatever was measured."""

    name = "widest"

    def value(self, trial):
        return trial.parameters["gap"]


@lb.hookimpl
def lbsearch_settings():
    return [Halved, HalvedPlay]


@lb.hookimpl
def lbsearch_criteria():
    return [Tripled]


@lb.hookimpl
def lbsearch_rules():
    return [Fair]


@lb.hookimpl
def lbsearch_objectives():
    return [Widest]
