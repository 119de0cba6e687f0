"""A whole measurement, against the time in which rlberry would play its episodes."""

import subprocess
from functools import partial

import ucbvi

import lbsearch as lb
from parts.clocks import cpu_seconds
from parts.tables import at_least, duration, figure, heading, line, without_peers

WORK = "a measurement (5 horizons up to 1024, 64 replicates) against rlberry"


def run(seed, peers):
    if not peers:
        yield without_peers(WORK)
        return
    measure = partial(
        lb.measure, "one-switch", [64, 128, 256, 512, 1024], replicates=64, seed=seed, workers=0
    )
    steps = sum(row["episodes"] * row["horizon"] for row in measure().rows("replicates"))
    ours = cpu_seconds(measure)
    rate = float(subprocess.check_output([peers, ucbvi.__file__, "--rlberry", "lazy"]).split()[-1])
    heading("Steps in the reported runs", "lbsearch", "rlberry's steps a second", "rlberry, scaled")
    line(float(steps), duration(ours), rate, duration(steps / rate))
    sample = f"scaled from {figure(ucbvi.SECONDS)} s of its UCBVI on a lazy chain, S = 4, H = {ucbvi.HORIZON}"
    yield at_least(WORK, 1000, steps / rate / ours, remark=sample)
