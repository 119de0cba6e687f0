import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import lbsearch as lb
from lbsearch import learning
from lbsearch.learning import (
    Arena,
    Counts,
    Episode,
    Sweep,
    Units,
    kernel,
    routine,
)


@dataclass(frozen=True)
class UBEV(learning.BonusLearner):
    """Optimism on each step's counts, with anytime intervals (Dann, Lattimore and Brunskill 2017).

    Departure: it follows the author's code, which has the span of the next values where the paper has the
    steps left, and 27 for 18 in the logarithm.
    """

    name = "ubev"

    scale: float = lb.parameter(0.2, low=1e-6, high=100.0)
    per_step: bool = True

    def run(self, env: lb.Environment, rng: np.random.Generator) -> Iterator[lb.Policy]:
        units, episode = self.units(env), learning.new_episode(env)
        counts = learning.new_counts(env, self.per_step, units.unit)
        sweep = learning.new_sweep(env, counts, units)
        log_term = math.log(27 * env.states * env.actions * env.horizon / env.delta)
        while True:
            _explore(env.arena, counts, episode, sweep, units, env.next_checkpoint, log_term)
            yield learning.empirical_policy(env, counts)


@kernel
def _explore(
    arena: Arena, counts: Counts, episode: Episode, sweep: Sweep, units: Units, until: int, log_term: float
) -> None:
    while learning.spent(arena) < until:
        _plan(counts, sweep, units)
        learning.observe(arena, sweep.plan, counts, episode)
        for step in range(arena.horizon):
            layer, cell = learning.locate_step(counts, episode, step)
            n = counts.visits[layer, cell]
            sweep.bonus[layer, cell] = units.scale * math.sqrt((2 * learning.iterated_log(n) + log_term) / n)


@routine
def _plan(counts: Counts, sweep: Sweep, units: Units) -> None:
    for step in range(counts.layer.size - 1, -1, -1):
        layer, later, q = counts.layer[step], sweep.values[step + 1], sweep.q[step]
        worst, best = math.inf, -math.inf
        for state in range(later.size):
            worst, best = min(worst, later[state]), max(best, later[state])
        learning.expect(counts, layer, later, q)
        for cell in range(q.size):
            width = sweep.bonus[layer, cell]
            future = min(best, q[cell] + (best - worst) * width) if width < math.inf else best
            q[cell] = min(units.high, learning.mean_reward(counts, layer, cell) + width) + future
        learning.choose(sweep, step)
