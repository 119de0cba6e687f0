from collections.abc import Sequence
from dataclasses import dataclass

import lbsearch as lb
from lbsearch_families.ladders import set_horizons


@dataclass(frozen=True)
class Unnormalised(lb.Transform):
    """Multiply every reward by H^`power`, and keep epsilon as it is. At power 1 this adds 2 to the exponent.

    It does so on a base whose gaps follow its `epsilon` field, which is told epsilon / H^`power`. A base with
    fixed gaps gets no harder than it is to identify.
    """

    name = "unnormalised"
    max_episodes = 10**14

    power: float = lb.parameter(1.0, low=0.0, high=1.0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if max(self.base.horizons) > 512:  # H^2 episodes are needed
            set_horizons(self, (16, 32, 64, 128), (256, 512))

    def size(self, horizon: int) -> int:
        return self._finer(horizon).size(horizon)

    def phases(self, horizon: int) -> Sequence[int]:
        return self._finer(horizon).phases(horizon)

    def instance(self, horizon: int, index: int) -> lb.MDP:
        table, scale = self._finer(horizon).instance(horizon, index).table, horizon**self.power
        scaled = table._replace(reward=scale * table.reward, mean_reward=scale * table.mean_reward)
        return lb.MDP.from_table(scaled)

    def _finer(self, horizon: int) -> lb.Family:
        return lb.filled(self.base, epsilon=self.base.epsilon / horizon**self.power)
