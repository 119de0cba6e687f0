"""The arrays that every learner with a bonus sets up."""

from typing import NamedTuple

from lbsearch.env import Environment
from lbsearch.learning.stepping.bonuses import Units
from lbsearch.learning.stepping.counts import Counts, Episode, new_counts, new_episode
from lbsearch.learning.stepping.sweeps import BackwardPass, new_sweep


class Workspace(NamedTuple):
    """What a kernel needs to play, count and plan."""

    units: Units
    counts: Counts
    episode: Episode
    sweep: BackwardPass


def new_workspace(env: Environment, units: Units, per_step: bool = False, spread: bool = False) -> Workspace:
    """With counts of nothing yet, and every cell optimistic."""
    counts = new_counts(env, per_step, units.unit)
    return Workspace(units, counts, new_episode(env), new_sweep(env, counts, units, spread))
