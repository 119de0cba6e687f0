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
class UCBVI(learning.BonusLearner):
    """Value iteration with a Hoeffding or a Bernstein bonus (Azar, Osband and Munos 2017).

    Departures: rewards are estimated, so their deviation adds to the next value's in the Bernstein bonus. The
    minimum in that bonus's last term is taken as H^2, as it is until a step has seen a state 10^4 H S^2 A L^2
    times. Plans last a batch, unless `every_episode` is set. Only with `published` is Q kept from rising,
    since a scaled bonus would lock in an unlucky estimate. The paper's T is `max_steps`.
    """

    name = "ucbvi"
    max_steps = 2**26

    scale: float = lb.parameter(0.05, low=1e-6, high=100.0)
    bonus: str = lb.parameter("bernstein", choices=["hoeffding", "bernstein"])
    per_step: bool = False  # keep each step's counts apart, instead of pooling them within a phase
    every_episode: bool = False  # replan after every episode, as the paper does

    def run(self, env: lb.Environment, rng: np.random.Generator) -> Iterator[lb.Policy]:
        units, episode = self.units(env), learning.new_episode(env)
        counts = learning.new_counts(env, self.per_step, units.unit)
        sweep = learning.new_sweep(env, counts, units, spread=self.bonus == "bernstein")
        log_term = math.log(5 * env.states * env.actions * self.max_steps / env.delta)
        options = log_term, self.every_episode, self.published
        while True:
            _explore(env.arena, counts, episode, sweep, units, env.next_checkpoint, *options)
            yield learning.empirical_policy(env, counts)


@kernel
def _explore(
    arena: Arena,
    counts: Counts,
    episode: Episode,
    sweep: Sweep,
    units: Units,
    until: int,
    log_term: float,
    every_episode: bool,
    falling: bool,
) -> None:
    while learning.spent(arena) < until:
        _plan(counts, sweep, units, log_term, falling)
        for _ in range(1 if every_episode else learning.batch_size(arena, until, 4.0)):
            learning.observe(arena, sweep.plan, counts, episode)


@routine
def _plan(counts: Counts, sweep: Sweep, units: Units, log_term: float, falling: bool) -> None:
    layers, cells = counts.visits.shape
    for layer in range(layers):
        for cell in range(cells):
            n = counts.visits[layer, cell]
            if n and sweep.spread.size:
                spread = sweep.spread[layer, cell] = units.scale * math.sqrt(8 * log_term / n)
                rest = units.scale * units.reach * (14 * log_term / (3 * n) + math.sqrt(8 / n))
                sweep.bonus[layer, cell] = spread * learning.reward_deviation(counts, layer, cell) + rest
            elif n:
                sweep.bonus[layer, cell] = units.scale * 7 * units.reach * log_term / math.sqrt(n)
    learning.sweep_back(counts, sweep)
    for step in range(counts.layer.size if falling else 0):
        for cell in range(cells):
            sweep.ceiling[step, cell] = min(sweep.ceiling[step, cell], sweep.q[step, cell])
