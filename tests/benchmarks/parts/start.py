"""How long a command takes to start, and to compile."""

import tempfile

from parts.commands import lbsearch
from parts.tables import at_most

FIRST_RESULT = "measure one-switch --horizons 2^8,2^14,2^20 --replicates 32"


def run(seed, peers):
    print(f"\nA first result is `lbsearch {FIRST_RESULT}`. Warm times are the best of three.")
    yield at_most("`--help`", 0.3, _best("--help"), "s")
    yield at_most("`list`", 1, _best("list"), "s")
    first = [*FIRST_RESULT.split(), "--seed", seed]
    with tempfile.TemporaryDirectory() as cache:
        cold, warm = lbsearch(*first, cache=cache).seconds, _best(*first, cache=cache)
    yield at_most("a first result on a warm cache", 3, warm, "s")
    yield at_most("compiling on a cold cache, for that result", 30, cold - warm, "s")


def _best(*arguments, cache=None):
    return min(lbsearch(*arguments, cache=cache).seconds for _ in range(3))
