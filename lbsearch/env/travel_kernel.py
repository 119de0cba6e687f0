"""The kernel that plays one trajectory without end."""

import numpy as np

from lbsearch.engine import kernel
from lbsearch.engine.draws import categorical
from lbsearch.engine.policy_log import pack
from lbsearch.engine.sampling import HERE, advance
from lbsearch.env import arena as compiled
from lbsearch.env.arena import EPISODES, LIMIT, Arena, BudgetSpent, charge, check_plan, labour
from lbsearch.mdp import Ints, Plan, Table


@kernel
def travel(arena: Arena, plan: Plan, steps: int) -> float:
    """Follow a stationary plan from where the trajectory stands, and return the reward. It costs log steps.

    If the budget ends first, the steps up to there are still taken.
    """
    table, noise, crowd, starts, meter = arena.hidden
    check_plan(table, plan)
    if plan.ends.size > 1:
        raise ValueError("the plan must be stationary where no episode ends")
    labour(meter, compiled.BATCH_WORK)
    taken, begun = min(steps, meter[LIMIT] - meter[EPISODES]), meter[EPISODES] > 0
    charge(meter, taken, compiled.CONTINUING)
    if taken and not begun:
        state = categorical(noise, table.start, 0, table.states)
        crowd.counts[HERE, state] = starts[state] = 1
    visits, ends = _state_visits(table, crowd.seen), np.full(1, taken)
    stretch = Table(table.states, table.actions, ends, *table[3:])
    total = advance(noise, stretch, Plan(ends, plan.actions, plan.weights), crowd, 1, 0, taken)
    if arena.log.size:
        arena.log, now = pack(arena.log, plan, taken, table.states), _state_visits(table, crowd.seen)
        for s in range(table.states):
            arena.log[int(arena.log[0]) - table.states + s] = now[s] - visits[s]
    if taken < steps:
        raise BudgetSpent()
    return total


@kernel
def _state_visits(table: Table, seen: Ints) -> Ints:
    visits = np.empty(table.states, np.int64)
    for s in range(table.states):
        visits[s] = 0
        for i in range(table.offsets[s * table.actions], table.offsets[(s + 1) * table.actions]):
            visits[s] += seen[i]
    return visits
