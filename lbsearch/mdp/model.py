"""The finite-horizon MDP."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple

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
    outcome_cells,
)

if TYPE_CHECKING:
    import gymnasium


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
        frame = _frame(law.shape[:2], [horizon])
        entry = np.flatnonzero(law)
        cell, next_state = np.divmod(entry, frame.states)
        reward = payment.ravel()[entry if payment.ndim == 3 else cell]
        table = _table(frame, cell, law.ravel()[entry], next_state, reward, start)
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
        horizon: int | Sequence[int],
        start: ArrayLike = 0,
        phase: ArrayLike = 0,
    ) -> MDP:
        """From parallel arrays with one entry per outcome, in any order. `shape` is (S, A).

        For a stage-dependent MDP, `horizon` lists the lengths of the phases and `phase` gives each entry's.
        """
        frame = _frame(shape, horizon if isinstance(horizon, Sequence) else [horizon])
        states, actions, ends = frame
        columns = [numbers("entries", c) for c in (phase, state, action, probability, next_state, reward)]
        try:
            k, s, a, p, t, r = (column.ravel() for column in np.broadcast_arrays(*columns))
        except ValueError as error:
            raise InputError(f"entries must be parallel arrays: {error}") from None
        ranges = ("phase", k, ends.size), ("state", s, states), ("action", a, actions)
        for name, labels, size in (*ranges, ("next state", t, states)):
            wrong = ~((labels >= 0) & (labels < size) & (labels == np.floor(labels)))
            if wrong.any():
                i = wrong.argmax()
                raise InputError(
                    f"state {s[i]:.15g}, action {a[i]:.15g}: {name} is {labels[i]:.15g}, "
                    f"but must be one of 0..{size - 1}"
                )
        cell = ((k * states + s) * actions + a).astype(np.int64)
        _check_entries(frame, cell, p, r)  # before repeats add up: 1.5 and -0.5 must not pass as 1
        (cell, target, r), p = merge_repeats((cell, t.astype(np.int64), r), p)
        return cls.from_table(_table(frame, cell, p, target, r, start))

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
        state, action = np.divmod(outcome_cells(table), self.actions)
        return state, action, table.probability.copy(), table.next_state.copy(), table.reward.copy()

    def phase(self, index: int) -> MDP:
        """One phase, as a stationary MDP of that phase's length."""
        ends = self.table.ends
        index = whole("phase", index, -ends.size, ends.size - 1) % ends.size
        return self.arrange([index], [ends[index] - (ends[index - 1] if index else 0)])

    def with_horizon(self, horizon: int) -> MDP:
        """The same stationary MDP with another horizon."""
        return MDP.from_table(self._stationary()._replace(ends=_ends([horizon])))

    def with_start(self, start: ArrayLike) -> MDP:
        """The same MDP from another first state, or law (S,)."""
        return MDP.from_table(self.table._replace(start=_start_law(self.states, start)))

    def arrange(self, indices: Sequence[int] | Ints, lengths: Iterable[int]) -> MDP:
        """The MDP that runs this one's phase indices[i] for lengths[i] steps, for each i in turn."""
        table, size, ends = self.table, self.states * self.actions, _ends(lengths)
        if len(indices) != ends.size:
            raise InputError(f"arrange got {len(indices)} phases, but {ends.size} lengths")
        chosen = np.asarray(indices)
        for extreme in chosen.min(), chosen.max():
            whole("phase", int(extreme), -table.ends.size, table.ends.size - 1)
        cell = (np.arange(table.ends.size)[chosen][:, None] * size + np.arange(size)).ravel()
        widths = table.offsets[cell + 1] - table.offsets[cell]
        offsets = np.concatenate(([0], np.cumsum(widths)))
        entry = np.arange(offsets[-1]) + np.repeat(table.offsets[cell] - offsets[:-1], widths)
        columns = table.probability[entry], table.next_state[entry], table.reward[entry]
        return MDP.from_table(
            Table(*table[:2], ends, offsets, *columns, table.mean_reward[cell], table.start)
        )

    def save(self, path: str | os.PathLike) -> None:
        """Write an `.npz` file from which `lb.read` gets this MDP back."""
        from lbsearch.mdp.npz import write_npz

        write_npz(self, path)

    def to_gymnasium(self) -> gymnasium.Env:
        """This MDP as a Gymnasium environment. A stationary one has the toy-text table `P`."""
        from lbsearch.mdp.toy_text import TableEnv

        return TableEnv(self)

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


class _Frame(NamedTuple):
    """The checked sizes of a table."""

    states: int
    actions: int
    ends: Ints

    def row_error(self, cell: int, problem: str) -> InputError:
        phase, row = divmod(cell, self.states * self.actions)
        place = f"phase {phase}, " if self.ends.size > 1 else ""
        return InputError(f"{place}state {row // self.actions}, action {row % self.actions}: {problem}")


def _frame(shape: Sequence[int], lengths: Iterable[int]) -> _Frame:
    if np.shape(shape) != (2,):
        raise InputError(f"shape is {shape!r}, but must be (S, A)")
    states = whole("the number of states", shape[0], high=MAX_STATES)
    return _Frame(states, whole("the number of actions", shape[1], high=MAX_ACTIONS), _ends(lengths))


def _check_entries(frame: _Frame, cell: Ints, probability: Floats, reward: Floats) -> None:
    for name, values, valid, rule in (
        ("probability", probability, probability >= -ROUNDING, "lie in [0, 1]"),
        ("reward", reward, np.isfinite(reward), "be finite"),
    ):
        if not valid.all():
            i = valid.argmin()
            raise frame.row_error(cell[i], f"a {name} is {values[i]}, but must {rule}")


def _table(
    frame: _Frame, cell: Ints, probability: Floats, next_state: Ints, reward: Floats, start: ArrayLike
) -> Table:
    """A checked table from entries that are sorted by cell, next state and reward."""
    _check_entries(frame, cell, probability, reward)
    possible = probability > 0
    if not possible.all():
        cell, next_state = cell[possible], next_state[possible]
        probability, reward = probability[possible], reward[possible]
    # With more cells than entries, one of the first is empty: a huge shape is refused without its memory.
    cells = min(frame.ends.size * frame.states * frame.actions, cell.size + 1)
    offsets = np.searchsorted(cell, np.arange(cells + 1))
    totals = np.bincount(cell[: offsets[-1]], probability[: offsets[-1]], cells)
    valid = abs(totals - 1) <= ROW_TOLERANCE
    if not valid.all():
        row = int(valid.argmin())
        raise frame.row_error(row, f"the probabilities sum to {totals[row]:.9g}, but must sum to 1")
    probability = probability / totals[cell]
    mean_reward = np.add.reduceat(probability * reward, offsets[:-1])
    law = _start_law(frame.states, start)
    return Table(*frame, offsets, probability, next_state, reward, mean_reward, law)


def _start_law(states: int, start: ArrayLike) -> Floats:
    given = numbers("start", start)
    if given.shape == (states,):
        return laws("the start law", given)
    if given.ndim or not (0 <= given < states and float(given).is_integer()):
        found = f"has shape {given.shape}" if given.ndim else f"is {given:g}"
        raise InputError(f"start {found}, but must be one of 0..{states - 1} or a law of shape ({states},)")
    law = np.zeros(states)
    law[int(given)] = 1
    return law
