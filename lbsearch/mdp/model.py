"""The finite-horizon MDP."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lbsearch.errors import InputError
from lbsearch.limits import MAX_ACTIONS, MAX_HORIZON, MAX_STATES, whole
from lbsearch.mdp.arrays import (
    ROUNDING,
    ROW_TOLERANCE,
    Floats,
    Ints,
    Table,
    dense_sum,
    laws,
    merge_repeats,
    numbers,
)


@dataclass(frozen=True, init=False, eq=False, repr=False)
class MDP:
    """A tabular MDP whose episodes last `horizon` steps.

    `transitions` has shape (S, A, S), `rewards` (S, A) or (S, A, S), and `start` is a state or a law (S,).
    Rows that sum to 1 within rounding are renormalised.
    """

    table: Table

    def __init__(self, transitions: ArrayLike, rewards: ArrayLike, horizon: int, start: ArrayLike = 0):
        law, payment = numbers("transitions", transitions), numbers("rewards", rewards)
        if law.ndim != 3 or law.shape[0] != law.shape[2]:
            raise InputError(f"transitions has shape {law.shape}, but must be (S, A, S)")
        if payment.shape not in (law.shape, law.shape[:2]):
            raise InputError(f"rewards has shape {payment.shape}, but must be {law.shape[:2]} or {law.shape}")
        states, actions, _ = law.shape
        entry = np.flatnonzero(law)
        cell, next_state = np.divmod(entry, max(states, 1))
        reward = payment.ravel()[entry if payment.ndim == 3 else cell]
        table = _table(states, actions, cell, law.ravel()[entry], next_state, reward, horizon, start)
        object.__setattr__(self, "table", table)

    @classmethod
    def from_table(cls, table: Table) -> MDP:
        """Wrap arrays that are already valid. Nothing is checked or copied."""
        mdp = object.__new__(cls)
        object.__setattr__(mdp, "table", table)
        return mdp

    @classmethod
    def from_outcomes(cls, outcomes: Any, horizon: int, start: ArrayLike = 0) -> MDP:
        """From the joint law: outcomes[s][a] = [(probability, next_state, reward), ...]. Repeats add up."""
        rows: list[tuple[float, ...]] = []
        state = action = 0
        try:
            states, actions = len(outcomes), len(outcomes[0])
            for state in range(states):
                if len(outcomes[state]) != actions:
                    raise ValueError(f"it has {len(outcomes[state])} actions, and state 0 has {actions}")
                for action in range(actions):
                    rows += [(state, action, p, t, r) for p, t, r in outcomes[state][action]]
        except (TypeError, ValueError, LookupError) as error:
            raise InputError(
                f"outcomes of state {state}, action {action} must list (probability, next_state, reward): "
                f"{error}"
            ) from None
        s, a, p, t, r = numbers("outcomes", rows).reshape(-1, 5).T
        return cls.from_entries(s, a, p, t, r, shape=(states, actions), horizon=horizon, start=start)

    @classmethod
    def from_entries(
        cls,
        state: ArrayLike,
        action: ArrayLike,
        probability: ArrayLike,
        next_state: ArrayLike,
        reward: ArrayLike,
        *,
        shape: tuple[int, int],
        horizon: int,
        start: ArrayLike = 0,
    ) -> MDP:
        """From parallel arrays with one entry per outcome, in any order. `shape` is (S, A)."""
        columns = [numbers("entries", column) for column in (state, action, probability, next_state, reward)]
        try:
            s, a, p, t, r = (column.ravel() for column in np.broadcast_arrays(*columns))
        except ValueError as error:
            raise InputError(f"entries must be parallel arrays: {error}") from None
        states, actions = shape
        for name, labels, size in (("state", s, states), ("action", a, actions), ("next state", t, states)):
            wrong = ~((labels >= 0) & (labels < size) & (labels == np.floor(labels)))
            if wrong.any():
                i = wrong.argmax()
                raise InputError(
                    f"state {s[i]:.15g}, action {a[i]:.15g}: {name} is {labels[i]:.15g}, "
                    f"but must be one of 0..{size - 1}"
                )
        cell = (s * actions + a).astype(np.int64)
        _check_entries(actions, cell, p, r)  # before repeats add up: 1.5 and -0.5 must not pass as 1
        (cell, target, r), p = merge_repeats((cell, t.astype(np.int64), r), p)
        return cls.from_table(_table(states, actions, cell, p, target, r, horizon, start))

    @classmethod
    def concatenate(cls, parts: Iterable[MDP]) -> MDP:
        """A stage-dependent MDP: one part after another, from the first part's start. Horizons add."""
        mdps = list(parts)
        if not mdps or not all(isinstance(part, MDP) for part in mdps):
            raise InputError("concatenate needs a list of one or more MDPs")
        tables = [part.table for part in mdps]
        shapes = {table[:2] for table in tables}
        if len(shapes) > 1:
            raise InputError(f"the parts must share their states and actions, but have {sorted(shapes)}")
        steps = [0, *accumulate(part.horizon for part in mdps)]
        whole("horizon", steps[-1], high=MAX_HORIZON)
        entries = [0, *accumulate(table.reward.size for table in tables)]
        offsets = np.concatenate([table.offsets[:-1] for table in tables])
        offsets += np.repeat(entries[:-1], [table.mean_reward.size for table in tables])
        joined = tables[0]._replace(
            ends=np.concatenate([table.ends + before for table, before in zip(tables, steps, strict=False)]),
            offsets=np.append(offsets, entries[-1]),
            probability=np.concatenate([table.probability for table in tables]),
            next_state=np.concatenate([table.next_state for table in tables]),
            reward=np.concatenate([table.reward for table in tables]),
            mean_reward=np.concatenate([table.mean_reward for table in tables]),
        )
        return cls.from_table(joined)

    @property
    def states(self) -> int:
        return self.table.states

    @property
    def actions(self) -> int:
        return self.table.actions

    @property
    def horizon(self) -> int:
        return int(self.table.ends[-1])

    @property
    def phases(self) -> tuple[int, ...]:
        """The length of each phase."""
        return tuple(np.diff(self.table.ends, prepend=0).tolist())

    @property
    def start(self) -> Floats:
        """The law of the first state."""
        return self.table.start.copy()

    @property
    def transitions(self) -> Floats:
        """Dense (S, A, S), built on demand. A stage-dependent MDP has one for each `phase`."""
        state, action, probability, next_state, _ = self.entries()
        shape = (self.states, self.actions, self.states)
        return dense_sum("transitions", shape, (state, action, next_state), probability)

    @property
    def rewards(self) -> Floats:
        """Mean rewards (S, A). A stage-dependent MDP has them for each `phase`."""
        return self._stationary().mean_reward.reshape(self.states, self.actions).copy()

    def entries(self) -> tuple[Ints, Ints, Floats, Ints, Floats]:
        """The arrays (state, action, probability, next_state, reward) that `from_entries` takes."""
        table = self._stationary()
        cell = np.repeat(np.arange(table.mean_reward.size), np.diff(table.offsets))
        state, action = np.divmod(cell, self.actions)
        return state, action, table.probability.copy(), table.next_state.copy(), table.reward.copy()

    def phase(self, index: int) -> MDP:
        """One phase, as a stationary MDP of that phase's length."""
        ends = self.table.ends
        index = range(ends.size)[index]
        return self.arrange([index], [ends[index] - (ends[index - 1] if index else 0)])

    def with_horizon(self, horizon: int) -> MDP:
        """The same stationary MDP with another horizon."""
        return MDP.from_table(self._stationary()._replace(ends=_ends([horizon])))

    def arrange(self, indices: Sequence[int] | Ints, lengths: Iterable[int]) -> MDP:
        """The MDP that runs this one's phase indices[i] for lengths[i] steps, for each i in turn."""
        table, size, ends = self.table, self.states * self.actions, _ends(lengths)
        if len(indices) != ends.size:
            raise InputError(f"arrange got {len(indices)} phases, but {ends.size} lengths")
        cell = (np.arange(table.ends.size)[indices][:, None] * size + np.arange(size)).ravel()
        widths = table.offsets[cell + 1] - table.offsets[cell]
        offsets = np.concatenate(([0], np.cumsum(widths)))
        entry = np.arange(offsets[-1]) + np.repeat(table.offsets[cell] - offsets[:-1], widths)
        columns = table.probability[entry], table.next_state[entry], table.reward[entry]
        return MDP.from_table(
            Table(*table[:2], ends, offsets, *columns, table.mean_reward[cell], table.start)
        )

    def __repr__(self) -> str:
        shape = f"states={self.states}, actions={self.actions}"
        return f"MDP({shape}, horizon={self.horizon}, phases={self.table.ends.size})"

    def _stationary(self) -> Table:
        if self.table.ends.size > 1:
            raise InputError(f"this MDP has {self.table.ends.size} phases; take one with mdp.phase(index)")
        return self.table


def _ends(lengths: Iterable[int]) -> Ints:
    ends = list(accumulate(whole("horizon", length, high=MAX_HORIZON) for length in lengths))
    whole("horizon", ends[-1] if ends else 0, high=MAX_HORIZON)
    return np.array(ends, np.int64)


def _row_error(cell: int, actions: int, problem: str) -> InputError:
    return InputError(f"state {cell // actions}, action {cell % actions}: {problem}")


def _check_entries(actions: int, cell: Ints, probability: Floats, reward: Floats) -> None:
    for name, values, valid, rule in (
        ("probability", probability, probability >= -ROUNDING, "lie in [0, 1]"),
        ("reward", reward, np.isfinite(reward), "be finite"),
    ):
        if not valid.all():
            i = valid.argmin()
            raise _row_error(cell[i], actions, f"a {name} is {values[i]}, but must {rule}")


def _table(
    states: int,
    actions: int,
    cell: Ints,
    probability: Floats,
    next_state: Ints,
    reward: Floats,
    horizon: int,
    start: ArrayLike,
) -> Table:
    """A checked table from entries that are sorted by cell, next state and reward."""
    states = whole("the number of states", states, high=MAX_STATES)
    actions = whole("the number of actions", actions, high=MAX_ACTIONS)
    _check_entries(actions, cell, probability, reward)
    possible = probability > 0
    if not possible.all():
        cell, next_state = cell[possible], next_state[possible]
        probability, reward = probability[possible], reward[possible]
    totals = np.bincount(cell, probability, states * actions)
    valid = abs(totals - 1) <= ROW_TOLERANCE
    if not valid.all():
        row = int(valid.argmin())
        raise _row_error(row, actions, f"the probabilities sum to {totals[row]:.9g}, but must sum to 1")
    probability = probability / totals[cell]
    offsets = np.searchsorted(cell, np.arange(states * actions + 1))
    mean_reward = np.add.reduceat(probability * reward, offsets[:-1])
    law = _start_law(states, start)
    return Table(
        states, actions, _ends([horizon]), offsets, probability, next_state, reward, mean_reward, law
    )


def _start_law(states: int, start: ArrayLike) -> Floats:
    given = numbers("start", start)
    if given.shape == (states,):
        return laws("the start law", given)
    if given.ndim or not (0 <= given < states and float(given).is_integer()):
        raise InputError(
            f"start is {start!r}, but must be one of 0..{states - 1} or a law of shape ({states},)"
        )
    law = np.zeros(states)
    law[int(given)] = 1
    return law
