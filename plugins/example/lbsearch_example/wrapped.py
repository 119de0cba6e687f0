from dataclasses import dataclass

import lbsearch as lb
from lbsearch_example.agent import QAgent


@dataclass(frozen=True)
class GymAgent(lb.Learner):
    """A Q-learning agent that was written for Gymnasium."""

    name = "gym-agent"
    max_horizon = 64  # it takes every step, so its cost is linear in H
    max_steps = 2**18  # and in the budget; a run is censored here

    exploration: float = 0.5

    def run(self, env, rng):
        agent = QAgent(env.to_gymnasium(), self.exploration, seed=rng.integers(2**32))
        while True:
            agent.learn(env.next_checkpoint - env.episodes)
            yield lb.Policy.stationary([agent.predict(state) for state in range(env.states)])
