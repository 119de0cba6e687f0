"""Models built from a tally.

Each has one more state, the *unknown*, which absorbs and stands for all that has not been seen. A cell with
n visits leaks about 1/n to it, and is paid a lump of the size of a whole episode's reward. A cell that is
used at every step thus gets a bonus of order 1/episodes, as does one that is used once an episode: no prior
or bonus here has an H of its own.
"""

import math

import numpy as np

from lbsearch.engine import kernel, routine
from lbsearch.engine.draws import Stream, gamma, uniform
from lbsearch.env import Tally
from lbsearch.mdp import Table

MAX_VARIANTS = 4


@kernel
def empirical_model(seen: Tally, floor: float) -> Table:
    """The observed frequencies. An action that was never tried earns less than `floor`, and nothing more."""
    model = _open_model(seen, 1, 0.0)
    for cell in range(seen.visits.size):
        row = _row(seen, cell, 1)
        model.probability[model.offsets[row + 1] - 1] = seen.visits[cell] == 0
        _close_row(model, row, floor * (1 + 1e-9))
    return model


@kernel
def posterior_model(rng: Stream, seen: Tally, floor: float, bound: float, prior: float) -> Table:
    """A draw from the Dirichlet posterior over each cell's observed outcomes and the unknown.

    The unknown has `prior` pseudo-counts, pays the best rate, and has a lump of either sign.
    """
    model = _open_model(seen, 1, bound / seen.ends[-1])
    for cell in range(seen.visits.size):
        row = _row(seen, cell, 1)
        last = model.offsets[row + 1] - 1
        for i in range(model.offsets[row], last):
            model.probability[i] = gamma(rng, model.probability[i])
        model.probability[last] = gamma(rng, prior) if seen.visits[cell] else 1.0
        _close_row(model, row, (bound - floor) * (2 * uniform(rng) - 1))
    return model


@kernel
def optimistic_model(seen: Tally, floor: float, bound: float, log_term: float) -> Table:
    """A confidence set as extra actions, so that optimistic planning can jump.

    Variant j of an action raises the probability p of its j-th outcome by sqrt(log_term p (1 - p) / n), as
    Bernstein's inequality allows. More than MAX_VARIANTS outcomes are raised in that many groups.
    """
    variants = 1
    for cell in range(seen.visits.size):
        variants = max(variants, min(seen.offsets[cell + 1] - seen.offsets[cell], MAX_VARIANTS))
    model = _open_model(seen, variants, bound / seen.ends[-1])
    for cell in range(seen.visits.size):
        n, first_row = float(seen.visits[cell]), _row(seen, cell, variants)
        for row in range(first_row, first_row + variants):
            first, last, hits = model.offsets[row], model.offsets[row + 1] - 1, 0.0
            for i in range(first + row - first_row, last, variants):
                hits += model.probability[i]
            if 0 < hits < n:
                extra = min(math.sqrt(log_term * hits * (n - hits) / n), n - hits)
                for i in range(first, last):
                    raised = (i - first) % variants == row - first_row
                    model.probability[i] *= 1 + extra / hits if raised else 1 - extra / (n - hits)
            model.probability[last] = log_term / 4
            _close_row(model, row, bound - floor)
    return model


@kernel
def _open_model(seen: Tally, variants: int, rate: float) -> Table:
    """Rows of raw counts, each with a last outcome into the unknown, which pays `rate` at every step."""
    unknown, actions, phases = seen.states, seen.actions * variants, seen.ends.size
    cells = phases * (unknown + 1) * actions
    size = seen.count.size * variants + cells
    offsets, next_state = np.empty(cells + 1, np.int64), np.empty(size, np.int64)
    weight, reward, mean, start = np.empty(size), np.empty(size), np.empty(cells), np.empty(unknown + 1)
    row = used = offsets[0] = episodes = 0
    for phase in range(phases):
        for s in range(unknown + 1):
            for a in range(seen.actions):
                cell = (phase * unknown + s) * seen.actions + a
                for _ in range(variants):
                    if s < unknown:
                        for i in range(seen.offsets[cell], seen.offsets[cell + 1]):
                            weight[used], next_state[used] = seen.count[i], seen.next_state[i]
                            reward[used] = seen.reward[i]
                            used += 1
                    weight[used], next_state[used], reward[used], mean[row] = 1.0, unknown, rate, rate
                    used, row = used + 1, row + 1
                    offsets[row] = used
    for s in range(unknown):
        episodes += seen.starts[s]
    for s in range(unknown):
        start[s] = seen.starts[s] / episodes if episodes else 1 / unknown
    start[unknown] = 0.0
    return Table(unknown + 1, actions, seen.ends, offsets, weight, next_state, reward, mean, start)


@routine
def _row(seen: Tally, cell: int, variants: int) -> int:
    """The model's first row for a cell of the tally."""
    return (cell + cell // (seen.states * seen.actions) * seen.actions) * variants


@routine
def _close_row(model: Table, row: int, lump: float) -> None:
    """Set the lump for entering the unknown, and turn the row's weights into probabilities."""
    first, last = model.offsets[row], model.offsets[row + 1]
    model.reward[last - 1], total, mean = lump, 0.0, 0.0
    for i in range(first, last):
        total += model.probability[i]
    for i in range(first, last):
        model.probability[i] /= total
        mean += model.probability[i] * model.reward[i]
    model.mean_reward[row] = mean
