"""What a small needle does to a construction at one horizon, for each unit of x. It is one backward pass."""

from typing import NamedTuple

import numpy as np

from lbsearch.discovery.grammar import (
    ACTIONS,
    ALWAYS,
    EVERY_STEP,
    ONE_STEP,
    STATES,
    Shape,
    Tables,
    first_steps,
    numbers,
)
from lbsearch.engine.compiling import kernel
from lbsearch.mdp import Floats, Ints

TIE = 1e-11  # relative
DISCOUNTED_LENGTH = 5  # horizons that stand for a trajectory without end
# The planning problems. The three gains are for a needle at the first, middle and last of its steps.
VALUE, GAINS, SHARE, ECHO, VISITS, TOTAL, PROBLEMS = 0, 1, 4, 5, 6, 7, 8


class Effect(NamedTuple):
    gain: float  # in the best value, from knowing the needle; 0 if there is none
    share: float  # the most that one policy gains from all the sites
    information: float  # of one episode or query, for each unit of x^2
    room: float  # the x at which the first order is far off
    steps: int  # at which the needle can lie
    total: float  # the largest total reward
    decay: float  # the most by which a phase forgets its start, to first order and at most 1
    has_closed_form: bool  # as the prover needs: one best action in a phase, and one rate of decay


NONE = Effect(0.0, 0.0, 0.0, 0.0, 0, 0.0, 0.0, False)


@kernel
def effect(tables: Tables, shape: Shape, horizon: int, is_discounted: bool, plays_episodes: bool) -> Effect:
    counts, targets, (marked, site, raised, lowered) = tables.counts, tables.targets, tables.needle
    chances, rewards = numbers(tables, shape, horizon)
    if not counts[marked, site, 0] or np.count_nonzero(chances > 1e-9) < counts.sum():
        return NONE
    first, discount = first_steps(tables, shape, horizon), 1 - is_discounted / horizon
    ends = (0, first, horizon) if not is_discounted else (0, DISCOUNTED_LENGTH * horizon, 0)
    sites = ends[marked], (ends[marked] + ends[marked + 1] - 1) // 2, ends[marked + 1] - 1
    now, later, worth = (
        np.zeros((STATES, PROBLEMS)),
        np.zeros((STATES, PROBLEMS)),
        np.zeros((ACTIONS, PROBLEMS)),
    )
    policy, up, down = (
        np.zeros(STATES, np.int64),
        targets[marked, site, 0, raised],
        targets[marked, site, 0, lowered],
    )
    paid = rewards[marked, site, 0, raised] - rewards[marked, site, 0, lowered]
    summed, largest, total, decay, has_closed_form = 0.0, 0.0, 0.0, 0.0, True
    for phase in range(shape.phases - 1, -1, -1):
        policy[:] = 2**ACTIONS - 1  # the actions that are best at every step so far, as bits
        peeled = ends[phase + 1] - horizon if is_discounted else STATES - 1
        for step in range(ends[phase + 1] - 1, ends[phase] - 1, -1):
            for state in range(shape.states):
                for problem in range(PROBLEMS):
                    later[state, problem] = now[state, problem]
            lead = max(paid + discount * (later[up, VALUE] - later[down, VALUE]), 0.0) * (phase == marked)
            summed, largest = summed + lead, max(largest, lead)
            for state in range(shape.states):
                best = -1.0
                for action in range(ACTIONS):
                    if counts[phase, state, action]:
                        pay = most = 0.0
                        for problem in range(PROBLEMS):
                            worth[action, problem] = 0
                        for outcome in range(counts[phase, state, action]):
                            target, chance = (
                                targets[phase, state, action, outcome],
                                chances[phase, state, action, outcome],
                            )
                            pay += chance * rewards[phase, state, action, outcome]
                            most = max(most, rewards[phase, state, action, outcome] + later[target, TOTAL])
                            for problem in range(PROBLEMS):
                                worth[action, problem] += discount * chance * later[target, problem]
                        worth[action, VALUE] += pay
                        worth[action, TOTAL] = most
                        best = max(best, worth[action, VALUE])
                if phase == marked and state == site:
                    for place in range(3):
                        worth[0, GAINS + place] += lead * (shape.when != ONE_STEP or step == sites[place])
                    worth[0, SHARE] += lead
                    worth[0, ECHO] += later[up, SHARE]
                    worth[0, VISITS] += lead if shape.when == EVERY_STEP else 1
                for problem in range(PROBLEMS):  # a state without actions stays
                    now[state, problem] = (
                        (best < 0) * (1 if problem == TOTAL else discount) * later[state, problem]
                    )
                for action in range(ACTIONS):
                    is_best = counts[phase, state, action] > 0 and worth[action, VALUE] >= best * (1 - TIE)
                    if not is_best and best >= 0 and step < ends[phase + 1] - peeled:
                        policy[state] &= ~(1 << action)
                    for problem in range(PROBLEMS if counts[phase, state, action] else 0):
                        if is_best or problem >= SHARE:
                            now[state, problem] = max(now[state, problem], worth[action, problem])
            total = now[0, TOTAL] if not is_discounted or step >= ends[1] - horizon else total
        if ends[phase + 1] - ends[phase] > 1:
            rate = _decay_rate(policy, counts[phase], targets[phase], chances[phase])
            decay = max(decay, min(rate * (ends[phase + 1] - ends[phase]), 1.0) if rate >= 0 else 1.0)
            has_closed_form &= rate >= 0 and (phase != marked or policy[site] % 2 == 1)
    gain, steps = min(now[0, GAINS], now[0, GAINS + 1], now[0, GAINS + 2]), ends[marked + 1] - ends[marked]
    if gain <= TIE * now[0, VALUE]:  # the first step alone may still gain
        gain, steps = now[0, GAINS], 1
    if gain <= TIE * now[0, VALUE]:
        return NONE
    visits, share = now[0, VISITS] if plays_episodes else 1.0, now[0, SHARE]
    if shape.when == EVERY_STEP:
        visits, share = (visits if plays_episodes else largest) / summed, summed
    p, q = chances[marked, site, 0, raised], chances[marked, site, 0, lowered]
    room = min(p, q, share / now[0, ECHO] if shape.when == ALWAYS else 1.0)
    return Effect(gain, share, visits * (1 / p + 1 / q) / 2, room, steps, total, decay, has_closed_form)


@kernel
def _decay_rate(policy: Ints, counts: Ints, targets: Ints, chances: Floats) -> float:
    """1 less the policy's one eigenvalue between 0 and 1, or 0 if it has none, or -1 if it has others.

    With one, the traces of the powers fall geometrically.
    """
    moves, power, traces = np.eye(STATES), np.eye(STATES), np.zeros(4)
    for state in range(STATES):
        if not policy[state]:
            return -1
        action = 0 if policy[state] % 2 else 1
        moves[state, state] = counts[state, action] == 0
        for outcome in range(counts[state, action]):
            moves[state, targets[state, action, outcome]] += chances[state, action, outcome]
    for exponent in range(4):
        before, power = power, np.zeros_like(power)
        for i, j, k in np.ndindex(STATES, STATES, STATES):
            power[i, k] += before[i, j] * moves[j, k]
        for state in range(STATES):
            traces[exponent] += power[state, state]
    a, b, c = traces[0] - traces[1], traces[1] - traces[2], traces[2] - traces[3]
    if min(a, b, c) < -1e-14 or b > a + 1e-14 or abs(a * c - b * b) > 1e-12 * a + 1e-24:
        return -1
    return 1 - b / a if a > 1e-14 else 0
