"""A check on a learner's options."""

from lbsearch.env.learner import Learner
from lbsearch.errors import InputError


def refuse_unused(learner: Learner, option: str, when: str) -> None:
    """For `__post_init__`: refuse an option that is set although it would have no effect."""
    if (value := getattr(learner, option)) != getattr(type(learner), option):
        raise InputError(f"{learner.name}: {option} is {value}, but has no effect {when}; leave it out")
