import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, product

import numpy as np

import lbsearch as lb
from lbsearch import learning
from lbsearch.learning import Arena, Floats, Ints, kernel


@dataclass(frozen=True)
class Elimination(lb.Learner):
    """Phased elimination over stationary policies, and pairs of them with one switch on a grid.

    It reads only total rewards. Each round plays every survivor, and drops those that Hoeffding's inequality
    puts below the leader. A class of more than `policies` for every eight phases is sampled.
    """

    name = "elimination"
    scale: float = lb.parameter(0.5, low=0.001, high=100.0)  # multiplies the intervals' width
    policies: int = lb.parameter(128, low=2, high=2**20)

    def run(self, env: lb.Environment, rng: np.random.Generator) -> Iterator[lb.Policy]:
        rules, switches = _policy_class(env, rng, self.policies * math.ceil(len(env.phases) / 8))
        totals, plays = np.zeros(len(rules)), 0
        width = (
            self.scale
            * (env.reward_bound - env.reward_floor)
            * math.sqrt(2 * math.log(len(rules) / env.delta))
        )
        while True:
            more = max(1, plays // 3)
            totals += _play_each(env.arena, rules, switches, more)
            plays += more
            leader = totals.argmax()
            yield lb.Policy(learning.switching_plan(rules[leader], switches[leader], env.horizon))
            alive = totals >= totals[leader] - width * math.sqrt(plays)
            if alive.sum() == 1:
                return
            rules, switches, totals = rules[alive], switches[alive], totals[alive]


def _policy_class(env: lb.Environment, rng: np.random.Generator, limit: int) -> tuple[Ints, Ints]:
    """Pairs of rules (n, 2, S) and their switch times (n,), in random order. A switch at 0 is stationary."""
    span = env.reward_bound - env.reward_floor
    points = min(math.ceil(math.sqrt(span / env.epsilon)), limit)  # a misplaced switch loses quadratically
    evenly = {env.horizon * i // points for i in range(points)}
    grid = sorted((evenly | set(accumulate(env.phases))) - {0, env.horizon})
    if env.states * math.log(env.actions) > math.log(limit / 2):
        rules = rng.integers(env.actions, size=(limit, 2, env.states))
        return rules, rng.choice([0, *grid], limit) * (np.arange(limit) % 2)
    stationary = np.array(list(product(range(env.actions), repeat=env.states)))
    count = len(stationary)
    switching = count * (count - 1) * len(grid)
    time, pair = np.divmod(
        rng.choice(switching, min(switching, limit - count), replace=False), count * (count - 1) or 1
    )
    first, shift = np.divmod(pair, count - 1 or 1)
    pairs = np.stack([np.r_[:count, first], np.r_[:count, (first + 1 + shift) % count]], axis=1)
    order = rng.permutation(len(pairs))
    return stationary[pairs[order]], np.r_[np.zeros(count, np.int64), np.array(grid, np.int64)[time]][order]


@kernel
def _play_each(arena: Arena, rules: Ints, switches: Ints, episodes: int) -> Floats:
    totals = np.empty(switches.size)
    for i in range(switches.size):
        totals[i] = learning.play(
            arena, learning.switching_plan(rules[i], switches[i], arena.horizon), episodes
        )
    return totals
