from dataclasses import dataclass

import lbsearch as lb

FISHING, DONE = 0, 1


@dataclass(frozen=True)
class Fishing(lb.Family):
    """Try a bait at each step until a fish bites, which pays 1.

    A fish bites with probability `bites` / H, and `edge` times as often for one hidden bait.
    """

    name = "fishing"
    exponents = {"": 0}
    held_out = (2**24, 2**30)

    bites: float = lb.parameter(0.5, low=0.1, high=4.0, log=True)
    edge: float = lb.parameter(2.0, low=1.2, high=4.0)
    baits: int = 3

    def size(self, horizon):
        return self.baits

    def instance(self, horizon, index):
        rates = [self.bites / horizon * (self.edge if bait == index else 1) for bait in range(self.baits)]
        if max(rates) > 1:
            raise lb.Infeasible("a fish would bite more than once a step")
        casts = [[(rate, DONE, 1.0), (1 - rate, FISHING, 0.0)] for rate in rates]
        return lb.MDP.from_outcomes([casts, [[(1.0, DONE, 0.0)]] * self.baits], horizon, start=FISHING)
