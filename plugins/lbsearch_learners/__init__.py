"""The built-in learners, one to a file."""

import lbsearch as lb


@lb.hookimpl
def lbsearch_learners() -> list[type]:
    return lb.discover(__name__, lb.Learner)
