"""Plans that need no model."""

import numpy as np

from lbsearch.engine import kernel
from lbsearch.engine.draws import Stream, integer, uniform
from lbsearch.env import Arena
from lbsearch.mdp import Ints, Plan


@kernel
def new_plan(ends: Ints, states: int) -> Plan:
    """A deterministic plan whose `actions` are still to be filled in."""
    return Plan(ends, np.empty((ends.size, states), np.int16), np.empty((0, 0, 0)))


@kernel
def uniform_plan(arena: Arena) -> Plan:
    """Every action with the same probability, at every step."""
    weights = np.empty((1, arena.states, arena.actions))
    for s in range(arena.states):
        for a in range(arena.actions):
            weights[0, s, a] = 1 / arena.actions
    return Plan(arena.ends[-1:], np.empty((0, 0), np.int16), weights)


@kernel
def switching_plan(rules: Ints, switch: int, horizon: int) -> Plan:
    """rules[0] for `switch` steps, and then rules[1]. A switch at 0 leaves only the second."""
    skipped = 0 if switch else 1
    result = new_plan(np.empty(2 - skipped, np.int64), rules.shape[1])
    result.ends[0], result.ends[-1] = switch, horizon
    for segment in range(2 - skipped):
        for s in range(rules.shape[1]):
            result.actions[segment, s] = rules[segment + skipped, s]
    return result


@kernel
def random_plan(rng: Stream, arena: Arena) -> Plan:
    """A random stationary policy, or two of them with a switch at a random step of a random phase.

    Uniform play reaches step t of a waiting chain with probability 2^-t; these reach it with about 1/t.
    """
    rules = np.empty((2, arena.states), np.int64)
    for s in range(arena.states):
        rules[0, s], rules[1, s] = integer(rng, arena.actions), integer(rng, arena.actions)
    phase = integer(rng, arena.ends.size)
    first = arena.ends[phase - 1] if phase else 0
    switch = first + integer(rng, arena.ends[phase] - first) if uniform(rng) < 0.75 else 0
    return switching_plan(rules, switch, arena.horizon)
