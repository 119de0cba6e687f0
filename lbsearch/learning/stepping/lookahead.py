"""Steps of the learners that commit to one step of a policy after another, and act uniformly beyond it."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from lbsearch.engine import kernel
from lbsearch.env import Environment
from lbsearch.env.arena import Arena, walk
from lbsearch.errors import TooLarge
from lbsearch.limits import MAX_DENSE_ENTRIES, power_text
from lbsearch.mdp import Floats, Ints, Plan


def sample_sizes(first: int, once: bool) -> Iterator[int]:
    """The sample size of each pass over the horizon: `first` alone, or its doublings."""
    return iter([first]) if once else (first << doublings for doublings in count())


def undecided_plan(env: Environment) -> Plan:
    """A uniform plan with a segment for each step, whose `weights` (H, S, A) are to be overwritten."""
    shape = (env.horizon, env.states, env.actions)
    if np.prod(shape, dtype=float) > MAX_DENSE_ENTRIES:
        raise TooLarge(
            f"a rule for each step has shape {shape}, past the limit of {power_text(MAX_DENSE_ENTRIES)} "
            "entries; shorten the horizon"
        )
    return Plan(np.arange(1, env.horizon + 1), np.empty((0, 0), np.int16), np.full(shape, 1 / env.actions))


def random_argmax(rng: np.random.Generator, values: Floats) -> Ints:
    """The index of a largest value along the last axis, with ties broken at random."""
    largest = values == values.max(axis=-1, keepdims=True)
    return np.where(largest, rng.random(values.shape), -1).argmax(axis=-1)


@kernel
def walk_window(arena: Arena, plan: Plan, episodes: int, first: int, last: int) -> tuple[Ints, Ints, Floats]:
    """Play episodes, and return the states, actions and rewards (episodes, steps) of steps first..last - 1.

    The last of those rewards is the return from its step to the end.
    """
    horizon, shape = arena.horizon, (episodes, last - first)
    if not 0 <= first < last <= horizon:
        raise ValueError("the window of steps does not lie within the episode")
    states, actions, rewards = np.empty(shape, np.int64), np.empty(shape, np.int64), np.zeros(shape)
    path, moves, pay = np.empty(horizon + 1, np.int64), np.empty(horizon, np.int64), np.empty(horizon)
    for episode in range(episodes):
        walk(arena, plan, path, moves, pay)
        for step in range(first, last):
            states[episode, step - first], actions[episode, step - first] = path[step], moves[step]
        for step in range(first, horizon):
            rewards[episode, min(step, last - 1) - first] += pay[step]
    return states, actions, rewards
