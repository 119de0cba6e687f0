"""The diameter of Jaksch, Ortner and Auer (2010)."""

import math

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from lbsearch.errors import TooLarge, Undefined
from lbsearch.limits import MAX_DIAMETER_STATES
from lbsearch.mdp import MDP, Floats, Ints

MAX_MOVES = 1e11  # changes of state on the way to a target; past this, rounding spoils the linear solve


def diameter(mdp: MDP) -> float:
    """The largest, over pairs of states, of the least expected number of steps from one to the other.

    It is infinite if some state cannot be reached from another.
    """
    if len(mdp.phases) > 1:
        raise Undefined("a stage-dependent MDP has no diameter")
    if not communicates(mdp):
        return math.inf
    if mdp.states > MAX_DIAMETER_STATES:
        raise TooLarge(f"{mdp.states} states are past the diameter's limit of {MAX_DIAMETER_STATES}")
    moves = mdp.transitions * (1 - np.eye(mdp.states))[:, None, :]
    hops = csgraph.shortest_path(_graph(mdp), unweighted=True)
    longest = 0.0
    for target in range(mdp.states):
        nearer = hops[None, :, target] < hops[:, None, target]
        rule = (moves * nearer[:, None, :]).sum(axis=2).argmax(axis=1)  # sure to arrive
        longest = max(longest, _hitting_times(moves, target, rule).max())
    return float(longest)


def communicates(mdp: MDP) -> bool:
    """Whether every state can reach every other."""
    return csgraph.connected_components(_graph(mdp), connection="strong")[0] == 1


def _graph(mdp: MDP) -> sparse.csr_array:
    state, _, _, next_state, _ = mdp.entries()
    return sparse.csr_array((np.ones(state.size), (state, next_state)), (mdp.states,) * 2)


def _hitting_times(moves: Floats, target: int, rule: Ints) -> Floats:
    """Policy iteration. `moves` leaves out self-loops, so that a lazy chain loses no digits."""
    states, leaving = np.arange(len(moves)), moves.sum(axis=2)
    others, times = np.delete(states, target), np.zeros(len(moves))
    while others.size:
        rate = leaving[others, rule[others]]
        chain = moves[others, rule[others]][:, others] / rate[:, None]
        try:
            solved = np.linalg.solve(np.eye(others.size) - chain, np.column_stack((1 / rate, rate / rate)))
        except np.linalg.LinAlgError:
            solved = np.full((1, 2), math.inf)
        if not abs(solved[:, 1]).max() < MAX_MOVES:
            raise TooLarge(
                f"reaching state {target} takes over {MAX_MOVES:g} moves, too many to count exactly"
            )
        times[others] = solved[:, 0]
        with np.errstate(divide="ignore"):
            cost = (1 + moves @ times) / leaving
        better = cost.min(axis=1) < cost[states, rule] * (1 - 1e-14 * solved[:, 1].max())
        better[target] = False
        if not better.any():
            break
        rule = np.where(better, cost.argmin(axis=1), rule)
    return times
