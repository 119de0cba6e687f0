"""To and from Gymnasium's toy-text form: P[s][a] = [(probability, next_state, reward, terminated), ...]."""

from functools import cached_property, partial
from typing import Any

import numpy as np

from lbsearch.errors import InputError
from lbsearch.limits import whole
from lbsearch.mdp.arrays import Floats
from lbsearch.mdp.episodic_env import EpisodicEnv, gymnasium
from lbsearch.mdp.model import MDP


class TableEnv(EpisodicEnv):
    """An MDP as an environment. Nothing terminates: the horizon truncates."""

    def __init__(self, mdp: MDP):
        super().__init__(mdp.states, mdp.actions, mdp.horizon, self._draw_start, self._draw_outcome)
        self.mdp, self.initial_state_distrib, self.s = mdp, mdp.start, 0
        self.spec = gymnasium.envs.registration.EnvSpec(
            "lbsearch/MDP-v0", partial(TableEnv, mdp), max_episode_steps=mdp.horizon
        )

    @cached_property
    def P(self) -> dict[int, dict[int, list[tuple[float, int, float, bool]]]]:
        """The table. A stage-dependent MDP has one for each phase."""
        if len(self.mdp.phases) > 1:
            raise AttributeError("each phase has its own P: use mdp.phase(index).to_gymnasium().P")
        table: dict = {s: {a: [] for a in range(self.mdp.actions)} for s in range(self.mdp.states)}
        for s, a, *outcome in zip(*(column.tolist() for column in self.mdp.entries()), strict=True):
            table[s][a].append((*outcome, False))
        return table

    def _draw_start(self) -> int:
        self.s = self._draw(self.mdp.table.start)
        return self.s

    def _draw_outcome(self, action: int) -> tuple[int, float]:
        table, action = self.mdp.table, whole("action", action, 0, self.mdp.actions - 1)
        phase = table.ends.searchsorted(self._step, "right")
        cell = (phase * table.states + self.s) * table.actions + action
        first, last = table.offsets[cell : cell + 2]
        outcome = first + self._draw(table.probability[first:last])
        self.s = int(table.next_state[outcome])
        return self.s, float(table.reward[outcome])

    def _draw(self, law: Floats) -> int:
        totals = law.cumsum()
        return int(totals.searchsorted(self.np_random.random() * totals[-1], "right"))


def from_gymnasium(source: Any) -> tuple[MDP, bool]:
    """The MDP of an environment or its id, and whether that gives a horizon: its time limit."""
    try:
        env = gymnasium.make(source) if isinstance(source, str) else source
    except (gymnasium.error.Error, ImportError, ValueError) as error:
        raise InputError(f"Gymnasium cannot make it: {error}") from None
    inner, limit = env.unwrapped, env.spec and env.spec.max_episode_steps
    if isinstance(inner, TableEnv) and len(inner.mdp.phases) > 1:
        return inner.mdp, True
    if not hasattr(inner, "P"):
        raise InputError("the environment has no table `P`; use a toy-text one, such as FrozenLake-v1")
    try:
        outcomes = _outcomes([[row[a] for a in range(len(row))] for row in _rows(inner.P)])
    except (TypeError, ValueError, LookupError) as error:
        raise InputError(
            f"P[s][a] must list (probability, next_state, reward, terminated): {error}"
        ) from None
    if hasattr(inner, "initial_state_distrib"):
        start = np.append(inner.initial_state_distrib, [0] * (len(outcomes) - len(inner.P)))
    else:
        start = inner.reset(seed=0)[0]
        if any(inner.reset(seed=seed)[0] != start for seed in range(1, 64)):
            raise InputError("the start is random; give the environment its law as `initial_state_distrib`")
    return MDP.from_outcomes(outcomes, limit or 1, start), bool(limit)


def _rows(table: Any) -> list[Any]:
    return [table[s] for s in range(len(table))]


def _outcomes(table: list[list[list]]) -> list[list[list]]:
    """Terminated outcomes lead to a new last state, unless their own next state absorbs and pays nothing."""
    sink = len(table)
    absorbing = {
        s for s, row in enumerate(table) if all((t, r) == (s, 0) for cell in row for _, t, r, _ in cell)
    }
    if stray := [t for row in table for cell in row for _, t, _, _ in cell if not 0 <= t < sink]:
        raise ValueError(f"a next state is {stray[0]}, but must be one of 0..{sink - 1}")
    outcomes = [
        [[(p, sink if ended and t not in absorbing else t, r) for p, t, r, ended in cell] for cell in row]
        for row in table
    ]
    if any(t == sink for row in outcomes for cell in row for _, t, _ in cell):
        outcomes.append([[(1, sink, 0)]] * len(table[0]))
    return outcomes
