"""The outcomes of all of an MDP's phases as parallel arrays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

import lbsearch as lb
from lbsearch.learning import Floats, Ints, Table

MAX_OUTCOMES = 2**24


class Outcomes(NamedTuple):
    cell: Ints  # (phase * states + state) * actions + action
    probability: Floats
    next_state: Ints
    reward: Floats

    @classmethod
    def of(cls, table: Table) -> "Outcomes":
        cell = np.repeat(np.arange(table.mean_reward.size), np.diff(table.offsets))
        return cls(cell, table.probability, table.next_state, table.reward)

    @classmethod
    def sure(cls, state: int, targets: Sequence[int], reward: float = 0.0) -> "Outcomes":
        """One state, in which action a leads to targets[a]."""
        count = len(targets)
        return cls(
            state * count + np.arange(count), np.ones(count), np.array(targets), np.full(count, reward)
        )

    @classmethod
    def join(cls, *parts: "Outcomes") -> "Outcomes":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def to_mdp(self, shape: tuple[int, int], phases: Sequence[int], start: ArrayLike) -> lb.MDP:
        """A checked MDP with `shape` (S, A). Repeated outcomes add up."""
        states, actions = shape
        row, action = np.divmod(self.cell, actions)
        # Built as one tall phase, whose rows are then read as (phase, state).
        tall = lb.MDP.from_entries(row, action, *self[1:], shape=(len(phases) * states, actions), horizon=1)
        ends = np.cumsum(phases, dtype=np.int64)
        return lb.MDP.from_table(tall.table._replace(states=states, ends=ends, start=np.array(start, float)))


def expand(table: Table, cells: Ints) -> tuple[Ints, Ints]:
    """For every outcome of each of `cells`: its cell's place in `cells`, and its own place in the table."""
    widths = table.offsets[cells + 1] - table.offsets[cells]
    check_size(int(widths.sum()))
    owner = np.repeat(np.arange(cells.size), widths)
    return owner, np.arange(owner.size) + (table.offsets[cells + 1] - np.cumsum(widths))[owner]


def split(mdp: lb.MDP, phases: Sequence[int]) -> lb.MDP:
    """The same MDP, cut also where these phases end. An instance may have fewer cuts than its family."""
    ends = np.union1d(mdp.table.ends, np.cumsum(phases))
    return mdp.arrange(np.searchsorted(mdp.table.ends, ends), np.diff(ends, prepend=0).tolist())


def check_size(outcomes: int) -> None:
    if outcomes > MAX_OUTCOMES:
        raise lb.Infeasible("an instance would have more than 2^24 outcomes; make it smaller")
