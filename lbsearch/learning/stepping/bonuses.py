"""The options that learners with a bonus share, and the units in which they apply a paper's formula."""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from lbsearch.engine import routine
from lbsearch.env import Environment, Learner
from lbsearch.errors import InputError


class Units(NamedTuple):
    """Divided by `unit`, a reward lies in [low, high], of width 1, and a value in reach x [low, high]."""

    unit: float
    low: float
    high: float
    reach: float  # stands for H wherever a bonus has it as the range of the values
    scale: float  # multiplies the bonus


class SteppingLearner(Learner):
    """A learner that plays every step, and so costs episodes x H."""

    max_horizon = 2**14
    max_steps: ClassVar[int] = 2**25


@dataclass(frozen=True)
class BonusLearner(SteppingLearner):
    """A stepping learner from a paper. A subclass gives `scale` its practical default.

    By default the range of the values is that of an episode's total reward, where the papers have H, and the
    bonus is multiplied by `scale`. No theorem covers that. `published` restores both H and a scale of 1.
    """

    scale: float = 1.0
    published: bool = False
    dense_rewards: bool = False  # with `published`: promises that no step pays over 1/H of the reward bound

    def __post_init__(self) -> None:
        if self.dense_rewards and not self.published:
            raise InputError(
                f"{self.name}: dense_rewards applies to the published constants; set published too"
            )
        if self.published:
            if self.scale not in (type(self).scale, 1):
                raise InputError(f"{self.name}: scale is {self.scale}, but published fixes it at 1; drop one")
            object.__setattr__(self, "scale", 1.0)  # so that the result records the scale that ran

    def units(self, env: Environment) -> Units:
        """The units that these options give in `env`."""
        width = env.reward_bound - env.reward_floor
        unit = width / env.horizon if self.dense_rewards else width
        reach = float(env.horizon if self.published else 1)
        return Units(unit, env.reward_floor / width, env.reward_bound / width, reach, float(self.scale))


@routine
def iterated_log(visits: float) -> float:
    """ln ln max(n, e): the price of an interval that holds for all n at once."""
    return math.log(math.log(max(visits, math.e)))
