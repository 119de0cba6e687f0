"""One family at one horizon: its checked instances and their optimal values."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate

import numpy as np

from lbsearch.engine.planning import solve
from lbsearch.errors import InputError
from lbsearch.limits import MAX_STEPS, whole
from lbsearch.mdp.model import MDP
from lbsearch.plugin import fields
from lbsearch.plugin.base import Family
from lbsearch.plugin.blame import blaming
from lbsearch.plugin.environment import Briefing

PROBES = 16  # instances that are checked before any learner runs
KEPT_OUTCOMES = 2**23  # instances are kept while they hold no more than this in all


@dataclass(frozen=True)
class Point:
    """What is asked at one place on the axis. It is small, and goes to the workers."""

    family: Family
    horizon: int
    epsilon: float = 0.05
    delta: float = 0.1
    max_episodes: int = MAX_STEPS
    gap_scale: float = 1.0  # the first epsilon over this one: C measures gaps against a changing epsilon


class Problem:
    """A point's instances, built on demand and cut to the family's phases."""

    def __init__(self, point: Point):
        self.point, self.horizon = point, point.horizon
        self.max_episodes = min(point.max_episodes, MAX_STEPS // point.horizon)
        with blaming(point.family, self.horizon):
            self.family = fields.filled(point.family, epsilon=point.epsilon, budget=self.max_episodes)
            size = self.family.size(self.horizon)
            self.size = size if type(size) is int and size > 0 else whole("its size", size)
            self.phases = tuple(whole("a phase's length", n) for n in self.family.phases(self.horizon))
            if sum(self.phases) != self.horizon:
                raise InputError(f"its phases sum to {sum(self.phases)}, but must sum to the horizon")
            self._ends = np.array(list(accumulate(self.phases)))
            first = self._conform(self.family.instance(self.horizon, 0), 0)
        self.states, self.actions = first.states, first.actions
        self.instance = lru_cache(max(KEPT_OUTCOMES // first.table.reward.size, 1))(self._build)
        self._first, self._best = first, dict[int, float]()

    @property
    def probes(self) -> list[int]:
        """Evenly spread instances, the first and the last among them."""
        count = min(self.size, PROBES)
        return [i * (self.size - 1) // max(count - 1, 1) for i in range(count)]

    @cached_property
    def briefing(self) -> Briefing:
        return Briefing.about([self.instance(i) for i in self.probes], self.point.epsilon, self.point.delta)

    def best_value(self, index: int) -> float:
        """v* of an instance, to a thousandth of epsilon or better."""
        if index not in self._best:
            mdp, allowed = self.instance(index), self.point.epsilon / 1000
            with blaming(self.family, self.horizon):
                solution = solve(mdp)
                self._best[index] = (solution if solution.error <= allowed else solve(mdp, allowed)).value
        return self._best[index]

    def check(self) -> None:
        """Raise now what would stop a run later."""
        for index in self.probes:
            self.best_value(index)

    def _build(self, index: int) -> MDP:
        if index == 0:
            return self._first
        with blaming(self.family, self.horizon):
            mdp = self._conform(self.family.instance(self.horizon, index), index)
            if (mdp.states, mdp.actions) != (self.states, self.actions):
                raise InputError(
                    f"instance {index} has {mdp.states} states and {mdp.actions} actions, but instance 0 has "
                    f"{self.states} and {self.actions}; a learner could tell them apart without playing"
                )
        return mdp

    def _conform(self, mdp: object, index: int) -> MDP:
        if not isinstance(mdp, MDP):
            raise InputError(f"instance {index} is a {type(mdp).__name__}, but must be an lb.MDP")
        if mdp.horizon != self.horizon:
            raise InputError(f"instance {index} has horizon {mdp.horizon}")
        ends = mdp.table.ends
        if np.array_equal(ends, self._ends):
            return mdp
        for phase in np.flatnonzero(~np.isin(ends, self._ends)).tolist():
            if not all(map(np.array_equal, mdp.phase(phase).entries(), mdp.phase(phase + 1).entries())):
                raise InputError(
                    f"instance {index} changes at step {ends[phase]}, where `phases` declares no change"
                )
        return mdp.arrange(np.searchsorted(ends, self._ends), self.phases)
