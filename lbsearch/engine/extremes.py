"""The largest total reward that an episode can have, by max-plus algebra over the possible outcomes."""

import math

import numpy as np

from lbsearch.engine.chains import assign, phase_size, top_level
from lbsearch.engine.compiling import kernel, routine
from lbsearch.errors import InputError, TooLarge
from lbsearch.limits import MAX_STEPPING_WORK, power_text
from lbsearch.mdp import MDP
from lbsearch.mdp.arrays import Floats, Table, numbers


def largest_total(mdp: MDP, reward: Floats | None = None) -> float:
    """The most that any policy can earn with positive probability. `reward` replaces the outcomes' own."""
    table = mdp.table if reward is None else mdp.table._replace(reward=numbers("reward", reward))
    if table.reward.shape != table.probability.shape:
        raise InputError(f"reward has shape {table.reward.shape}, but must be {table.probability.shape}")
    best = np.zeros(mdp.states)
    if refused := _back(table, best):
        raise TooLarge(f"{mdp.states} states are too many to audit over {power_text(refused)} steps")
    return float(best[table.start > 0].max())


@kernel
def _back(table: Table, best: Floats) -> int:
    """Take `best` back to step 0. Returns 0, or the length of a phase that is too much work."""
    size, later = table.states, np.empty(table.states)
    for phase in range(table.ends.size - 1, -1, -1):
        steps = table.ends[phase] - (table.ends[phase - 1] if phase else 0)
        jumping = (top_level(steps) + 1) * float(size) ** 3
        for taken in range(steps):
            spent = taken * phase_size(table, phase)
            if spent > jumping / 4 and steps - taken > taken:
                _jump(table, phase, steps - taken, best, later, np.empty((2, size, size)))
                break
            if 16 * spent > MAX_STEPPING_WORK:
                return steps
            if not _step(table, phase, best, later):
                break
    return 0


@routine
def _step(table: Table, phase: int, best: Floats, later: Floats) -> bool:
    """Returns whether anything changed."""
    assign(later, best)
    changed = False
    for s in range(table.states):
        row, most = (phase * table.states + s) * table.actions, -math.inf
        for i in range(table.offsets[row], table.offsets[row + table.actions]):
            most = max(most, table.reward[i] + later[table.next_state[i]])
        best[s], changed = most, changed or most != later[s]
    return changed


@routine
def _jump(table: Table, phase: int, steps: int, best: Floats, later: Floats, powers: Floats) -> None:
    size, power, squared = table.states, powers[0], powers[1]
    for s in range(size):
        row = (phase * size + s) * table.actions
        for t in range(size):
            power[s, t] = -math.inf
        for i in range(table.offsets[row], table.offsets[row + table.actions]):
            power[s, table.next_state[i]] = max(power[s, table.next_state[i]], table.reward[i])
    while steps:
        assign(later, best)
        for s in range(size):
            most = -math.inf
            for t in range(size):
                most, squared[s, t] = max(most, power[s, t] + later[t]), -math.inf
            best[s] = most if steps & 1 else later[s]
            for m in range(size):
                for t in range(size if power[s, m] > -math.inf else 0):
                    squared[s, t] = max(squared[s, t], power[s, m] + power[m, t])
        steps, power, squared = steps >> 1, squared, power
