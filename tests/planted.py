"""A learner as a user would write it, and flaws to plant in it."""

import math
from dataclasses import dataclass

import lbsearch as lb
from lbsearch import learning


@dataclass(frozen=True)
class Mine(lb.Learner):
    """Optimism in Bernstein intervals.

    With the flaw "bonus" they widen with H, with "warm-up" it first wastes sqrt(H) episodes, and with
    "stationary" it recommends only its first rule.
    """

    name = "mine"
    flaw: str = "none"

    def run(self, env, rng):
        wider = env.horizon**0.5 if self.flaw == "bonus" else 1
        if self.flaw == "warm-up":
            env.rollout(lb.Policy.stationary([0] * env.states), math.isqrt(env.horizon))
        while True:
            until = env.next_checkpoint
            cells = env.states * env.actions
            _explore(env.arena, until, wider * math.log(cells * (1 + math.log(until)) / env.delta))
            policy = lb.Policy(learning.recommend(env.arena))
            yield lb.Policy.stationary(policy.at(0)) if self.flaw == "stationary" else policy


@learning.kernel
def _explore(arena, until, log_term):
    while learning.spent(arena) < until:
        model = learning.optimistic_model(
            learning.tally(arena), arena.reward_floor, arena.reward_bound, log_term
        )
        learning.play(arena, learning.plan(arena, model), learning.batch_size(arena, until, 1.0))


@lb.hookimpl
def lbsearch_learners():
    return [Mine]
