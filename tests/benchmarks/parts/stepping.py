"""The compiled baselines, which take every step. They share no code with lbsearch's engine."""

import numba
import numpy as np

from parts.clocks import best_seconds

SAMPLE_STEPS = 2**18  # longer runs are scaled from this many


@numba.njit(fastmath=True)
def induction(transitions, rewards, steps):
    states, actions = rewards.shape
    values, later = np.zeros(states), np.zeros(states)
    for _ in range(steps):
        values, later = later, values
        for s in range(states):
            for a in range(actions):
                q = rewards[s, a]
                for t in range(states):
                    q += transitions[s, a, t] * later[t]
                values[s] = max(values[s], q) if a else q
    return values


@numba.njit
def walk(cumulative, rule, episodes, steps):
    counts = np.zeros((rule.size, rule.size), np.int64)
    for _ in range(episodes):
        state = 0
        for _ in range(steps):
            target = np.searchsorted(cumulative[state, rule[state], :-1], np.random.random())
            counts[state, target] += 1
            state = target
    return counts


def induction_seconds(transitions, rewards, horizon):
    steps = min(horizon, 1000)
    induction(transitions, rewards, 1)
    return best_seconds(lambda: induction(transitions, rewards, steps)) * horizon / steps


def walking_seconds(transitions, rule, episodes, horizon):
    """The running sums of the rows are given to the loop for free."""
    cumulative, steps = transitions.cumsum(axis=2), min(horizon, SAMPLE_STEPS)
    walked = min(episodes, SAMPLE_STEPS // steps)
    walk(cumulative, rule, 1, 1)
    return best_seconds(lambda: walk(cumulative, rule, walked, steps)) * episodes / walked * horizon / steps
