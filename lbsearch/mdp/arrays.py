"""The layouts that compiled kernels take."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lbsearch.errors import InputError, TooLarge
from lbsearch.limits import MAX_DENSE_ENTRIES, power_text

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

ROW_TOLERANCE = 1e-5  # float32 rows miss 1 by up to about 1e-6
ROUNDING = 1e-15  # 1 - p - q can come out this far below 0


class Table(NamedTuple):
    """An MDP as sparse rows. Cell (phase * states + state) * actions + action owns the outcomes
    offsets[cell]:offsets[cell + 1]."""

    states: int
    actions: int
    ends: Ints  # (phases,) steps taken when each phase ends; the last is the horizon
    offsets: Ints  # (cells + 1,)
    probability: Floats  # (outcomes,)
    next_state: Ints  # (outcomes,)
    reward: Floats  # (outcomes,)
    mean_reward: Floats  # (cells,)
    start: Floats  # (states,)


class Plan(NamedTuple):
    """A policy as segments. Exactly one of `actions` and `weights` is not empty."""

    ends: Ints  # (segments,) steps taken when each segment ends
    actions: NDArray[np.int16]  # (segments, states)
    weights: Floats  # (segments, states, actions)


class Entries(NamedTuple):
    """Parallel arrays with one entry for each outcome, sorted by phase, state and action."""

    phase: Ints
    state: Ints
    action: Ints
    probability: Floats
    next_state: Ints
    reward: Floats

    @classmethod
    def of(cls, table: Table) -> "Entries":
        row, action = np.divmod(outcome_cells(table), table.actions)
        phase, state = np.divmod(row, table.states)
        outcomes = table.probability.copy(), table.next_state.copy(), table.reward.copy()
        return cls(phase, state, action, *outcomes)


def outcome_cells(table: Table) -> Ints:
    """The cell that owns each outcome."""
    return np.repeat(np.arange(table.mean_reward.size), np.diff(table.offsets))


def move_marks(table: Table) -> Floats:
    """(cells,): numbers that almost surely differ where the distributions of the next state do."""
    return np.add.reduceat(table.probability * np.sin(table.next_state + 1.0), table.offsets[:-1])


def numbers(name: str, values: ArrayLike) -> Floats:
    """A float copy of `values`, or an error that names them."""
    try:
        given = np.asarray(values)
        if given.dtype.kind == "c":
            raise TypeError("it holds complex ones")
        return np.array(given, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a rectangular array of real numbers: {error}") from None


def laws(name: str, weights: Floats) -> Floats:
    """`weights` renormalised along the last axis, which must sum to 1 within rounding."""
    totals = weights.sum(axis=-1, keepdims=True)
    valid = (weights >= -ROUNDING).all(axis=-1) & (abs(totals[..., 0] - 1) <= ROW_TOLERANCE)
    if not valid.all():
        row = tuple(np.argwhere(~valid)[0])
        place = f" in state {row[0]}" if row else ""
        raise InputError(f"{name}{place} is {weights[row]}, but must be nonnegative and sum to 1")
    return np.maximum(weights, 0) / totals


def dense_sum(name: str, shape: tuple[int, ...], index: tuple[Ints, ...], values: NDArray) -> NDArray:
    """A dense array that adds up `values` at `index`, if it fits the limit."""
    if np.prod(shape, dtype=float) > MAX_DENSE_ENTRIES:
        raise TooLarge(
            f"{name} would have shape {shape}, past the limit of {power_text(MAX_DENSE_ENTRIES)} "
            "entries; use the sparse outcomes"
        )
    total = np.zeros(shape, values.dtype)
    np.add.at(total, index, values)
    return total


def merge_repeats(keys: tuple[NDArray, ...], amounts: NDArray) -> tuple[list[NDArray], NDArray]:
    """Sort by `keys`, the first being the most significant, and add up the amounts of equal keys."""
    order = np.lexsort(keys[::-1])
    ordered = [key[order] for key in keys]
    first = np.ones(len(order), bool)
    first[1:] = np.logical_or.reduce([key[1:] != key[:-1] for key in ordered])
    return [key[first] for key in ordered], np.add.reduceat(amounts[order], np.flatnonzero(first))
