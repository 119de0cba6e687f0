"""Run a learner by hand, and grade what it recommends."""

import numpy as np

import lbsearch as lb
from lbsearch.env.environment import Briefing


def gaps(learner, mdp, budget, seed=0, epsilon=0.05, candidates=None):
    """[(episodes, v* - value), ...] of each recommendation, until the learner stops or passes `budget`."""
    briefing = Briefing.about([mdp], epsilon)
    env = lb.Environment(mdp, briefing, seed=seed, granted={"candidates": candidates} if candidates else None)
    best, found = lb.solve(mdp).value, []
    for policy in learner.run(env, np.random.default_rng([seed, 1])):
        found.append((env.episodes, best - lb.evaluate(mdp, policy)))
        if env.episodes >= budget:
            break
    return found


def settling_times(learner, instances, budget, replicates, epsilon=0.05):
    """For each replicate, the budget from which all recommendations are epsilon-optimal, or inf."""
    times = []
    for seed in range(replicates):
        truth, settled = instances[seed % len(instances)], np.inf
        for episodes, gap in reversed(gaps(learner, truth, budget, seed, epsilon, instances)):
            if gap > epsilon:
                break
            settled = episodes
        times.append(settled)
    return np.array(times)


def complexity(*args, **options):
    """The budget at which 90% of the replicates have settled."""
    return np.quantile(settling_times(*args, **options), 0.9, method="higher")


def instances(name, horizon, **parameters):
    family = lb.family(name, **parameters)
    return [family.instance(horizon, index) for index in range(family.size(horizon))]


def signed_arms():
    """Two arms whose odds differ by 0.06. A third pays nothing, and its next state names the better."""

    def instance(best):
        arms = [[(p, 1, 1), (1 - p, 1, 0)] for p in (0.5 + 0.06 * (arm == best) for arm in range(2))]
        outcomes = [[*arms, [(1, 1 + best, 0)]], [[(1, 1, 0)]] * 3, [[(1, 2, 0)]] * 3]
        return lb.MDP.from_outcomes(outcomes, 2**30)

    return [instance(0), instance(1)]
