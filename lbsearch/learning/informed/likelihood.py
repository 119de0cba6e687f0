"""The likelihood of a tally in each of several models, at a cost that depends only on where they differ."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from lbsearch.engine import kernel, routine
from lbsearch.env import Tally
from lbsearch.mdp import MDP, Floats, Ints, Table

CELL, NEXT_STATE, REWARD, OWN, REFERENCE = range(5)  # the last two are log-probabilities
START = -1  # the cell of the start law


class Contrasts(NamedTuple):
    """Model i owns rows[offsets[i]:offsets[i + 1]]: the outcomes whose probability is not model 0's."""

    offsets: Ints
    rows: Floats  # (outcomes, 5)
    cells: Ints  # the tally's name for each of the models' cells
    states: Ints  # and for each of their states


def contrasts(models: Iterable[MDP]) -> Contrasts:
    """Where models with the same states, actions and phases differ."""
    tables = (model.table for model in models)
    reference = next(tables)
    blocks = [np.empty((0, 5)), *(_contrast(table, reference) for table in tables)]
    names = np.arange(reference.mean_reward.size), np.arange(reference.states)
    return Contrasts(np.cumsum([0, *map(len, blocks)]), np.concatenate(blocks), *names)


@kernel
def log_likelihoods(models: Contrasts, seen: Tally) -> Floats:
    """Each model's log-likelihood less the largest. It is -inf where something impossible was seen."""
    size = models.offsets.size - 1
    scores, misses = np.empty(size), np.empty(size, np.int64)
    fewest, best = 0, -math.inf
    for model in range(size):
        scores[model], misses[model] = _score(models, model, seen)
        fewest = min(fewest, misses[model])
    for model in range(size):
        scores[model] = scores[model] if misses[model] == fewest else -math.inf
        best = max(best, scores[model])
    for model in range(size):
        scores[model] -= best
    return scores


@routine
def chance(table: Table, cell: int, next_state: int, reward: float) -> float:
    """The probability of an outcome in a cell."""
    total = 0.0
    for i in range(table.offsets[cell], table.offsets[cell + 1]):
        if table.next_state[i] == next_state and table.reward[i] == reward:
            total += table.probability[i]
    return total


@routine
def same_row(table: Table, other: Table, cell: int) -> bool:
    """Whether two tables list the same outcomes in a cell, in the same order."""
    first, last = table.offsets[cell], table.offsets[cell + 1]
    shift = other.offsets[cell] - first
    if other.offsets[cell + 1] != last + shift:
        return False
    for i in range(first, last):
        if (
            table.probability[i] != other.probability[i + shift]
            or table.next_state[i] != other.next_state[i + shift]
            or table.reward[i] != other.reward[i + shift]
        ):
            return False
    return True


@routine
def _score(models: Contrasts, model: int, seen: Tally) -> tuple[float, int]:
    """Against model 0: the log ratio over possible outcomes, and the excess of impossible ones."""
    rows, score, misses = models.rows, 0.0, 0
    for row in range(models.offsets[model], models.offsets[model + 1]):
        cell, target, count = int(rows[row, CELL]), models.states[int(rows[row, NEXT_STATE])], 0
        if cell == START:
            count = seen.starts[target]
        else:
            cell = models.cells[cell]
            for i in range(seen.offsets[cell], seen.offsets[cell + 1]):
                if seen.next_state[i] == target and seen.reward[i] == rows[row, REWARD]:
                    count += seen.count[i]
        own, reference = rows[row, OWN], rows[row, REFERENCE]
        if own == -math.inf:
            own, misses = 0.0, misses + count
        if reference == -math.inf:
            reference, misses = 0.0, misses - count
        score += count * (own - reference)
    return score, misses


@kernel
def _contrast(table: Table, reference: Table) -> Floats:
    rows = np.empty((table.states + table.reward.size + reference.reward.size, 5))
    return rows[: _fill_contrast(table, reference, rows)].copy()


@routine
def _fill_contrast(table: Table, reference: Table, rows: Floats) -> int:
    used = 0
    for s in range(table.states):
        used = _add(rows, used, used, START, s, 0.0, table.start[s], reference.start[s])
    for cell in range(table.mean_reward.size):
        if not same_row(table, reference, cell):
            first = used
            for source in (table, reference):
                for i in range(source.offsets[cell], source.offsets[cell + 1]):
                    target, reward = source.next_state[i], source.reward[i]
                    p, q = chance(table, cell, target, reward), chance(reference, cell, target, reward)
                    used = _add(rows, first, used, cell, target, reward, p, q)
    return used


@routine
def _add(
    rows: Floats, first: int, used: int, cell: int, target: int, reward: float, p: float, q: float
) -> int:
    """Append an outcome, unless the two models agree on it or it is among the rows from `first` on."""
    if p == q:
        return used
    for row in range(first, used):
        if rows[row, NEXT_STATE] == target and rows[row, REWARD] == reward:
            return used
    rows[used, CELL], rows[used, NEXT_STATE], rows[used, REWARD] = cell, target, reward
    rows[used, OWN], rows[used, REFERENCE] = math.log(p) if p else -math.inf, math.log(q) if q else -math.inf
    return used + 1
