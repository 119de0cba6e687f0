"""`solve`, and the solution that it returns."""

import math
from dataclasses import dataclass, field

import numpy as np

from lbsearch.engine.chains import locate
from lbsearch.engine.evaluation import plan_values
from lbsearch.engine.induction import induct
from lbsearch.errors import InputError, TooLarge
from lbsearch.limits import MAX_DENSE_STATES, MAX_PLAIN_HORIZON, power_text, whole
from lbsearch.mdp.arrays import Floats
from lbsearch.mdp.model import MDP
from lbsearch.mdp.policy import Policy

RELATIVE_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Solution:
    """A policy, its exact value, and a proved limit: v* - value <= error."""

    value: float
    error: float
    policy: Policy
    mdp: MDP = field(repr=False)

    def values(self, step: int = 0) -> Floats:
        """Each state's value (S,) with `step` steps taken. At the horizon it is zero."""
        return plan_values(self.mdp.table, self.policy.plan, whole("step", step, 0, self.mdp.horizon))

    def q(self, step: int = 0) -> Floats:
        """The value (S, A) of taking each action at `step`, and following the policy after it."""
        table, step = self.mdp.table, whole("step", step, 0, self.mdp.horizon - 1)
        phase = self.mdp.phase(locate(table.ends, step)).table
        later = phase.probability * self.values(step + 1)[phase.next_state]
        return (phase.mean_reward + np.add.reduceat(later, phase.offsets[:-1])).reshape(table[:2])


def solve(mdp: MDP, tolerance: float | None = None) -> Solution:
    """A policy within `tolerance` of optimal. The default is 1e-6 of the largest value."""
    if tolerance is None:
        plan, values, error = induct(mdp.table, 0.0, RELATIVE_TOLERANCE, True)
    elif 0 <= tolerance < math.inf:
        plan, values, error = induct(mdp.table, float(tolerance), 0.0, True)
    else:
        raise InputError(f"tolerance is {tolerance}, but must be a nonnegative number")
    if error == math.inf:
        cause = (
            f"its {mdp.states} states are too many to jump over (the limit is {MAX_DENSE_STATES})"
            if mdp.states > MAX_DENSE_STATES
            else "no rule stays provably greedy for long, as happens in a periodic MDP, and plain induction "
            f"stops at {power_text(MAX_PLAIN_HORIZON)} steps a phase"
        )
        raise TooLarge(f"cannot solve this MDP at horizon {power_text(mdp.horizon)}: {cause}; shorten it")
    return Solution(float(mdp.table.start @ values), error, Policy(plan), mdp)
