"""Steps a second of UCBVI, replanning every episode at H = 256, beside rlberry's on the same MDPs.

    python -m venv peers && peers/bin/pip install rlberry==0.7.3 rlberry-scool==0.7.3
    python tests/benchmarks/ucbvi.py peers/bin/python

rlberry pins an old gymnasium, so it runs in an interpreter of its own, which is given this same file. Both
sides are timed in CPU seconds, after a warm-up. The exit status is 1 if a ratio misses its target.
"""

import argparse
import subprocess
import sys
import time

import numpy as np

HORIZON = 256
SECONDS = 2.0  # for each figure


def lazy_chain():
    """S = 4, A = 2. One action moves right and the other left, about four times an episode."""
    stay = np.eye(4)
    moves = np.stack([stay[[0, 0, 1, 2]], stay[[1, 2, 3, 3]]], axis=1)
    rewards = np.zeros((4, 2))
    rewards[0, 0], rewards[3] = 0.1, 1.0
    return (1 - 4 / HORIZON) * stay[:, None] + 4 / HORIZON * moves, rewards


def dense():
    """S = 20, A = 4. Every action can lead to every state."""
    rng = np.random.default_rng(0)
    return rng.dirichlet(np.ones(20), (20, 4)), rng.random((20, 4))


CASES = {"lazy": (lazy_chain, 200), "dense": (dense, 350)}  # the MDP, and the target ratio


def steps_a_second(play):
    """`play` plays some more episodes, and returns how many it has played in all."""
    before, start = play(), time.process_time()
    while (elapsed := time.process_time() - start) < SECONDS:
        episodes = play() - before
    return episodes * HORIZON / elapsed


def time_rlberry(transitions, rewards):
    from rlberry.envs.finite_mdp import FiniteMDP
    from rlberry_scool.agents.ucbvi import UCBVIAgent

    agent = UCBVIAgent(FiniteMDP(rewards, transitions), horizon=HORIZON, seeder=0)
    agent.set_writer(None)

    def play():
        agent._run_episode()  # `fit` would also charge rlberry for a recommendation at each call
        return agent.episode

    return steps_a_second(play)


def time_lbsearch(transitions, rewards, bonus):
    import lbsearch as lb

    env = lb.Environment(lb.MDP(transitions, rewards, horizon=HORIZON))
    run = lb.learner("ucbvi", bonus=bonus, every_episode=True).run(env, np.random.default_rng(0))

    def play():
        next(run)
        return env.episodes

    return steps_a_second(play)


def compare(interpreter):
    met = True
    print(f"{'MDP':6} {'bonus':10} {'lbsearch':>11} {'rlberry':>8} {'ratio':>6} {'target':>6}")
    for case, (build, target) in CASES.items():
        command = [interpreter, __file__, "--rlberry", case]
        theirs = float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split()[-1])
        for bonus in ("hoeffding", "bernstein"):
            ours = time_lbsearch(*build(), bonus)
            print(f"{case:6} {bonus:10} {ours:11,.0f} {theirs:8,.0f} {ours / theirs:6.0f} {target:6}")
            met &= ours / theirs >= target
    return met


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    task = parser.add_mutually_exclusive_group(required=True)
    task.add_argument("interpreter", nargs="?", help="a Python that has rlberry")
    task.add_argument("--rlberry", choices=CASES, help="time rlberry alone, in this interpreter")
    arguments = parser.parse_args()
    if arguments.rlberry:
        print(time_rlberry(*CASES[arguments.rlberry][0]()))
    else:
        sys.exit(not compare(arguments.interpreter))
