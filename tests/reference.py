"""Slow, plain implementations and random MDPs to test the engine against."""

import numpy as np

KINDS = ("lazy", "fast", "two-speed", "periodic", "near-ties", "deterministic", "signed")


def random_arrays(rng, kind, states, actions, horizon):
    """Dense (transitions, rewards) of one of KINDS."""
    transitions = rng.dirichlet(np.full(states, 0.5), (states, actions))
    rewards = rng.random((states, actions)) / horizon
    stay = np.eye(states)[:, None, :]
    if kind in ("lazy", "near-ties", "signed"):
        moves = np.minimum(rng.uniform(0, 6, (states, actions, 1)) / horizon, 1)
        transitions = moves * transitions + (1 - moves) * stay
    if kind == "two-speed":
        moves = float(horizon) ** -rng.choice([0, 0.5, 1], (states, actions, 1))
        transitions = moves * transitions + (1 - moves) * stay
    if kind == "periodic":
        parity = np.arange(states) % 2
        transitions = transitions * (parity[:, None, None] != parity) + 1e-300 * (states == 1)
        transitions /= transitions.sum(axis=2, keepdims=True)
    if kind == "deterministic":
        transitions = np.eye(states)[rng.integers(states, size=(states, actions))]
    if kind == "near-ties":
        transitions[:, 1:] = transitions[:, :1] + 1e-7 * (transitions[:, 1:] - transitions[:, :1])
        rewards[:, 1:] = rewards[:, :1] * (1 + 1e-7 * rng.normal(size=(states, actions - 1)))
    if kind == "signed":
        rewards = rng.normal(size=(states, actions)) * 100
    return transitions, rewards


def induction(phases, policy=None):
    """Values at step 0 of [(length, transitions, rewards), ...]: optimal, or of policy(step) -> (S, A)."""
    step, values = sum(length for length, _, _ in phases), np.zeros(len(phases[0][1]))
    for length, transitions, rewards in reversed(phases):
        for _ in range(length):
            step -= 1
            q = rewards + transitions @ values
            values = q.max(axis=1) if policy is None else (policy(step) * q).sum(axis=1)
    return values


def probabilities(policy, actions):
    """step -> (S, A), for `induction`."""
    return lambda step: rule if (rule := policy.at(step)).ndim == 2 else np.eye(actions)[rule]
