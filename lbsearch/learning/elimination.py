"""Classes of policies with at most one switch, and phased elimination over them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, count, product
from typing import NamedTuple

import numpy as np

from lbsearch.engine import kernel
from lbsearch.env import Environment
from lbsearch.env.arena import Arena, play
from lbsearch.env.learner import Learner, refuse_unused
from lbsearch.learning.policies import switching_plan, uniform_plan
from lbsearch.mdp import Floats, Ints, Policy
from lbsearch.plugin.parameters import parameter

__all__ = ["EliminatingLearner", "PolicyClass", "eliminate", "policy_class", "switch_grid"]


@dataclass(frozen=True)
class EliminatingLearner(Learner):
    """The options of a learner that calls `eliminate`. A subclass gives `policies` its own default."""

    scale: float = parameter(0.5, low=0.001, high=100.0)  # multiplies the intervals' width
    policies: int = parameter(4096, low=2, high=2**20)
    published: bool = False  # rounds that halve the accuracy down to epsilon, with no `scale`

    def __post_init__(self) -> None:
        if self.published:
            refuse_unused(self, "scale", "with published")


class PolicyClass(NamedTuple):
    """Policies with at most one switch."""

    rules: Ints  # (policies, 2, S) the actions before and after the switch
    switches: Ints  # (policies,) a switch at 0 is a stationary policy


def switch_grid(env: Environment, intervals: int) -> list[int]:
    """The steps that cut the episode into equal intervals, and those at which a phase begins."""
    evenly = {env.horizon * i // intervals for i in range(intervals)}
    return sorted((evenly | set(accumulate(env.phases))) - {0, env.horizon})


def policy_class(
    env: Environment,
    rng: np.random.Generator,
    grid: list[int],
    limit: int,
    shape: tuple[int, int] | None = None,
) -> PolicyClass:
    """The stationary policies, and their pairs with a switch on the grid, in random order.

    A class of more than `limit` is sampled. `shape` stands in for the environment's states and actions.
    """
    states, actions = shape or (env.states, env.actions)
    if states * math.log(actions) > math.log(limit / 2 if grid else limit) + 1e-9:
        rules = rng.integers(actions, size=(limit, 2, states))
        return PolicyClass(rules, rng.choice([0, *grid], limit) * (np.arange(limit) % 2))
    stationary = np.array(list(product(range(actions), repeat=states)))
    size = len(stationary)
    switching = size * (size - 1) * len(grid)
    chosen = rng.choice(switching, min(switching, limit - size), replace=False)
    time, pair = np.divmod(chosen, size * (size - 1) or 1)
    first, shift = np.divmod(pair, size - 1 or 1)
    pairs = np.stack([np.r_[:size, first], np.r_[:size, (first + 1 + shift) % size]], axis=1)
    switches = np.r_[np.zeros(size, np.int64), np.array(grid, np.int64)[time]]
    order = rng.permutation(len(pairs))
    return PolicyClass(stationary[pairs[order]], switches[order])


def eliminate(env: Environment, policies: PolicyClass, scale: float, published: bool) -> Iterator[Policy]:
    """Each round plays every survivor, yields the leader, and drops those surely below it.

    By default the data of all rounds are pooled, and `scale` multiplies Hoeffding's width. With `published`,
    the last leader is within epsilon of the best of the class with probability 1 - delta.
    """
    rules, switches = policies
    rounds = _halving_rounds(env, len(rules)) if published else _pooled_rounds(env, len(rules), scale)
    totals = np.zeros(len(rules))
    yield Policy(uniform_plan(env.arena))  # the budget may end within the first round
    for episodes, margin in rounds:
        totals = _play_each(env.arena, rules, switches, episodes) + (0 if published else totals)
        leader = totals.argmax()
        yield Policy(switching_plan(rules[leader], switches[leader], env.horizon))
        alive = totals >= totals[leader] - margin
        if alive.sum() == 1:
            return
        rules, switches, totals = rules[alive], switches[alive], totals[alive]


def _pooled_rounds(env: Environment, size: int, scale: float) -> Iterator[tuple[int, float]]:
    """Each round's episodes for a policy, and by how much a survivor's total may trail the leader's."""
    width = scale * (env.reward_bound - env.reward_floor) * math.sqrt(2 * math.log(size / env.delta))
    plays = 0
    while True:
        episodes = max(1, plays // 3)
        plays += episodes
        yield episodes, width * math.sqrt(plays)


def _halving_rounds(env: Environment, size: int) -> Iterator[tuple[int, float]]:
    """As `_pooled_rounds`. All means of a round lie within half of its accuracy, which halves."""
    for level in count(1):
        accuracy = (env.reward_bound - env.reward_floor) / 2**level
        episodes = math.ceil(2 * math.log(2 * size * level * (level + 1) / env.delta) * 4**level)
        yield episodes, accuracy * episodes
        if accuracy <= env.epsilon:
            return


@kernel
def _play_each(arena: Arena, rules: Ints, switches: Ints, episodes: int) -> Floats:
    totals = np.empty(switches.size)
    for i in range(switches.size):
        totals[i] = play(arena, switching_plan(rules[i], switches[i], arena.horizon), episodes)
    return totals
