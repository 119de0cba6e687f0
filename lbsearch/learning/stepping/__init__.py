"""For learners that play every step: counts, bonuses and backward induction."""

from lbsearch.learning.stepping.brackets import Lower
from lbsearch.learning.stepping.counts import Counts, Episode
from lbsearch.learning.stepping.lookahead import random_argmax, sample_sizes, undecided_plan, walk_window
from lbsearch.learning.stepping.sweeps import BackwardPass
from lbsearch.learning.stepping.workspace import Workspace, new_workspace

__all__ = [
    "BackwardPass", "Counts", "Episode", "Lower", "Workspace", "new_workspace", "random_argmax",
    "sample_sizes", "undecided_plan", "walk_window",
]  # fmt: skip
