"""Random dense MDPs."""

import numpy as np

ACTIONS = {4: 2, 20: 4, 200: 10}  # for each number of states
KINDS = ("mixing", "lazy")


def arrays(seed, kind, states, horizon):
    """(transitions, rewards). Every row is full. A lazy model moves about four times an episode."""
    rng, shape = np.random.default_rng([seed, states]), (states, ACTIONS[states])
    transitions, moving = rng.dirichlet(np.ones(states), shape), min(4 / horizon, 1) if kind == "lazy" else 1
    return moving * transitions + (1 - moving) * np.eye(states)[:, None], rng.random(shape) / horizon
