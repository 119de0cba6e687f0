"""The largest total reward that an episode can have, by max-plus algebra over the possible outcomes."""

import numpy as np

from lbsearch.errors import TooLarge
from lbsearch.limits import MAX_STEPPING_WORK, power_text
from lbsearch.mdp.arrays import Floats
from lbsearch.mdp.model import MDP

STEP_OVERHEAD = 1000  # the cost of a step's numpy calls, in outcomes


def largest_total(mdp: MDP, reward: Floats | None = None) -> float:
    """The most that any policy can earn with positive probability. `reward` replaces the outcomes' own."""
    table, size = mdp.table, mdp.states
    reward = table.reward if reward is None else reward
    rows = table.offsets[:: table.actions]  # where each phase's states begin
    best = np.zeros(size)
    for phase, length in reversed(list(enumerate(mdp.phases))):
        bounds = rows[phase * size : (phase + 1) * size + 1]
        part = slice(bounds[0], bounds[-1])
        best = _back(best, length, bounds - bounds[0], table.next_state[part], reward[part])
    return float(best[table.start > 0].max())


def _back(best: Floats, steps: int, bounds: np.ndarray, target: np.ndarray, reward: Floats) -> Floats:
    size = best.size
    jumping = steps.bit_length() * size * (size * size + STEP_OVERHEAD)
    for taken in range(steps):
        spent = taken * (reward.size + STEP_OVERHEAD)
        if spent > jumping / 4 and steps - taken > taken:
            return _jump(best, steps - taken, np.repeat(np.arange(size), np.diff(bounds)), target, reward)
        if 16 * spent > MAX_STEPPING_WORK:
            raise TooLarge(f"{size} states are too many to audit over {power_text(steps)} steps")
        later, best = best, np.maximum.reduceat(reward + best[target], bounds[:-1])
        if (best == later).all():
            break
    return best


def _jump(best: Floats, steps: int, source: np.ndarray, target: np.ndarray, reward: Floats) -> Floats:
    power = np.full((best.size, best.size), -np.inf)
    np.maximum.at(power, (source, target), reward)
    while steps:
        if steps & 1:
            best = (power + best).max(axis=1)
        steps >>= 1
        power = np.array([(row[:, None] + power).max(axis=0) for row in power])
    return best
