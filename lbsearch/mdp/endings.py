"""Outcomes that end the episode. They lead to a sink: one more state, the last, which pays nothing."""

import numpy as np
from numpy.typing import NDArray

from lbsearch.errors import InputError
from lbsearch.mdp.arrays import outcome_cells
from lbsearch.mdp.model import MDP


def with_sink(mdp: MDP, ending: float | NDArray) -> MDP:
    """`mdp` where each outcome, having paid, ends the episode with probability `ending`."""
    table, sink, phases = mdp.table, mdp.states, len(mdp.phases)
    place = np.unravel_index(outcome_cells(table), (phases, sink, mdp.actions))
    phase, action = np.divmod(np.arange(phases * mdp.actions), mdp.actions)
    parts: tuple[tuple, ...] = (
        (*place, table.probability * (1.0 - ending), table.next_state, table.reward),
        (*place, table.probability * ending, sink, table.reward),
        (phase, sink, action, 1, sink, 0),
    )
    k, *columns = np.concatenate([np.broadcast_arrays(*part) for part in parts], axis=1)
    shape, start = (sink + 1, mdp.actions), np.append(table.start, 0)
    return MDP.from_entries(*columns, shape=shape, horizon=mdp.phases, start=start, phase=k)


def discounted(mdp: MDP, discount: float) -> MDP:
    """The MDP whose plain values are the discounted values of `mdp`."""
    if not (isinstance(discount, int | float) and 0 <= discount <= 1):
        raise InputError(f"discount is {discount!r}, but must lie in [0, 1]")
    return mdp if discount == 1 else with_sink(mdp, 1 - discount)
