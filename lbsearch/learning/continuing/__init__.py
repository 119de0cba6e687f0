"""For learners where no episode ends: confidence sets, and sampled models."""

from lbsearch.learning.continuing.confidence import (
    Confidence, Observed, bernstein_box, l1_ball, optimistic_phases,
)  # fmt: skip
from lbsearch.learning.continuing.rules import sampled_model

__all__ = ["Confidence", "Observed", "bernstein_box", "l1_ball", "optimistic_phases", "sampled_model"]
