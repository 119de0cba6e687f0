"""Time and memory at ten times the trials, replicates or phases."""

import tracemalloc
from functools import partial

import numpy as np

import lbsearch as lb
from parts.clocks import best_seconds
from parts.models import arrays
from parts.searches import search
from parts.tables import at_most, duration, heading, line


def run(seed, peers):
    light = {"horizons": [2**8, 2**14, 2**20], "learners": ["posterior-sampling"], "seed": seed}
    policy = lb.Policy.stationary([0, 1, 0, 1])
    cases = {
        "trials": (12, lambda n: partial(search, None, family="bandit", replicates=10, trials=n, **light)),
        "replicates": (64, lambda n: partial(lb.measure, "one-switch", replicates=n, workers=0, **light)),
        "phases in solve": (1000, lambda n: partial(lb.solve, _phased(seed, n))),
        "phases in simulate": (1000, lambda n: partial(lb.simulate, _phased(seed, n), policy)),
        "phases in largest_total": (1000, lambda n: partial(lb.largest_total, _phased(seed, n))),
    }
    heading("Of", "number", "time", "at ten times", "peak MiB allocated", "at ten times")
    for name, (number, call_with) in cases.items():
        calls = call_with(number), call_with(10 * number)
        calls[0]()
        (short, long), (small, large) = map(best_seconds, calls), map(_peak_bytes, calls)
        line(name, number, duration(short), duration(long), small / 2**20, large / 2**20)
        time, memory = long / short, large / small
        row = at_most(f"ten times the {name}: time and memory", 12, max(time, memory))
        yield row._replace(measured=f"{time:.1f} times the time, {memory:.1f} times the memory")


def _phased(seed, phases):
    """Phases of 64 steps, each one of 16 lazy models."""
    models = lb.MDP.concatenate(lb.MDP(*arrays(seed + i, "lazy", 4, 64), 64) for i in range(16))
    return models.arrange(np.random.default_rng(seed).integers(16, size=phases), [64] * phases)


def _peak_bytes(call):
    """numba allocates through Python, so this sees the kernels' arrays too."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak
