"""Upper and lower values together, from which a learner can tell when to stop."""

import math
from typing import NamedTuple

import numpy as np

from lbsearch.engine import routine
from lbsearch.env import Environment
from lbsearch.learning.stepping.bonuses import Units
from lbsearch.learning.stepping.counts import Counts, expect, mean_reward
from lbsearch.learning.stepping.sweeps import BackwardPass, back_up, choose
from lbsearch.mdp import Floats


class Lower(NamedTuple):
    """The pessimistic side of a `BackwardPass`."""

    of_plan: bool  # whether a state's value is that of the plan's action, or the best of all
    floor: Floats  # (H,)
    values: Floats  # (H + 1, S)
    q: Floats  # (cells,) scratch space


def new_lower(env: Environment, units: Units, of_plan: bool) -> Lower:
    """Room for the lower values."""
    floor = np.full(env.horizon, units.reach * units.low)
    return Lower(of_plan, floor, np.zeros((env.horizon + 1, env.states)), np.zeros(env.states * env.actions))


@routine
def bracket(counts: Counts, sweep: BackwardPass, lower: Lower) -> None:
    """Like `sweep_back`, with P (upper - lower) / H added to the bonus, which the lower values subtract."""
    horizon, states, low = counts.layer.size, counts.starts.size, lower.q
    actions = low.size // states
    for step in range(horizon - 1, -1, -1):
        layer, high = counts.layer[step], sweep.q[step]
        back_up(counts, sweep, step)
        expect(counts, layer, lower.values[step + 1], low)
        for cell in range(low.size):
            bonus = sweep.bonus[layer, cell] + sweep.noise[step, cell]
            low[cell] += mean_reward(counts, layer, cell)
            slack = (high[cell] - bonus - low[cell]) / horizon if bonus < math.inf else 0.0
            high[cell] += slack
            low[cell] = max(low[cell] - bonus - slack, lower.floor[step])
        choose(sweep, step)
        for state in range(states):
            value = low[state * actions + sweep.plan.actions[step, state]]
            for action in range(0 if lower.of_plan else actions):
                value = max(value, low[state * actions + action])
            lower.values[step, state] = value
