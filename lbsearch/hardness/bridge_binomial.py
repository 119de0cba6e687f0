"""The binomial bound of BRIDGE's Appendix C, for a deterministic MDP whose returns are 0 or one prize.

GORP with k = 1 counts each action's wins in m uniform episodes, and takes the action with the most. The
counts are binomial, which gives limits on the chance of each choice, and so on the chance of a wrong one.
"""

from bisect import bisect_left

import numpy as np

from lbsearch.errors import TooLarge, Undefined
from lbsearch.hardness.q_tables import reached
from lbsearch.limits import power_text
from lbsearch.mdp import MDP
from lbsearch.mdp.arrays import Flags, Floats

PERCENTILES = np.linspace(0, 1, 101)  # the counts are binned at these
NORMAL_FROM = 30  # from this m on, the bins' ends are those of a normal distribution
NEAR = 0.01  # limits on a failure that are this close are not refined
MAX_EPISODES = 10**6  # these four are BRIDGE's
MAX_WORK = 2**25  # binomial probabilities, over all m that are tried: some seconds


def binomial_samples(mdp: MDP, wins: Floats, wrong: Flags) -> int:
    """The m at which BRIDGE's limit on GORP's chance of failure is at most 1/2.

    `wins` is the uniform policy's chance of the prize, and `wrong` marks suboptimal actions, both (A, H, S).
    """
    step, state = np.nonzero(reached(mdp, ~wrong))
    chances, row = np.unique(wins[:, step, state].T.clip(0, 1), axis=0, return_inverse=True)
    targets = mdp.table.next_state.reshape(-1, mdp.states, mdp.actions)
    firsts, work = step.searchsorted(np.arange(mdp.horizon + 1)), 0

    def enough(episodes: int) -> bool:
        nonlocal work
        work += chances.size * mdp.actions * min(episodes + 1, PERCENTILES.size)
        if work > MAX_WORK:
            raise TooLarge(f"it needs more than {power_text(MAX_WORK)} binomial probabilities")
        limits, failure = np.array([_choice_limits(p, episodes) for p in chances]), np.zeros(mdp.states)
        for h in reversed(range(mdp.horizon)):
            here = slice(firsts[h], firsts[h + 1])
            later = failure[targets[mdp.table.ends.searchsorted(h, "right"), state[here]]]
            risks = np.where(wrong[:, h, state[here]].T, 1.0, later)
            failure[state[here]] = _worst_mean(risks, *limits[row[here]].swapaxes(0, 1))
        return bool(mdp.table.start @ failure <= 0.5)

    high = 1
    while not enough(high):
        if high == MAX_EPISODES:
            raise TooLarge("it needs more than 10^6 episodes for each action")
        high = min(2 * high, MAX_EPISODES)
    return bisect_left(range(high), True, lo=high // 2 + 1, key=enough)


def sole_prize(mdp: MDP, best: Floats) -> float:
    """The one return other than 0, given Q* (A, H, S)."""
    seen = reached(mdp, np.ones(best.shape, bool))
    prize = float(best[:, seen].max())
    rewards = mdp.table.mean_reward.reshape(-1, mdp.states, mdp.actions)
    paid = rewards[mdp.table.ends.searchsorted(np.arange(mdp.horizon), "right")][seen]
    if prize <= 0 or not np.isin(paid, (0, prize)).all():
        raise Undefined("it is for MDPs that pay one prize or nothing")
    return prize


def _choice_limits(wins: Floats, episodes: int) -> tuple[Floats, Floats]:
    """The least and the most chance that each action has the most wins.

    As in BRIDGE's code, the bins leave out a count of 0, and upper limits that sum to less than 1 are raised.
    """
    from scipy.stats import binom, norm  # slow to import

    p = wins[:, None]
    if episodes < NORMAL_FROM:
        ends = np.broadcast_to(np.arange(episodes + 1), (wins.size, episodes + 1))
    else:
        inner = episodes * p + np.sqrt(episodes * p * (1 - p)) * norm.ppf(PERCENTILES[1:-1])
        ends = np.hstack([0 * p, np.floor(inner).clip(0, episodes), 0 * p + episodes])
    below = np.asarray(binom.cdf(ends, episodes, p[:, None]))  # (whose count, whose bins, end)
    own = np.arange(wins.size)
    in_bin = np.diff(below[own, own])
    below[own, own] = 1
    others = below.prod(axis=0)
    low, high = (in_bin * others[:, :-1]).sum(axis=1), (in_bin * others[:, 1:]).sum(axis=1)
    return low, np.minimum(high + max(1 - high.sum(), 0), 1)


def _worst_mean(risks: Floats, low: Floats, high: Floats) -> Floats:
    """For each row, the largest mean risk of a distribution that lies between the limits."""
    least, most = (low * risks).sum(axis=1), np.minimum((high * risks).sum(axis=1), risks.max(axis=1))
    order = np.argsort(-risks, axis=1)
    room, ranked = (np.take_along_axis(values, order, axis=1) for values in (high - low, risks))
    given = np.minimum(room.cumsum(axis=1), 1 - low.sum(axis=1, keepdims=True))
    return np.where(most - least > NEAR, least + (np.diff(given, prepend=0) * ranked).sum(axis=1), most)
