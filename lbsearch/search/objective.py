"""The class that objectives extend, and what they are told of a trial."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from lbsearch.mdp import Floats
from lbsearch.measurement.estimate import Estimate
from lbsearch.measurement.growth import Growth
from lbsearch.plugin import Plugin


@dataclass(frozen=True)
class Trial:
    """One member of the family, with the best learner's estimate, or a certified bound, at each point."""

    parameters: dict[str, Any]
    positions: Sequence[float]  # on the axis
    yardstick: float  # 0 where there is none
    estimates: Sequence[Estimate] = ()
    bounds: Sequence[float | None] = ()

    @cached_property
    def growth(self) -> Growth:
        return Growth(self.positions, self.estimates)


class Objective(Plugin):
    """What a search maximises.

    If it has a `ceiling`, each trial's top point is run first, and a trial that cannot reach the median is
    pruned. The others get a `value`. So do the finalists, again, on fresh seeds and with a bootstrap.
    """

    _kind = "objective"
    uses_bounds: ClassVar[bool] = False  # certified bounds, in place of the learners' estimates
    needs_slope: ClassVar[bool] = True  # and so two points or more

    @abstractmethod
    def value(self, trial: Trial) -> Floats | float:
        """A number, or an array like an estimate's: the value, and then that of each resample."""

    def ceiling(self, top: Trial) -> float:
        """An upper limit on the value, from the top point alone."""
        return float("inf")

    def best(self, trials: Sequence[Trial]) -> int:
        """The place of the first best of these. It is asked only under `uses_bounds`, without noise."""
        return int(np.argmax([np.ravel(self.value(trial))[0] for trial in trials]))
