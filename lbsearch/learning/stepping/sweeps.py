"""Backward induction with a bonus, one step at a time, in the empirical model of some counts."""

import math
from typing import NamedTuple

import numpy as np

from lbsearch.engine.compiling import inlined, routine
from lbsearch.env import Environment
from lbsearch.learning.stepping.bonuses import Units
from lbsearch.learning.stepping.counts import Counts, sum_next
from lbsearch.mdp import Floats, Plan, Policy


class BackwardPass(NamedTuple):
    """A learner sets `bonus` and `spread`, and `sweep_back` finds the plan that is greedy for

    Q = min(ceiling, mean reward + P V + spread x the standard deviation of V under P + bonus).
    """

    bonus: Floats  # (layers, cells), or (H, cells) to differ at every step
    spread: Floats  # (layers, cells), or empty for none
    ceiling: Floats  # (H, cells)
    q: Floats  # (H, cells) before the ceiling
    noise: Floats  # (H, cells) the part of Q that `spread` gave
    values: Floats  # (H + 1, S)
    plan: Plan  # one segment for each step


def new_sweep(
    env: Environment, counts: Counts, units: Units | None = None, spread: bool = False
) -> BackwardPass:
    """With `units`, every cell starts optimistic, at their ceiling. Without, there is no bonus or ceiling."""
    shape = (env.horizon, env.states * env.actions)
    bonus = np.full(counts.visits.shape, math.inf if units else 0.0)
    factors = np.zeros(counts.visits.shape if spread else (0, 0))
    ceiling = np.full(shape, units.reach * units.high if units else math.inf)
    values = np.zeros((env.horizon + 1, env.states))
    return BackwardPass(bonus, factors, ceiling, np.zeros(shape), np.zeros(shape), values, step_plan(env))


def step_plan(env: Environment) -> Plan:
    """A plan with one segment for each step, which plays action 0 until it is changed."""
    actions = np.zeros((env.horizon, env.states), np.int16)
    return Plan(np.arange(1, env.horizon + 1), actions, np.empty((0, 0, 0)))


def empirical_policy(env: Environment, counts: Counts) -> Policy:
    """The best policy in the empirical model of `counts`, in which an untried action earns the floor."""
    sweep = new_sweep(env, counts)
    sweep.bonus[counts.visits == 0] = env.reward_floor / counts.unit * (1 + 1e-9)
    sweep_back(counts, sweep)
    return Policy.table(sweep.plan.actions)


@routine
def sweep_back(counts: Counts, sweep: BackwardPass) -> None:
    """Plan the whole episode."""
    for step in range(counts.layer.size - 1, -1, -1):
        back_up(counts, sweep, step)
        choose(sweep, step)


@inlined
def back_up(counts: Counts, sweep: BackwardPass, step: int) -> None:
    """Set one step's `q` and `noise` from the next step's values."""
    layer, later, q, noise = counts.layer[step], sweep.values[step + 1], sweep.q[step], sweep.noise[step]
    bonus = sweep.bonus[step if sweep.bonus.shape[0] == counts.layer.size else layer]
    visits, rewards = counts.visits[layer], counts.rewards[layer]
    if sweep.spread.size:
        sum_next(counts, layer, later, q, noise, True)
        spread = sweep.spread[layer]
        for cell in range(q.size):
            share = 1 / max(visits[cell], 1.0)
            mean = q[cell] * share
            width = noise[cell] = spread[cell] * math.sqrt(max(noise[cell] * share - mean * mean, 0.0))
            q[cell] = rewards[cell] * share + bonus[cell] + mean + width
    else:
        sum_next(counts, layer, later, q, noise, False)
        for cell in range(q.size):
            q[cell] = (rewards[cell] + q[cell]) / max(visits[cell], 1.0) + bonus[cell]


@inlined
def choose(sweep: BackwardPass, step: int) -> None:
    """Set one step's actions and values from its `q`. Of two actions at the ceiling, the higher `q` wins."""
    q, ceiling, states = sweep.q[step], sweep.ceiling[step], sweep.values.shape[1]
    actions = q.size // states
    for state in range(states):
        best, value, highest = 0, -math.inf, -math.inf
        for action in range(actions):
            cell = np.uint64(state * actions + action)  # unsigned, to skip the test for a negative index
            clipped = min(q[cell], ceiling[cell])
            if (clipped > value) | ((clipped == value) & (q[cell] > highest)):
                best, value, highest = action, clipped, q[cell]
        sweep.plan.actions[step, state], sweep.values[step, state] = best, value
