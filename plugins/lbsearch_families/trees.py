"""Full trees, numbered level by level from the root, 0."""

import numpy as np

import lbsearch as lb
from lbsearch.learning import Floats
from lbsearch_families.moves import Moves

MAX_PATHS = 2**20


def paths(actions: int, levels: int) -> int:
    """The number of pairs of a leaf and an action."""
    if levels > MAX_PATHS.bit_length() or actions**levels > MAX_PATHS:
        raise lb.Infeasible("the tree would have more than 2^20 paths; make it shallower")
    return actions**levels


def nodes(actions: int, levels: int) -> int:
    return (paths(actions, levels) - 1) // (actions - 1)


def tree(actions: int, levels: int, odds: Floats, win: tuple[int, float], lose: int) -> Moves:
    """Each path ends in `win`, a state and a reward, with its odds, and otherwise in the state `lose`."""
    inner = np.arange(nodes(actions, levels) - 1)  # cell c leads to node c + 1
    last = inner.size + np.arange(odds.size)
    counts = [inner.size, odds.size, odds.size]
    return Moves(
        cell=np.r_[inner, last, last],
        probability=np.r_[np.ones(inner.size), odds, 1 - odds],
        next_state=np.r_[inner + 1, np.repeat([win[0], lose], odds.size)],
        reward=np.repeat([0.0, win[1], 0.0], counts),
    )
