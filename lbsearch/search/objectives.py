"""What the search maximises."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from lbsearch.measurement.cohort import Reading
from lbsearch.measurement.growth import Growth


@dataclass(frozen=True)
class Objective:
    """Both functions also take the yardstick."""

    value: Callable[[Growth, float], float]
    ceiling: Callable[[Reading, float], float] | None = None  # an upper limit, from the top horizon alone


def _hardness(top: Reading, yardstick: float) -> float:
    return math.log(top.coefficient[0] / yardstick) if yardstick else math.inf


def _guarded_exponent(growth: Growth, yardstick: float) -> float:
    """Until a construction is harder than a bandit this asks for hardness, and after that for growth."""
    slopes = (growth.coefficient_slope(half)[0] for half in (growth.lower, growth.upper))
    return min(*slopes, _hardness(growth.readings[-1], yardstick))


def _top_complexity(top: Reading, _: float) -> float:
    return top.complexity[0]


OBJECTIVES = {
    "exponent": Objective(_guarded_exponent, _hardness),
    "slope": Objective(lambda growth, _: growth.complexity_slope()[0]),
    "hardness": Objective(lambda growth, stick: _top_complexity(growth.readings[-1], stick), _top_complexity),
}
