"""Compile learners in one worker while the main process compiles the solver. They meet in the cache."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from lbsearch.env import Briefing, Environment, Learner
from lbsearch.mdp import MDP


def precompile(learners: Sequence[Learner]) -> None:
    """Take a few recommendations from each episodic learner, on two coins."""
    arms = [[(p, 0, 0.5), (1 - p, 0, 0)] for p in (0.3, 0.7)]
    coins = [MDP.from_outcomes([order], 2) for order in (arms, arms[::-1])]
    for learner in learners:
        env = Environment(coins[0], Briefing(0.1, 0.1, 0.0, 1.0), granted={"candidates": coins})
        if env.setting in learner.settings:
            list(islice(learner.run(env, np.random.default_rng(0)), 3))
