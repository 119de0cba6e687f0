"""A plugin file for tests: a tiny family, a cheap learner, and learners that misbehave."""

import ctypes
import os
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import lbsearch as lb


@dataclass(frozen=True)
class Coins(lb.Family):
    """One of two coins pays more often, once."""

    name = "coins"
    horizons, held_out, epsilon, max_episodes = (2, 4), (8,), 0.1, 10**4
    gap: float = lb.parameter(0.6, low=0.5, high=0.9)
    feasible_below: float = 1.0
    row_sum: float = 1.0

    def size(self, horizon):
        return 2

    def instance(self, horizon, index):
        if self.gap >= self.feasible_below:
            raise lb.Infeasible("the gap is too wide")
        chances = [0.5 + self.gap / 2 * (1 if arm == index else -1) for arm in range(2)]
        tosses = [[(chance, 1, 1.0), (self.row_sum - chance, 1, 0.0)] for chance in chances]
        return lb.MDP.from_outcomes([tosses, [[(1.0, 1, 0.0)]] * 2], horizon)


@dataclass(frozen=True)
class Taster(lb.Learner):
    """Plays each arm in turn, and stops after a few rounds."""

    name = "taster"
    rounds: int = 4

    def run(self, env, rng):
        arms = [lb.Policy.stationary([arm] * env.states) for arm in range(env.actions)]
        totals = np.zeros(len(arms))
        for turn in range(self.rounds):
            totals += [env.rollout(arm, 2**turn).total_reward for arm in arms]
            yield arms[totals.argmax()]


@dataclass(frozen=True)
class Gated(Taster):
    """Logs its process and horizon in the folder $GATE, and waits while that holds the file `shut-H`."""

    name = "gated"

    def run(self, env, rng):
        if gate := os.environ.get("GATE"):
            with Path(gate, "log").open("a") as log:
                log.write(f"{os.getpid()} {env.horizon}\n")
            while Path(gate, f"shut-{env.horizon}").exists():
                time.sleep(0.02)
        yield from super().run(env, rng)


@dataclass(frozen=True)
class Faulty(lb.Learner):
    name = "faulty"
    fault: str = "raises"

    def run(self, env, rng):
        policy = lb.Policy.stationary([0] * env.states)
        while True:
            match self.fault:
                case "raises":
                    raise KeyError("oops")
                case "never-yields":
                    env.rollout(policy)
                case "never-samples":
                    yield policy
                case "guesses":
                    yield policy
                    return
                case "exits":
                    sys.exit(3)
                case "crashes":
                    os.kill(os.getpid(), 9)
                case "loops":
                    pass
                case "holds-the-interpreter":  # as compiled code does
                    print("stuck in", os.getpid(), flush=True)
                    ctypes.PyDLL(None).sleep(1000)


@lb.hookimpl
def lbsearch_families():
    return [Coins]


@lb.hookimpl
def lbsearch_learners():
    return [Taster, Gated, Faulty]
