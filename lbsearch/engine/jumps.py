"""How far backward induction can jump while one rule stays greedy.

Let V_0 be the current values, d their greedy rule with chain P, V_j the values after j more steps of d,
and A_j(s,a) the advantage of a over d(s) under V_j. With G = P(s,a,.) - P(s,d(s),.), expanding A in dyadic
hat functions gives, for every j in [0, 2^k],

    A_j <= max(A_0, A_{2^k}) + (1/2) sum over i = 1..k of
           max(2 A_{2^(i-1)} - A_0 - A_{2^i},  (1/2) |G P^(2^i)|_1 span(V_{2^i} - 2 V_{2^(i-1)} + V_0)).

The second argument bounds the later hats of level i, so level k does without it. A jump is the longest whose
bound stays under the slack. The kernels hold gains V_j - V_0, so that rounding scales with the jump.
"""

import math
from typing import NamedTuple

from lbsearch.engine.chains import assign, compose, expected_change, fill_chain, square
from lbsearch.engine.compiling import routine
from lbsearch.mdp.arrays import Floats, Ints, Plan, Table


class Scratch(NamedTuple):
    """The state of one induction. Arrays by cell cover the current phase."""

    rule: Plan  # d, as one segment
    vectors: Floats  # (4, S): rows VALUES, GAIN, DRIFT, SPARE
    by_cell: Floats  # (3, S A): rows ADVANTAGE, LATEST, HATS
    gains: Floats  # (levels, S) V_{2^k} - V_0
    powers: Floats  # (levels, S, S) P^(2^k)
    spread: Floats  # (levels, S A) |G P^(2^k)|_1, or -1 until it is needed
    ready: Ints  # (1,) how many powers are those of the current rule


VALUES, GAIN, DRIFT, SPARE = range(4)  # V_0; of this jump; since the cycle search's anchor; free
ADVANTAGE, LATEST, HATS = range(3)  # A_0; A at the last level; the bound's sum so far


@routine
def jump(
    table: Table, phase: int, scratch: Scratch, left: int, slack: float, certify: bool
) -> tuple[int, float]:
    """The longest jump of at most `left` steps, and its bound. Row GAIN goes from one step's to the jump's.

    Without `certify`, only the advantages at the points visited are checked.
    """
    gains, powers, gain, spare = scratch.gains, scratch.powers, scratch.vectors[GAIN], scratch.vectors[SPARE]
    assign(gains[0], gain)
    bound = _peak(table, phase, scratch, gain, True)
    if bound > slack:
        return 1, 0.0
    level = 0
    while (1 << level) < left:
        _prepare_powers(table, phase, scratch, level + 1 if certify else level)
        compose(powers[level], gains[level], gains[level], gains[level + 1])
        if certify:
            longer = _level_bound(table, phase, scratch, level + 1, slack)
        else:
            longer = _peak(table, phase, scratch, gains[level + 1], False)
        if longer > slack:
            break
        level, bound = level + 1, max(bound, longer)
    covered = (1 << level) >= left
    if (1 << level) > left:
        level -= 1
    length = 1 << level
    assign(gain, gains[level])
    for digit in range(level - 1, -1, -1):  # finish the phase, or bisect for the switch
        if not covered and (certify or bound > slack / 2):
            break
        if length + (1 << digit) <= left:
            compose(powers[digit], gains[digit], gain, spare)
            longer = bound if covered else _peak(table, phase, scratch, spare, False)
            if longer <= slack:
                length, bound = length + (1 << digit), max(bound, longer)
                assign(gain, spare)
    return length, bound


@routine
def _prepare_powers(table: Table, phase: int, scratch: Scratch, top: int) -> None:
    for level in range(scratch.ready[0], top + 1):
        if level == 0:
            fill_chain(table, phase, scratch.rule, level, scratch.powers[0])
        else:
            square(scratch.powers[level - 1], scratch.powers[level])
        for cell in range(scratch.spread.shape[1]):
            scratch.spread[level, cell] = -1.0
        scratch.ready[0] = level + 1


@routine
def _peak(table: Table, phase: int, scratch: Scratch, gain: Floats, begin: bool) -> float:
    """The largest advantage after a gain. `begin` starts the bound's sums there."""
    peak, by_cell = 0.0, scratch.by_cell
    for s in range(table.states):
        row, chosen = (phase * table.states + s) * table.actions, scratch.rule.actions[0, s]
        own = expected_change(table, row + chosen, gain, gain[s])
        for a in range(table.actions):
            if a != chosen:
                cell = s * table.actions + a
                advantage = by_cell[ADVANTAGE, cell] + (expected_change(table, row + a, gain, gain[s]) - own)
                peak = max(peak, advantage)
                if begin:
                    by_cell[LATEST, cell], by_cell[HATS, cell] = advantage, 0.0
    return peak


@routine
def _level_bound(table: Table, phase: int, scratch: Scratch, level: int, slack: float) -> float:
    """The bound over 2^level steps. It also adds this level to the sums, for the next."""
    gain, by_cell, lowest, highest = scratch.gains[level], scratch.by_cell, math.inf, -math.inf
    for s in range(table.states):
        bend = gain[s] - 2 * scratch.gains[level - 1, s]
        lowest, highest = min(lowest, bend), max(highest, bend)
    curvature, peak = highest - lowest, 0.0
    for s in range(table.states):
        row, chosen = (phase * table.states + s) * table.actions, scratch.rule.actions[0, s]
        own = expected_change(table, row + chosen, gain, gain[s])
        for a in range(table.actions):
            if a == chosen:
                continue
            cell = s * table.actions + a
            first = by_cell[ADVANTAGE, cell]
            last = first + (expected_change(table, row + a, gain, gain[s]) - own)
            first_hat = 2 * by_cell[LATEST, cell] - first - last
            bound = max(first, last) + by_cell[HATS, cell] + max(first_hat, 0.0) / 2
            if bound > slack:
                return bound
            later_hats = curvature  # |G P^n|_1 <= 2 will do while it takes little of the margin
            if 256 * curvature > slack - bound:
                if scratch.spread[level, cell] < 0:
                    scratch.spread[level, cell] = _spread(table, row + a, row + chosen, scratch, level)
                later_hats *= scratch.spread[level, cell] / 2
            by_cell[LATEST, cell] = last
            by_cell[HATS, cell] += max(first_hat, later_hats) / 2
            peak = max(peak, bound)
    return peak


@routine
def _spread(table: Table, cell: int, other: int, scratch: Scratch, level: int) -> float:
    """The L1 distance between the laws of the state 2^level steps after two cells."""
    difference, power = scratch.vectors[SPARE], scratch.powers[level]
    for t in range(table.states):
        difference[t] = 0.0
    for source, sign in ((cell, 1.0), (other, -1.0)):
        for i in range(table.offsets[source], table.offsets[source + 1]):
            weight, middle = sign * table.probability[i], table.next_state[i]
            for t in range(table.states):
                difference[t] += weight * power[middle, t]
    total = 0.0
    for t in range(table.states):
        total += abs(difference[t])
    return total
