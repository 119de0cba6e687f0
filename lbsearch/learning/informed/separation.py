"""How well one episode tells two models apart.

The distance is 1 - sum sqrt(P Q) over trajectories: half the squared Hellinger distance, in [0, 1]. It is a
policy's value in the *overlap* of the models, which moves with probabilities sqrt(p q), and pays 1 as the
rest leaks to an absorbing state. So it is evaluated, and maximised, at a cost logarithmic in H.
"""

import math

import numpy as np

from lbsearch.engine import kernel, plan_value, routine
from lbsearch.engine.induction import induct
from lbsearch.learning.informed.likelihood import chance, same_row
from lbsearch.learning.policies import new_plan
from lbsearch.mdp import Plan, Table

PROBE_GAIN = 3.0  # how much better a policy must separate two models, to be worth its regret


@kernel
def overlap(table: Table, other: Table) -> Table:
    """The overlap of two models with the same states, actions and phases."""
    size, cells = table.states + 1, table.ends.size * (table.states + 1) * table.actions
    room = table.reward.size + cells
    rows = np.empty(cells + 1, np.int64), np.empty(room), np.empty(room, np.int64), np.empty(room)
    model = Table(size, table.actions, table.ends, *rows, np.empty(cells), np.empty(size))
    _fill_overlap(table, other, model)
    return model


@kernel
def distance(model: Table, plan: Plan) -> float:
    """The distance under a deterministic plan between the two models whose overlap is `model`."""
    return model.start[-1] + plan_value(model, _with_states(plan, model.states))


@kernel
def separating_plan(model: Table, usual: Plan, gain: float) -> tuple[Plan, float, bool]:
    """The plan of about the largest `distance`, if that is over `gain` times the usual plan's.

    Returns it or else the usual plan, the distance, and whether it is the new one.
    """
    reached, ceiling, cells = distance(model, usual), model.start[-1], model.states * model.actions
    for phase in range(model.ends.size):
        leak = 0.0
        for cell in range(phase * cells, (phase + 1) * cells):
            leak = max(leak, model.mean_reward[cell])
        ceiling += leak * (model.ends[phase] - (model.ends[phase - 1] if phase else 0))
    if min(ceiling, 1.0) <= gain * reached:
        return usual, reached, False
    found, values, error = induct(model, 0.0, 0.05, False)
    if error == math.inf:
        raise ValueError("the candidates have too many states to plan in at this horizon")
    best = model.start[-1]
    for s in range(model.states):
        best += model.start[s] * values[s]
    if best <= gain * reached:
        return usual, reached, False
    return _with_states(found, model.states - 1), best, True


@kernel
def _with_states(plan: Plan, states: int) -> Plan:
    result = new_plan(plan.ends, states)
    for segment in range(plan.ends.size):
        for s in range(states):
            result.actions[segment, s] = plan.actions[segment, s] if s < plan.actions.shape[1] else 0
    return result


@routine
def _fill_overlap(table: Table, other: Table, model: Table) -> None:
    apart, cell, row, used = table.states, 0, 0, 0
    model.offsets[0], model.start[apart] = 0, 0.0
    for s in range(apart):
        model.start[s] = math.sqrt(table.start[s] * other.start[s])
        model.start[apart] += (math.sqrt(table.start[s]) - math.sqrt(other.start[s])) ** 2 / 2
    for _ in range(table.ends.size):
        for s in range(apart + 1):
            for _ in range(table.actions):
                leak = 1.0
                if s < apart:
                    first = table.offsets[cell]
                    for i in range(first, table.offsets[cell + 1]):
                        model.probability[used], model.reward[used] = table.probability[i], 0.0
                        model.next_state[used] = table.next_state[i]
                        used += 1
                    leak = 0.0 if same_row(table, other, cell) else _shrink(table, other, cell, model, row)
                    cell += 1
                if leak:
                    model.probability[used], model.next_state[used] = leak, apart
                    model.reward[used] = s < apart
                    used += 1
                model.mean_reward[row], model.offsets[row + 1] = leak * (s < apart), used
                row += 1


@routine
def _shrink(table: Table, other: Table, cell: int, model: Table, row: int) -> float:
    """Turn a row's p into sqrt(p q), and return what leaks. Squares keep a leak of order 1/H exact."""
    leak, shift = 0.0, model.offsets[row] - table.offsets[cell]
    for i in range(table.offsets[cell], table.offsets[cell + 1]):
        if table.probability[i]:
            target, reward = table.next_state[i], table.reward[i]
            ratio = math.sqrt(chance(other, cell, target, reward) / chance(table, cell, target, reward))
            model.probability[i + shift] *= ratio
            leak += table.probability[i] * (1 - ratio) ** 2 / 2
    for i in range(other.offsets[cell], other.offsets[cell + 1]):
        if not chance(table, cell, other.next_state[i], other.reward[i]):
            leak += other.probability[i] / 2
    return leak
