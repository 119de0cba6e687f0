"""The Markov chain that a policy makes on one segment, and its powers."""

import numpy as np

from lbsearch.engine.compiling import inlined, routine, vector_routine
from lbsearch.mdp import Floats, Ints, Plan, Table

NEGLIGIBLE = 1e-150  # products of smaller probabilities would be subnormal, and slow
WIDE_ROW = 12  # outcomes from which SIMD sums and bisection beat a plain loop


@routine
def locate(ends: Ints, step: int) -> int:
    """The index of the phase or segment that holds `step`."""
    low, high = 0, ends.size - 1
    while low < high:
        middle = (low + high) >> 1
        low, high = (low, middle) if step < ends[middle] else (middle + 1, high)
    return low


@routine
def top_level(length: int) -> int:
    """The largest k with 2^k <= length."""
    level = 0
    while length >> (level + 1):
        level += 1
    return level


@routine
def phase_size(table: Table, phase: int) -> int:
    """The number of outcomes in a phase."""
    cells = table.states * table.actions
    return table.offsets[(phase + 1) * cells] - table.offsets[phase * cells]


@routine
def squaring_cost(states: int) -> float:
    """The cost of one squaring, in units of one outcome of a sparse row."""
    return 20.0 + float(states) * states * (3 + states / 16)


@routine
def sweep_cost(table: Table, phase: int) -> float:
    """The cost of one expectation for every cell of a phase, in the units of `squaring_cost`."""
    outcomes = phase_size(table, phase)
    return min(outcomes, WIDE_ROW * table.states * table.actions + outcomes / 4)


@routine
def action_range(table: Table, plan: Plan, segment: int, state: int) -> tuple[int, int]:
    """The actions that the plan may take."""
    if plan.weights.size:
        return 0, table.actions
    action = plan.actions[segment, state] + 0
    return action, action + 1


@routine
def action_weight(plan: Plan, segment: int, state: int, action: int) -> float:
    """The probability of an action within `action_range`."""
    return plan.weights[segment, state, action] if plan.weights.size else 1.0


@routine
def fill_chain(table: Table, phase: int, plan: Plan, segment: int, chain: Floats) -> None:
    """Write the S x S transition matrix of one segment into `chain`."""
    for s in range(table.states):
        for t in range(table.states):
            chain[s, t] = 0.0
        first, last = action_range(table, plan, segment, s)
        for a in range(first, last):
            weight, cell = action_weight(plan, segment, s, a), (phase * table.states + s) * table.actions + a
            for i in range(table.offsets[cell], table.offsets[cell + 1]):
                chain[s, table.next_state[i]] += weight * table.probability[i]


@routine
def square(chain: Floats, result: Floats) -> None:
    """result = chain @ chain, with its rows renormalised so that rounding cannot compound."""
    size = chain.shape[0]
    if size == 3:  # the commonest sizes as constants, so that their loops are unrolled
        _square_small(chain, result, 3)
    elif size == 4:
        _square_small(chain, result, 4)
    elif size < 12:
        _square_small(chain, result, size)
    else:
        _square_large(chain, result)


@inlined
def _square_small(chain: Floats, result: Floats, size: int) -> None:
    for s in range(size):
        total = 0.0
        for t in range(size):
            entry = 0.0
            for m in range(size):
                entry += chain[s, m] * chain[m, t]
            result[s, t] = entry
            total += entry
        _renormalise(result, s, size, total)


@vector_routine
def _square_large(chain: Floats, result: Floats) -> None:
    size = chain.shape[0]
    for s in range(size):
        for t in range(size):
            result[s, t] = 0.0
        for m in range(0, size - 3, 4):  # four rows at a time, to spare loads and stores of the result
            p, q, r, u = chain[s, m], chain[s, m + 1], chain[s, m + 2], chain[s, m + 3]
            if p + q + r + u > 0:
                w, x, y, z = chain[m], chain[m + 1], chain[m + 2], chain[m + 3]
                for t in range(size):
                    result[s, t] += p * w[t] + q * x[t] + r * y[t] + u * z[t]
        for m in range(size - size % 4, size):
            for t in range(size):
                result[s, t] += chain[s, m] * chain[m, t]
        total = 0.0
        for t in range(size):
            total += result[s, t]
        _renormalise(result, s, size, total)


@inlined
def _renormalise(chain: Floats, s: int, size: int, total: float) -> None:
    scale = 1 / total
    for t in range(size):
        chain[s, t] = chain[s, t] * scale if chain[s, t] > NEGLIGIBLE else 0.0


@vector_routine
def compose(chain: Floats, first: Floats, then: Floats, result: Floats) -> None:
    """result = first + chain @ then: what one stretch earns, and what follows it."""
    for s in range(first.size):
        total = 0.0
        for t in range(first.size):
            total += chain[s, t] * then[t]
        result[s] = first[s] + total


@routine
def assign(target: Floats, source: Floats) -> None:
    """target[:] = source, without the overlap checks that make a slice assignment slow to compile."""
    for i in range(source.size):
        target[i] = source[i]


@inlined
def expected_change(table: Table, cell: int, values: Floats, base: float) -> float:
    """E[values(next state)] - base. Summing differences keeps probabilities of order 1/H exact."""
    first, last, total = np.uint64(table.offsets[cell]), np.uint64(table.offsets[cell + 1]), 0.0
    if last - first >= WIDE_ROW:
        return _wide_change(table.probability[first:last], table.next_state[first:last], values, base)
    for i in range(first, last):  # unsigned indices need no test for a count from the end
        total += table.probability[i] * (values[np.uint64(table.next_state[i])] - base)
    return total


@vector_routine
def _wide_change(probability: Floats, next_state: Ints, values: Floats, base: float) -> float:
    total, strays = 0.0, 1
    if next_state.size == values.size:  # most likely every state in order, which needs no gather
        strays = 0
        for t in range(values.size):
            total += probability[t] * (values[t] - base)
            strays |= next_state[t] ^ t
    if strays:
        total = 0.0
        for i in range(next_state.size):
            total += probability[i] * (values[np.uint64(next_state[i])] - base)
    return total
