from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import lbsearch as lb
from lbsearch import learning
from lbsearch.learning import elimination


@dataclass(frozen=True)
class MonteCarlo(lb.Learner):
    """Estimate the value of every stationary policy from total rewards (Jiang and Agarwal 2018).

    Where a stationary policy is epsilon-optimal, its sample complexity has no H in it. It departs from their
    argument by dropping policies in rounds, and by sampling a class of more than `policies`.
    """

    name = "monte-carlo"
    scale: float = lb.parameter(0.5, low=0.001, high=100.0)  # multiplies the intervals' width
    policies: int = lb.parameter(4096, low=2, high=2**20)
    published: bool = False  # rounds that halve the accuracy down to epsilon, with no `scale`

    def __post_init__(self) -> None:
        if self.published:
            learning.refuse_unused(self, "scale", "with published")

    def run(self, env: lb.Environment, rng: np.random.Generator) -> Iterator[lb.Policy]:
        policies = elimination.policy_class(env, rng, [], self.policies)
        return elimination.eliminate(env, policies, self.scale, self.published)
