"""Least squares on a linear MDP's features, and the design that makes it most accurate."""

import numpy as np

from lbsearch.engine.simulation import Outcomes
from lbsearch.env import Tally
from lbsearch.mdp import Floats

__all__ = ["Regression", "g_optimal_design", "tally_outcomes"]

DESIGN_SLACK = 1.25  # over the least possible largest variance


def tally_outcomes(seen: Tally) -> Outcomes:
    """All that has been seen, with one bin for each phase."""
    cell = np.repeat(np.arange(seen.visits.size), np.diff(seen.offsets))
    place = np.unravel_index(cell, (seen.ends.size, seen.states, seen.actions))
    return Outcomes._make((*place, seen.next_state, seen.reward, seen.count))


class Regression:
    """The sums from which the reward and the next state are regressed on the features, in each bin."""

    def __init__(self, features: Floats, bins: int):
        states, _, dimension = features.shape
        self._features = features
        self.gram, self._rewards = np.zeros((bins, dimension, dimension)), np.zeros((bins, dimension))
        self._moves = np.zeros((bins, states, dimension))

    def add(self, seen: Outcomes) -> None:
        rows = self._features[seen.state, seen.action]
        weighted = rows * seen.count[:, None]
        np.add.at(self.gram, seen.bin, weighted[:, :, None] * rows[:, None, :])
        np.add.at(self._rewards, seen.bin, weighted * seen.reward[:, None])
        np.add.at(self._moves, (seen.bin, seen.next_state), weighted)

    def fit(self, ridge: float = 0.0) -> tuple[Floats, Floats, Floats]:
        """The inverse Gram matrices (bins, d, d), theta (bins, d) and mu (bins, d, S), with which the
        features give the mean reward and the law of the next state."""
        gram = self.gram + ridge * np.eye(self.gram.shape[1])
        inverse = np.linalg.pinv(gram, 1e-14, hermitian=True).astype(np.float64)
        return inverse, np.matvec(inverse, self._rewards), inverse @ self._moves.mT


def g_optimal_design(vectors: Floats) -> Floats:
    """Weights on the rows under which the largest variance of a least-squares prediction is nearly least.

    By Kiefer and Wolfowitz's theorem that least value is the rank. The update is Titterington's.
    """
    basis, sizes, _ = np.linalg.svd(vectors, full_matrices=False)
    basis, weights = basis[:, sizes > 1e-12 * sizes[0]], np.full(len(vectors), 1 / len(vectors))
    while basis.size:
        variances = np.vecdot(basis @ np.linalg.inv(basis.T * weights @ basis), basis)
        if variances.max() <= DESIGN_SLACK * basis.shape[1]:
            break
        weights *= variances / (weights @ variances)
    return weights
