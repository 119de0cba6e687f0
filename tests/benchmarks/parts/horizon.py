"""What a long horizon costs, in the engine and in a whole measurement."""

from functools import partial

import numpy as np

import lbsearch as lb
from lbsearch.measurement.portfolio import Portfolio
from lbsearch.plugin.registry import Registry
from lbsearch.questions.question import EPISODIC_PAC
from parts.clocks import best_seconds
from parts.models import KINDS, arrays
from parts.stepping import walking_seconds
from parts.tables import at_least, at_most, duration, heading, line

HORIZONS = 2**10, 2**30
MODELS = 8  # of each kind, since the number of switches varies


def run(seed, peers):
    heading("Work", "H = 2^10", "H = 2^30", "ratio")
    for name in ("solve", "evaluate", "simulate"):
        ratios = {
            kind: _ratio(f"{name}, {MODELS} {kind} models", partial(_engine_call, name, seed, kind))
            for kind in KINDS
        }
        yield _worst(f"{name} at S = 4, H = 2^30 against 2^10", 5, ratios)
    ratios = {
        learner: _ratio(f"measure one-switch, {learner}", partial(_measurement, learner, seed))
        for learner in Portfolio(Registry(), EPISODIC_PAC, "none").defaults(informed=False)
    }
    yield _worst("a measurement at H = 2^30 against 2^10, each default learner", 4, ratios)
    gain = min(_gain_over_stepping(seed, kind) for kind in KINDS)
    yield at_least("simulate 1000 episodes at S = 4, H = 2^20, against a compiled loop", 1000, gain)


def _ratio(work, call_at):
    call_at(HORIZONS[0])()
    short, long = (best_seconds(call_at(horizon)) for horizon in HORIZONS)
    line(work, duration(short), duration(long), long / short)
    return long / short


def _worst(work, limit, ratios):
    return at_most(work, limit, max(ratios.values()), remark=f"worst: {max(ratios, key=ratios.get)}")


def _engine_call(name, seed, kind, horizon):
    mdps = [lb.MDP(*arrays(seed + i, kind, 4, horizon), horizon) for i in range(MODELS)]
    cases = [(mdp,) if name == "solve" else (mdp, lb.solve(mdp).policy) for mdp in mdps]
    options = {"seed": np.random.default_rng(seed)} if name == "simulate" else {}
    return lambda: [getattr(lb, name)(*case, **options) for case in cases]


def _measurement(learner, seed, horizon):
    return partial(
        lb.measure, "one-switch", [horizon], learners=[learner], replicates=64, seed=seed, workers=0
    )


def _gain_over_stepping(seed, kind):
    transitions, rewards = arrays(seed, kind, 4, 2**20)
    rule = rewards.argmax(axis=1)
    mdp, policy = lb.MDP(transitions, rewards, 2**20), lb.Policy.stationary(rule)
    ours = best_seconds(partial(lb.simulate, mdp, policy, 1000, np.random.default_rng(seed)))
    return walking_seconds(transitions, rule, 1000, 2**20) / ours
