from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import lbsearch as lb
from lbsearch import learning
from lbsearch.learning import Arena, Stream, kernel


@dataclass(frozen=True)
class PosteriorSampling(lb.Learner):
    """Draw a model from the posterior, and play its optimal policy for a batch.

    A variant of PSRL (Osband, Russo and Van Roy 2013): the prior is on the joint law of reward and next
    state, scaled to the total reward, and the recommendation is the empirical model's best policy.
    """

    name = "posterior-sampling"
    default_for = dict.fromkeys(("pac", "mistakes", "regret"), 1)
    prior: float = lb.parameter(1.0, low=0.05, high=100.0)  # pseudo-counts of the unknown outcome

    def run(self, env: lb.Environment, rng: np.random.Generator) -> Iterator[lb.Policy]:
        stream = learning.stream(rng)
        while True:
            _explore(env.arena, stream, env.next_checkpoint, self.prior)
            yield lb.Policy(learning.recommend(env.arena))


@kernel
def _explore(arena: Arena, rng: Stream, until: int, prior: float) -> None:
    while learning.spent(arena) < until:
        episodes = learning.batch_size(arena, until, 1.0)
        seen = learning.tally(arena)
        model = learning.posterior_model(rng, seen, arena.reward_floor, arena.reward_bound, prior)
        learning.play(arena, learning.plan(arena, model), episodes)
