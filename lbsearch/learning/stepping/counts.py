"""Running counts for a learner that steps, pooled within each phase or kept apart for each step."""

import math
from typing import NamedTuple

import numpy as np

from lbsearch.engine.compiling import inlined, kernel, routine
from lbsearch.env import Environment
from lbsearch.env.arena import Arena, walk
from lbsearch.errors import TooLarge
from lbsearch.limits import MAX_DENSE_ENTRIES, power_text
from lbsearch.mdp import Floats, Ints, Plan


class Counts(NamedTuple):
    """Steps that share their counts form a layer. Within one, a cell is state * actions + action."""

    unit: float  # rewards are divided by this
    layer: Ints  # (H,) each step's layer
    starts: Floats  # (S,)
    visits: Floats  # (layers, cells)
    rewards: Floats  # (layers, cells) their sum
    squares: Floats  # (layers, cells) the sum of their squares
    moves: Floats  # (layers, S, cells) by next state first, so that SIMD runs along the cells
    distinct: Ints  # (layers,) how many of `moves` are not zero
    listed: np.ndarray  # (layers, room, 2) their next states and cells, while they fit


class Episode(NamedTuple):
    """Room for the last episode played, in the order that `walk` takes."""

    states: Ints  # (H + 1,)
    actions: Ints  # (H,)
    rewards: Floats  # (H,)


def check_room(env: Environment, entries: int) -> None:
    """Refuse an environment for which one of a learner's tables would have too many entries."""
    if entries > MAX_DENSE_ENTRIES:
        raise TooLarge(
            f"with {env.states} states, {env.actions} actions and horizon {power_text(env.horizon)}, this "
            f"learner's tables pass the limit of {power_text(MAX_DENSE_ENTRIES)} entries; use a smaller MDP, "
            "or a learner such as posterior-sampling"
        )


def new_counts(env: Environment, per_step: bool = False, unit: float = 1.0) -> Counts:
    """Counts of nothing yet."""
    layers, cells = env.horizon if per_step else len(env.phases), env.states * env.actions
    check_room(env, max(layers * env.states, env.horizon) * cells)
    room = 32 + env.states * cells // 8  # past this, running over all of `moves` is quicker than the list
    layer = np.repeat(np.arange(layers), 1 if per_step else env.phases)
    visits, rewards, squares = np.zeros((3, layers, cells))
    moves, distinct = np.zeros((layers, env.states, cells)), np.zeros(layers, np.int64)
    listed = np.empty((layers, room, 2), np.uint32)
    return Counts(unit, layer, np.zeros(env.states), visits, rewards, squares, moves, distinct, listed)


def new_episode(env: Environment) -> Episode:
    """Room for one episode."""
    steps = env.horizon
    return Episode(np.zeros(steps + 1, np.int64), np.zeros(steps, np.int64), np.zeros(steps))


@kernel
def observe(arena: Arena, plan: Plan, counts: Counts, episode: Episode) -> None:
    """Play one episode, leave it in `episode`, and count it."""
    walk(arena, plan, episode.states, episode.actions, episode.rewards)
    count_steps(counts, episode, 0, arena.horizon)


@inlined
def locate_step(counts: Counts, episode: Episode, step: int) -> tuple[int, int]:
    """The layer and the cell of one of an episode's steps."""
    actions = counts.visits.shape[1] // counts.starts.size
    return counts.layer[step], episode.states[step] * actions + episode.actions[step]


@routine
def count_steps(counts: Counts, episode: Episode, first: int, last: int) -> None:
    """Count the steps first..last - 1 of an episode."""
    counts.starts[episode.states[0]] += first == 0
    for step in range(first, last):
        layer, cell = locate_step(counts, episode, step)
        reward = episode.rewards[step] / counts.unit
        counts.visits[layer, cell] += 1
        counts.rewards[layer, cell] += reward
        counts.squares[layer, cell] += reward * reward
        _add_moves(counts, layer, episode.states[step + 1], cell, 1.0)


@routine
def publish(counts: Counts, frozen: Counts, layer: int, cell: int) -> None:
    """Bring one cell of `frozen`, an older copy of `counts`, up to date."""
    frozen.visits[layer, cell] = counts.visits[layer, cell]
    frozen.rewards[layer, cell] = counts.rewards[layer, cell]
    frozen.squares[layer, cell] = counts.squares[layer, cell]
    for state in range(counts.starts.size):
        new = counts.moves[layer, state, cell] - frozen.moves[layer, state, cell]
        if new:
            _add_moves(frozen, layer, state, cell, new)


@inlined
def mean_reward(counts: Counts, layer: int, cell: int) -> float:
    """A cell's empirical mean reward; 0 if it was never visited."""
    return counts.rewards[layer, cell] / max(counts.visits[layer, cell], 1.0)


@routine
def reward_deviation(counts: Counts, layer: int, cell: int) -> float:
    """The empirical standard deviation of a cell's reward."""
    mean = mean_reward(counts, layer, cell)
    square = counts.squares[layer, cell] / max(counts.visits[layer, cell], 1.0)
    return math.sqrt(max(square - mean * mean, 0.0))


@routine
def start_mean(counts: Counts, values: Floats) -> float:
    """The mean of `values` (S,) over the start states seen, or their largest before any episode."""
    total, episodes, largest = 0.0, 0.0, -math.inf
    for state in range(values.size):
        total, episodes = total + counts.starts[state] * values[state], episodes + counts.starts[state]
        largest = max(largest, values[state])
    return total / episodes if episodes else largest


@routine
def expect(counts: Counts, layer: int, values: Floats, out: Floats) -> None:
    """Set `out` (cells,) to the empirical mean of `values` (S,) at the next state; 0 where unvisited."""
    sum_next(counts, layer, values, out, out, False)
    visits = counts.visits[layer]
    for cell in range(out.size):
        out[cell] /= max(visits[cell], 1.0)


@inlined
def sum_next(counts: Counts, layer: int, values: Floats, sums: Floats, squares: Floats, both: bool) -> None:
    """Sum `values` (S,) at the next state over each cell's visits, and with `both` their squares too."""
    moves, listed = counts.moves[layer], counts.listed[layer]
    for cell in range(sums.size):
        sums[cell] = squares[cell] = 0.0
    if counts.distinct[layer] <= listed.shape[0]:
        for i in range(counts.distinct[layer]):
            state, target = listed[i, 0], listed[i, 1]
            term = moves[state, target] * values[state]
            sums[target] += term
            if both:
                squares[target] += term * values[state]
        return
    for state in range(values.size):
        value = values[state]
        for cell in range(sums.size):
            term = moves[state, cell] * value
            sums[cell] += term
            if both:
                squares[cell] += term * value


@inlined
def _add_moves(counts: Counts, layer: int, state: int, cell: int, moves: float) -> None:
    if counts.moves[layer, state, cell] == 0:
        i = counts.distinct[layer]
        if i < counts.listed.shape[1]:
            counts.listed[layer, i, 0], counts.listed[layer, i, 1] = state, cell
        counts.distinct[layer] += 1
    counts.moves[layer, state, cell] += moves
