"""Timing within this process. The peers' interpreter imports this too."""

import time

ENOUGH = 0.02  # seconds in one sample


def cpu_seconds(call):
    began = time.process_time()
    call()
    return time.process_time() - began


def best_seconds(call):
    """The CPU time of a call that is already compiled: the best of three samples, unless one takes long."""
    repeats = 1

    def sample():
        for _ in range(repeats):
            call()

    while (first := cpu_seconds(sample)) < ENOUGH:
        repeats *= 4
    return min([first, *(cpu_seconds(sample) for _ in range(2 if first < 1 else 0))]) / repeats
