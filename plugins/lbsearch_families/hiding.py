"""What constructions hide in an instance."""

from collections.abc import Sequence

import lbsearch as lb


def hidden_actions(index: int, actions: int, states: int) -> list[int]:
    """One action for each state: the digits of an index below actions^states."""
    return [int(index) // actions**place % actions for place in range(states)]


def coin_bias(margin: float, epsilon: float) -> float:
    """How far above 1/2 the hidden coin's odds are."""
    if margin * epsilon > 0.5:
        raise lb.Infeasible("margin x epsilon is added to odds of 1/2, so it must be at most 1/2")
    return margin * epsilon


def needle(odds: Sequence[float], horizon: int, prize: float = 1.0) -> lb.MDP:
    """A plain bandit: the first action pays `prize` with its odds, and nothing follows."""
    if max(odds) > 1:
        raise lb.Infeasible("an arm's odds exceed 1")
    arms = [[(p, 1, prize), (1 - p, 1, 0)] for p in odds]
    return lb.MDP.from_outcomes([arms, [[(1, 1, 0)]] * len(arms)], horizon)
