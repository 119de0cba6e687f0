from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import lbsearch as lb
from lbsearch import learning


@dataclass(frozen=True)
class PlugIn(lb.Learner):
    """Query every phase, state and action equally often, and recommend the empirical model's best policy.

    Under a discount this is minimax optimal (Azar, Munos and Kappen 2013).
    """

    name = "plug-in"
    needs = ("generative",)
    settings = ("episodic", "discounted", "average")
    default_for = {"pac": 1}

    def run(self, env: lb.Environment, rng: np.random.Generator) -> Iterator[lb.Policy]:
        turn = rng.permutation(len(env.phases) * env.states * env.actions)
        done = np.zeros(turn.size, np.int64)
        while True:
            rounds, rest = divmod(env.next_checkpoint, turn.size)
            learning.query(env.arena, (wanted := rounds + (turn < rest)) - done)
            done = wanted
            if env.discount is None:
                yield lb.Policy(learning.recommend(env.arena))
            else:
                yield lb.Policy(learning.recommend_rule(env.arena, env.discount))
