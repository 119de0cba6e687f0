"""Log-log slopes of a ladder of readings."""

import math
from collections.abc import Sequence

import numpy as np

from lbsearch.mdp.arrays import Floats
from lbsearch.measurement.cohort import Reading
from lbsearch.measurement.result import Interval, Slopes

ALL = slice(None)


class Growth:
    """Slopes are arrays like a reading's: the estimate first, and then any bootstrap values."""

    def __init__(self, axis: Sequence[float], readings: Sequence[Reading]):
        self.axis, self.readings = list(axis), list(readings)
        self.lower, self.upper = halves(len(axis))

    def censored(self, part: slice = ALL) -> bool:
        return any(reading.limit for reading in self.readings[part])

    def complexity_slope(self, part: slice = ALL) -> Floats:
        return fit(self.axis[part], [reading.complexity for reading in self.readings[part]])

    def coefficient_slope(self, part: slice = ALL) -> Floats:
        return fit(self.axis[part], [reading.coefficient for reading in self.readings[part]])

    @property
    def exponent(self) -> Interval:
        """The smaller of N's and C's slopes on the upper half."""
        return self._reported(
            np.minimum(self.complexity_slope(self.upper), self.coefficient_slope(self.upper)), self.upper
        )

    @property
    def slopes(self) -> Slopes:
        return Slopes(
            plain=self._reported(self.complexity_slope(), ALL),
            complexity_lower=self._reported(self.complexity_slope(self.lower), self.lower),
            complexity_upper=self._reported(self.complexity_slope(self.upper), self.upper),
            coefficient_lower=self._reported(self.coefficient_slope(self.lower), self.lower),
            coefficient_upper=self._reported(self.coefficient_slope(self.upper), self.upper),
        )

    def _reported(self, slope: Floats, part: slice) -> Interval:
        return Interval() if len(self.axis) < 2 or self.censored(part) else interval(slope)


def halves(rungs: int) -> tuple[slice, slice]:
    half = max((rungs + 1) // 2, 2)  # an odd ladder's halves share its middle
    return slice(half), slice(-half, None)


def fit(axis: Sequence[float], values: Sequence[Floats]) -> Floats:
    """The least-squares slope of ln value on ln axis, for each column."""
    x = np.log(np.array(axis, float))
    x -= x.mean()
    return (x[:, None] * np.log(np.broadcast_arrays(*values))).sum(axis=0) / ((x * x).sum() or 1)


def interval(values: Floats) -> Interval:
    """The estimate values[0], and the central 95% of the bootstrap values, widened if need be to hold it."""
    low, high = np.quantile(values, [0.025, 0.975])
    return Interval(estimate=values[0], low=min(low, values[0]), high=max(high, values[0]))


def yardstick(states: int, actions: int, delta: float) -> float:
    """Y: more than the coefficient of a plain bandit with this many arms."""
    return states * actions * math.log(states * actions / delta)
