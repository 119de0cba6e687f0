from dataclasses import dataclass

import numpy as np

import lbsearch as lb


@dataclass(frozen=True)
class OneAction(lb.Learner):
    """Hold each action for whole episodes, equally often, and recommend the one that has paid most."""

    name = "one-action"

    def run(self, env, rng):
        policies = [lb.Policy.stationary([action] * env.states) for action in range(env.actions)]
        totals = np.zeros(env.actions)
        while True:
            episodes = max((env.next_checkpoint - env.episodes) // env.actions, 1)
            totals += [env.rollout(policy, episodes).total_reward for policy in policies]
            yield policies[totals.argmax()]
