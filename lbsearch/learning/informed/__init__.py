"""For learners that are given the family's instances: likelihoods, and plans that tell two apart."""

from lbsearch.learning.informed.decision_problem import Decisions, decisions
from lbsearch.learning.informed.hypotheses import Hypotheses
from lbsearch.learning.informed.likelihood import Contrasts, contrasts, log_likelihoods
from lbsearch.learning.informed.separation import distance, overlap, separating_plan

__all__ = [
    "Contrasts", "Decisions", "Hypotheses", "contrasts", "decisions", "distance", "log_likelihoods",
    "overlap", "separating_plan",
]  # fmt: skip
