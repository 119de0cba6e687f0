"""The open problem's rules, checked on instances. A broken one is the likely source of any growth."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from lbsearch.engine.extremes import largest_total
from lbsearch.limits import power_text
from lbsearch.mdp.model import MDP

RULES = {
    "total_reward": "rewards are nonnegative, and their total is at most 1 almost surely",
    "fixed_size": "S and A do not grow with H",
    "stationary": "there is one phase",
    "coarse_epsilon": "epsilon is fixed, and far above 1/H",
}
COARSE = 4  # epsilon x H at the top horizon is at least this


@dataclass(frozen=True)
class Facts:
    """What the rules ask about some instances at one horizon."""

    horizon: int
    epsilon: float
    states: int
    actions: int
    phases: int
    smallest_reward: float
    largest_total: float
    moves_vary: bool  # whether the law of the next state depends on the phase

    @classmethod
    def of(cls, instances: Iterable[MDP], epsilon: float) -> "Facts":
        return reduce(cls.join, (_facts(mdp, epsilon) for mdp in instances))

    def join(self, other: "Facts") -> "Facts":
        return replace(
            self,
            smallest_reward=min(self.smallest_reward, other.smallest_reward),
            largest_total=max(self.largest_total, other.largest_total),
            moves_vary=self.moves_vary or other.moves_vary,
        )


def broken_rules(ladder: Sequence[Facts]) -> dict[str, str]:
    """How each broken rule of RULES is broken, given the facts at rising horizons."""
    first, top, broken = ladder[0], ladder[-1], {}
    richest = max(ladder, key=lambda facts: facts.largest_total)
    faults = []
    if (smallest := min(facts.smallest_reward for facts in ladder)) < 0:
        faults.append(f"a reward is negative ({smallest:.3g})")
    if richest.largest_total > 1 + 1e-9:
        faults.append(f"the total reward can reach {richest.largest_total:.7g} at {_at(richest)}")
    broken["total_reward"] = faults
    broken["fixed_size"] = [
        f"{name} grows from {sizes[0]} to {max(sizes)}"
        for name, sizes in (("S", [f.states for f in ladder]), ("A", [f.actions for f in ladder]))
        if max(sizes) > sizes[0]
    ]
    if (busiest := max(ladder, key=lambda facts: facts.phases)).phases > 1:
        what = "transitions" if any(facts.moves_vary for facts in ladder) else "rewards"
        broken["stationary"] = [f"the {what} depend on the step ({busiest.phases} phases at {_at(busiest)})"]
    if top.epsilon < first.epsilon:
        broken["coarse_epsilon"] = [f"epsilon shrinks from {first.epsilon:.3g} to {top.epsilon:.3g}"]
    elif top.epsilon * top.horizon < COARSE:
        broken["coarse_epsilon"] = [f"epsilon is only {top.epsilon * top.horizon:.3g}/H at {_at(top)}"]
    return {rule: ", and ".join(faults) for rule, faults in broken.items() if faults}


def _at(facts: Facts) -> str:
    return f"H = {power_text(facts.horizon)}"


def _facts(mdp: MDP, epsilon: float) -> Facts:
    table, phases = mdp.table, mdp.table.ends.size
    marks = np.sin(table.next_state + 1.0)  # laws that differ almost surely differ in this mean
    moves = np.add.reduceat(table.probability * marks, table.offsets[:-1]).reshape(phases, -1)
    varies = bool(np.ptp(moves, axis=0).max() > 1e-14)
    smallest = float(table.reward.min())
    return Facts(mdp.horizon, epsilon, mdp.states, mdp.actions, phases, smallest, largest_total(mdp), varies)
