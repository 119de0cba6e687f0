"""Regret and mistakes, from an environment's private log of the policies played.

Both are taken from exact values and not from the rewards that were drawn, so they carry no noise of their
own. Where no episode ends, a step is charged by its state and by the stationary policy then in force.
"""

from bisect import bisect_right

import numpy as np

from lbsearch.engine.policy_log import read_log
from lbsearch.env import CHECKPOINTS, Environment
from lbsearch.env.arena import take_log
from lbsearch.errors import InputError, PluginError
from lbsearch.mdp import MDP
from lbsearch.measurement.instances import Point
from lbsearch.plugin import blaming


class LossMeter:
    """One run's loss so far, at each checkpoint. A checkpoint past the limit stands for the limit."""

    def __init__(self, env: Environment, mdp: MDP, point: Point, best: float, limit: int):
        setting, self._criterion = point.question.setting, point.question.criterion
        self._env, self._epsilon, self._limit = env, point.epsilon, limit
        self._spare = 0 if setting.has_episodes else mdp.states  # a plan's last entries count steps by state
        self._gaps = setting.gap_meter(mdp, best, self._criterion.at_budget)
        self._ticks = self._total = 0.0
        self.losses: list[float] = []

    def update(self, ended: bool) -> None:
        """Charge what was played since the last update. A run that has `ended` has spent its budget."""
        env, spare = self._env, self._spare
        packed, starts, *_ = log = read_log(take_log(env.arena), env.states, env.actions, spare)
        gaps, played = self._gaps(log), packed[starts[:-1]]
        visits = packed[starts[1:, None] + np.arange(-spare, 0)] if spare else played[:, None]
        with blaming(self._criterion):
            losses = np.where(visits > 0, self._criterion.loss(gaps, self._epsilon), 0)
            if not (np.isfinite(losses) & (losses >= 0)).all():
                raise PluginError("a loss is negative, or is no finite number")
        ticks = self._ticks + np.append(0, played).cumsum()
        totals = self._total + np.append(0, (visits * losses).cumsum(axis=1)[:, -1]).cumsum()
        self._ticks, self._total = ticks[-1], totals[-1]
        if self._ticks < env.spent * (1 - 1e-12):
            raise InputError(
                "it plays episodes step by step, which leaves no policy to charge regret or mistakes to; "
                "play with `rollout` or `trajectories`, or use criterion 'pac'"
            )
        known = bisect_right(CHECKPOINTS, self._limit) + 1 if ended else bisect_right(CHECKPOINTS, env.spent)
        marks = np.minimum(np.array(CHECKPOINTS[len(self.losses) : known], float), self._limit)
        self.losses += np.interp(marks, ticks, totals).tolist()
