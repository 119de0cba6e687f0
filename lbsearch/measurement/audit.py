"""The open problem's rules, checked on instances. A broken one is the likely source of any growth."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from lbsearch.engine.extremes import largest_total
from lbsearch.errors import TooLarge
from lbsearch.limits import power_text
from lbsearch.mdp.model import MDP
from lbsearch.plugin.formulation import AXES, EPISODIC_PAC, Formulation

RULES = {
    "total_reward": "rewards are nonnegative, and their total is at most 1 almost surely",
    "fixed_size": "S and A do not grow with H",
    "stationary": "there is one phase",
    "coarse_epsilon": "epsilon is fixed, and far above 1/H",
}
COARSE = 4  # epsilon x H at the top horizon is at least this
STRETCH = 2  # the diameter over H varies by less than this factor


def rules_for(formulation: Formulation) -> dict[str, str]:
    """The rules that have a meaning in a formulation, in its words."""
    rules, axis = dict(RULES), formulation.axis
    rules["fixed_size"] = f"S and A do not grow with {formulation.axis_label}"
    if formulation.setting == "discounted":
        rules["total_reward"] = "rewards are nonnegative, and those of the first H steps total at most 1"
    if formulation.setting == "average":
        del rules["total_reward"]
        rules |= {
            "step_reward": "each reward lies in [0, 1]",
            "diameter": "the diameter is proportional to H",
        }
    dropped = {
        "fixed_size": axis not in AXES,  # a parameter may be there to grow them
        "stationary": formulation.continuing,
        "coarse_epsilon": axis != "horizon"
        or formulation.criterion == "regret"
        or formulation.setting == "average",
        "diameter": axis != "horizon",
    }
    return {rule: text for rule, text in rules.items() if not dropped.get(rule)}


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
    largest_reward: float = 0.0
    varies: bool = True  # whether anything at all depends on the phase
    diameter: float | None = None  # the largest; only under average reward, and within its limits

    @classmethod
    def of(cls, instances: Iterable[MDP], epsilon: float, average: bool = False) -> "Facts":
        return reduce(cls.join, (_facts(mdp, epsilon, average) for mdp in instances))

    def join(self, other: "Facts") -> "Facts":
        return replace(
            self,
            smallest_reward=min(self.smallest_reward, other.smallest_reward),
            largest_total=max(self.largest_total, other.largest_total),
            moves_vary=self.moves_vary or other.moves_vary,
            varies=self.varies or other.varies,
            largest_reward=max(self.largest_reward, other.largest_reward),
            diameter=self.diameter and other.diameter and max(self.diameter, other.diameter),
        )


def broken_rules(ladder: Sequence[Facts], formulation: Formulation = EPISODIC_PAC) -> dict[str, str]:
    """How each broken rule of a formulation is broken, given the facts along its axis."""
    first, top, broken = ladder[0], ladder[-1], {}
    richest = max(ladder, key=lambda facts: facts.largest_total)
    faults = []
    if (smallest := min(facts.smallest_reward for facts in ladder)) < 0:
        faults.append(f"a reward is negative ({smallest:.3g})")
    largest = max(facts.largest_reward for facts in ladder)
    broken["step_reward"] = faults + [f"a reward is {largest:.7g}"] * (largest > 1 + 1e-9)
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
        how = f"the {what} depend on the step"
        if not any(facts.varies for facts in ladder):
            how = "the family declares phases, though nothing changes between them"
        broken["stationary"] = [f"{how} ({busiest.phases} phases at {_at(busiest)})"]
    if top.epsilon < first.epsilon:
        broken["coarse_epsilon"] = [f"epsilon shrinks from {first.epsilon:.3g} to {top.epsilon:.3g}"]
    elif top.epsilon * top.horizon < COARSE:
        broken["coarse_epsilon"] = [f"epsilon is only {top.epsilon * top.horizon:.3g}/H at {_at(top)}"]
    ratios = [facts.diameter / facts.horizon for facts in ladder if facts.diameter]
    if ratios and max(ratios) >= STRETCH * min(ratios):
        broken["diameter"] = [f"the diameter goes from {ratios[0]:.3g} H to {ratios[-1]:.3g} H"]
    rules = rules_for(formulation)
    return {rule: ", and ".join(faults) for rule, faults in broken.items() if faults and rule in rules}


def _at(facts: Facts) -> str:
    return f"H = {power_text(facts.horizon)}"


def _facts(mdp: MDP, epsilon: float, average: bool) -> Facts:
    table, phases = mdp.table, mdp.table.ends.size
    marks = np.sin(table.next_state + 1.0)  # laws that differ almost surely differ in this mean
    moves = np.add.reduceat(table.probability * marks, table.offsets[:-1]).reshape(phases, -1)
    moves_vary = bool(np.ptp(moves, axis=0).max() > 1e-14)
    columns = np.diff(table.offsets), table.probability, table.next_state, table.reward
    varies = any(np.ptp(column.reshape(phases, -1), axis=0).any() for column in columns)  # widths first
    smallest, largest = float(table.reward.min()), float(table.reward.max())
    facts = Facts(
        mdp.horizon,
        epsilon,
        mdp.states,
        mdp.actions,
        phases,
        smallest,
        largest_total(mdp),
        moves_vary,
        largest,
        varies,
    )
    if average:
        from lbsearch.measurement.hardness.diameter import diameter  # scipy would slow a worker's start

        with suppress(TooLarge):
            return replace(facts, diameter=diameter(mdp))
    return facts
