"""Regret and mistakes, from an environment's private log of the policies played.

Both are taken from exact values and not from the rewards that were drawn, so they carry no noise of their
own. Where no episode ends, a step is charged by its state and by the stationary policy then in force.
"""

from bisect import bisect_right

import numpy as np

from lbsearch.engine.chains import action_range, action_weight
from lbsearch.engine.compiling import kernel, routine
from lbsearch.engine.continuing import MAIN, rule_values
from lbsearch.engine.evaluation import plan_value
from lbsearch.engine.planning import solve_stationary
from lbsearch.errors import InputError
from lbsearch.mdp.arrays import Floats, Table
from lbsearch.mdp.model import MDP
from lbsearch.plugin.arena import take_log
from lbsearch.plugin.checkpoints import CHECKPOINTS
from lbsearch.plugin.environment import Environment
from lbsearch.plugin.keeping import HEADER, read_plan

REGRET = -1.0  # in place of the gap above which a play is a mistake


class Ledger:
    """One run's loss so far, at each checkpoint. A checkpoint past the budget stands for the budget."""

    def __init__(self, env: Environment, mdp: MDP, best: float, budget: int, threshold: float):
        self._env, self._table, self._best = env, mdp.table, best
        self._budget, self._threshold, self._ticks, self._total = budget, threshold, 0.0, 0.0
        self.losses: list[float] = []
        if env.discount is not None:
            solution = solve_stationary(mdp, env.discount)
            self._optimum = solution.parts[MAIN], solution.advantages(), env.discount

    def update(self, ended: bool) -> None:
        """Charge what was played since the last update. A run that has `ended` has spent its budget."""
        log = take_log(self._env.arena)
        if self._env.discount is None:
            ticks, totals = _episode_losses(log, self._table, self._best, self._threshold)
        else:
            ticks, totals = _step_losses(log, self._table, *self._optimum, self._threshold)
        ticks, totals = self._ticks + ticks, self._total + totals
        self._ticks, self._total = ticks[-1], totals[-1]
        if self._ticks < self._env.spent * (1 - 1e-12):
            raise InputError(
                "it plays episodes step by step, which leaves no policy to charge regret or mistakes to; "
                "play with `rollout` or `trajectories`, or use criterion 'pac'"
            )
        known = bisect_right(CHECKPOINTS, self._budget) + 1
        known = known if ended else bisect_right(CHECKPOINTS, self._env.spent)
        marks = np.minimum(np.array(CHECKPOINTS[len(self.losses) : known], float), self._budget)
        self.losses += np.interp(marks, ticks, totals).tolist()


@kernel
def _episode_losses(log: Floats, table: Table, best: float, threshold: float) -> Floats:
    """(2, plans + 1): the running totals of the episodes, and of their losses."""
    sums, start, used = np.zeros((2, 1 + int(log[0]) // HEADER)), 1, 0
    while start < log[0]:
        episodes, (plan, start) = log[start], read_plan(log, start, table.states, table.actions)
        loss = _loss(best - plan_value(table, plan), threshold)
        sums[0, used + 1], sums[1, used + 1] = sums[0, used] + episodes, sums[1, used] + episodes * loss
        used += 1
    return sums[:, : used + 1]


@kernel
def _step_losses(
    log: Floats, table: Table, best: Floats, advantages: Floats, discount: float, threshold: float
) -> Floats:
    """As `_episode_losses`. A plan's spare entries count its steps in each state."""
    sums, start, used = np.zeros((2, 1 + int(log[0]) // HEADER)), 1, 0
    while start < log[0]:
        steps, (plan, start) = log[start], read_plan(log, start, table.states, table.actions)
        values, total = rule_values(table, plan, discount)[MAIN], 0.0
        for s in range(table.states):
            gap = best[s] - values[s]
            if discount == 1 and threshold == REGRET:  # in mean, within the bias's span of T x gain - reward
                gap, (first, last) = 0.0, action_range(table, plan, 0, s)
                for a in range(first, last):
                    gap -= action_weight(plan, 0, s, a) * advantages[s, a]
            total += log[start + s] * _loss(gap, threshold)
        sums[0, used + 1], sums[1, used + 1] = sums[0, used] + steps, sums[1, used] + total
        start, used = start + table.states, used + 1
    return sums[:, : used + 1]


@routine
def _loss(gap: float, threshold: float) -> float:
    return max(gap, 0.0) if threshold == REGRET else 1.0 * (gap > threshold)
