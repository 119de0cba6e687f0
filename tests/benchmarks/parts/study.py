"""The first study: from a cold cache, on one worker and on two, and trial by trial."""

import cProfile
import gc
import tempfile
import time
from functools import partial
from pathlib import Path

from numba.core.dispatcher import Dispatcher

from parts.clocks import cpu_seconds
from parts.commands import FIRST_STUDY, lbsearch
from parts.searches import search
from parts.tables import at_least, at_most, duration, heading, line

TRIALS = 12


def run(seed, peers):
    heading("Cache", "workers", "time", "peak MiB, all processes")
    with tempfile.TemporaryDirectory() as folder:
        cold, two, one = (_optimize(seed, folder, *case) for case in (("cold", 2), ("warm", 2), ("warm", 1)))
    yield at_most("the first study on two workers, from a cold cache", 60, cold.seconds, "s")
    yield at_most("its memory, over all processes", 1024, max(cold.memory, two.memory) / 2**20, "MiB")
    yield at_least("two workers against one, on the first study", 1.7, one.seconds / two.seconds)
    trials = partial(search, FIRST_STUDY, trials=TRIALS, seed=seed)
    search(FIRST_STUDY, trials=1)
    seconds = cpu_seconds(trials)
    yield at_most("a trial of the first study", 1, seconds / TRIALS, "CPU s", f"the mean of {TRIALS}")
    share = 100 * _kernel_seconds(trials) / seconds
    yield at_least("its share in kernels", 50, share, "%", "with the passing of their arguments")


def _optimize(seed, folder, state, workers):
    options = "--seed", seed, "--workers", workers, "--out", Path(folder, f"{state}-{workers}")
    cost = lbsearch("optimize", FIRST_STUDY, *options, cache=folder)
    line(state, workers, duration(cost.seconds), cost.memory / 2**20)
    return cost


def _kernel_seconds(call):
    """A profiler slows the Python around the kernels, and leaves their own time as it is."""
    kinds = Dispatcher.__subclasses__()
    kernels = {id(one.py_func.__code__) for one in gc.get_objects() if type(one) in kinds}
    began = time.monotonic()
    with cProfile.Profile() as profile:
        busy = cpu_seconds(call) / (time.monotonic() - began)  # the profiler reads the wall clock
    return busy * sum(entry.inlinetime for entry in profile.getstats() if id(entry.code) in kernels)
