from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import lbsearch as lb
from lbsearch.learning import elimination


@dataclass(frozen=True)
class MonteCarlo(elimination.EliminatingLearner):
    """Estimate the value of every stationary policy from total rewards (Jiang and Agarwal 2018).

    Where a stationary policy is epsilon-optimal, its sample complexity has no H in it. It departs from their
    argument by dropping policies in rounds, and by sampling a class of more than `policies`.
    """

    name = "monte-carlo"

    def run(self, env: lb.Environment, rng: np.random.Generator) -> Iterator[lb.Policy]:
        policies = elimination.policy_class(env, rng, [], self.policies)
        return elimination.eliminate(env, policies, self.scale, self.published)
