import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import lbsearch as lb
from lbsearch import learning
from lbsearch.learning import Arena, Units, kernel, routine
from lbsearch.learning.stepping import BackwardPass, Counts, Workspace, new_workspace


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
        work = new_workspace(env, self.units(env), self.per_step)
        log_term = math.log(27 * env.states * env.actions * env.horizon / env.delta)
        while True:
            _explore(env.arena, work, env.next_checkpoint, log_term)
            yield learning.empirical_policy(env, work.counts)


@kernel
def _explore(arena: Arena, work: Workspace, until: int, log_term: float) -> None:
    units, counts, episode, sweep = work
    while learning.spent(arena) < until:
        _plan(counts, sweep, units)
        learning.observe(arena, sweep.plan, counts, episode)
        for step in range(arena.horizon):
            layer, cell = learning.locate_step(counts, episode, step)
            n = counts.visits[layer, cell]
            sweep.bonus[layer, cell] = units.scale * math.sqrt((2 * learning.iterated_log(n) + log_term) / n)


@routine
def _plan(counts: Counts, sweep: BackwardPass, units: Units) -> None:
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
