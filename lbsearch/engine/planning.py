"""`solve`, and the solution that it returns."""

import math
from dataclasses import dataclass, field

import numpy as np

from lbsearch.engine.chains import locate
from lbsearch.engine.continuing import FINE, MAIN, advantages, improve, new_rule
from lbsearch.engine.evaluation import continuing_discount, plan_values
from lbsearch.engine.induction import induct
from lbsearch.errors import InputError, TooLarge
from lbsearch.limits import MAX_DENSE_STATES, MAX_PLAIN_HORIZON, power_text, whole
from lbsearch.mdp import MDP, Floats
from lbsearch.mdp.policy import Policy, available_plan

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


@dataclass(frozen=True, eq=False)
class StationarySolution(Solution):
    """The solution where no episode ends. Nothing in it depends on the step."""

    discount: float  # 1 for average reward
    parts: Floats = field(repr=False)

    @property
    def gains(self) -> Floats:
        """Each state's average reward a step (S,). Under a discount, (1 - discount) x its value."""
        return self.parts[MAIN] * (1 - self.discount or 1)

    def values(self, step: int = 0) -> Floats:
        """Each state's discounted value (S,), or its bias, which is 0 in one state of each closed class."""
        return self.parts.sum(axis=0) if self.discount < 1 else self.parts[FINE].copy()

    def advantages(self) -> Floats:
        """q - values (S, A), without the rounding of that difference. -inf where an action loses gain."""
        return advantages(self.mdp.table, self.parts, self.discount)

    def q(self, step: int = 0) -> Floats:
        return self.values()[:, None] + self.advantages()


def solve_stationary(mdp: MDP, discount: float) -> StationarySolution:
    """By policy iteration, for a discount that `continuing_discount` has checked."""
    table, plan = mdp.table, new_rule(mdp.table)
    parts = improve(table, plan, discount)
    error = max(float(advantages(table, parts, discount).max()), 0.0) / (1 - discount or 1)
    policy = Policy.stationary(available_plan(plan, mdp).actions[0])
    return StationarySolution(float(table.start @ parts[MAIN]), error, policy, mdp, discount, parts)


def solve(
    mdp: MDP, tolerance: float | None = None, *, discount: float | None = None, average: bool = False
) -> Solution:
    """A policy within `tolerance` of optimal. The default is 1e-6 of the largest value.

    With a `discount`, or for the `average` reward a step, the horizon plays no part, and the policy is
    stationary and optimal up to rounding.
    """
    if (factor := continuing_discount(mdp, discount, average)) is not None:
        return solve_stationary(mdp, factor)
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
    return Solution(float(mdp.table.start @ values), error, Policy(available_plan(plan, mdp)), mdp)
