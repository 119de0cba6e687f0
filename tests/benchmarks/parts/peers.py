"""Backward induction by the peers, in their own interpreter. Cases and timings pass as JSON."""

import json
import sys
from contextlib import redirect_stdout
from functools import partial

from parts.clocks import best_seconds, cpu_seconds
from parts.models import arrays


def planners(transitions, rewards, steps):
    """Calls that give the values at step 0. As for lbsearch, building the model is not timed."""
    from mdptoolbox.mdp import FiniteHorizon
    from quantecon.markov import DiscreteDP, backward_induction
    from rlberry_scool.agents.dynprog import utils

    toolbox = FiniteHorizon(transitions.transpose(1, 0, 2).copy(), rewards, 1, steps)
    model = DiscreteDP(rewards, transitions, 1)
    return {
        "rlberry": lambda: utils.backward_induction(rewards, transitions, steps)[1][0],
        "pymdptoolbox": lambda: toolbox.run() or toolbox.V[:, 0],
        "QuantEcon": lambda: backward_induction(model, steps)[0][0],
    }


def time_peers(seed, kind, states, horizon):
    """For each peer, its seconds and v*. A slow one is scaled from two steps, and gives no value."""
    build, found = partial(planners, *arrays(seed, kind, states, horizon)), {}
    whole = build(horizon)
    for name, short in build(2).items():  # rlberry's last step alone reads no transitions
        estimate = min(cpu_seconds(short) for _ in range(2)) * horizon / 2  # the first call compiles
        plan = whole[name]
        found[name] = (estimate, None) if estimate > 0.25 else (best_seconds(plan), plan()[0])
    return found


if __name__ == "__main__":
    with redirect_stdout(sys.stderr):  # pymdptoolbox prints warnings
        timings = [time_peers(*case) for case in json.loads(sys.argv[1])]
    print(json.dumps(timings))
