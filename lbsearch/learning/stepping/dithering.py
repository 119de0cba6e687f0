"""Greedy play in the empirical model, with some share of uniform actions."""

from collections.abc import Iterator

import numpy as np

from lbsearch.engine import kernel, routine
from lbsearch.env import Environment
from lbsearch.env.arena import Arena, spent
from lbsearch.learning.stepping.counts import Counts, Episode, new_counts, new_episode, observe
from lbsearch.learning.stepping.sweeps import BackwardPass, empirical_policy, new_sweep, sweep_back
from lbsearch.mdp import Floats, Plan, Policy


def dither(env: Environment, rate: float, decay: float = 0.0) -> Iterator[Policy]:
    """Replan every episode, with an untried action worth 0, and recommend at each checkpoint.

    The share of uniform actions is `rate` / t^`decay`, where t is the next checkpoint.
    """
    counts, episode = new_counts(env), new_episode(env)
    sweep = new_sweep(env, counts)
    plan = Plan(sweep.plan.ends, np.empty((0, 0), np.int16), np.empty((env.horizon, env.states, env.actions)))
    while True:
        until = env.next_checkpoint
        _explore(env.arena, counts, episode, sweep, plan, until, rate / until**decay)
        yield empirical_policy(env, counts)


@kernel
def _explore(
    arena: Arena, counts: Counts, episode: Episode, sweep: BackwardPass, plan: Plan, until: int, rate: float
) -> None:
    while spent(arena) < until:
        sweep_back(counts, sweep)
        greedy_weights(sweep, rate, plan.weights)
        observe(arena, plan, counts, episode)


@routine
def greedy_weights(sweep: BackwardPass, rate: float, weights: Floats) -> None:
    """Fill `weights` (H, S, A): `rate` is shared by all actions, and the rest by those with the largest Q."""
    horizon, states, actions = weights.shape
    for step in range(horizon):
        for state in range(states):
            q, value, ties = sweep.q[step, state * actions :], sweep.values[step, state], 0
            for action in range(actions):
                ties += q[action] == value
            for action in range(actions):
                weights[step, state, action] = rate / actions + (1 - rate) * (q[action] == value) / ties
