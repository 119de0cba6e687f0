"""A family's instances as an informed learner uses them.

All replicates see the same instances under other labels. So the work on them is done once, under the family's
own labels, and only its small results are relabelled. No replicate holds a copy of an instance.
"""

from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np

from lbsearch.engine import kernel, plan_value, solve
from lbsearch.env import Environment
from lbsearch.env.relabel import Candidates, Labels, relabel_plan
from lbsearch.errors import TooLarge
from lbsearch.learning.informed.likelihood import Contrasts, contrasts
from lbsearch.learning.informed.separation import PROBE_GAIN, overlap, separating_plan
from lbsearch.limits import MAX_CANDIDATE_ENTRIES, MAX_CANDIDATES, power_text
from lbsearch.mdp import Plan, Policy, Table

KEPT_CONTESTS = 2**17


@dataclass
class _Shared:
    contrasts: Contrasts
    solutions: dict[int, tuple[Plan, float]] = field(default_factory=dict)
    contests: dict[tuple[int, int], tuple[Plan | None, float] | None] = field(default_factory=dict)


_SHARED = WeakKeyDictionary[object, dict[float, _Shared]]()  # by the source of the instances, then by epsilon


class Hypotheses:
    """The likelihoods, optimal policies and pairwise contests of `env.candidates`, each found when needed."""

    def __init__(self, env: Environment):
        given = checked_candidates(env, MAX_CANDIDATES)
        self.size, self._original, self._labels = given.size, given.original, given.labels
        self._epsilon, self._policies = env.epsilon, dict[int, Policy]()
        known = _SHARED.setdefault(given.original, {})
        if env.epsilon not in known:
            known[env.epsilon] = _Shared(contrasts(map(given.original, range(given.size))))
        self._shared = known[env.epsilon]
        state, action = given.labels
        within = (state[:, None] * env.actions + action).ravel()
        cells = np.add.outer(np.arange(0, self._shared.contrasts.cells.size, within.size), within).ravel()
        self.contrasts = self._shared.contrasts._replace(cells=cells, states=state)

    def policy(self, index: int) -> Policy:
        """An instance's optimal policy."""
        if index not in self._policies:
            self._policies[index] = Policy(relabel_plan(self._solution(index)[0], self._labels))
        return self._policies[index]

    def contest(self, leader: int, rival: int) -> tuple[Plan, float] | None:
        """A plan that tells two instances apart, and their `distance` under it.

        It is the leader's own unless another is far better. None if the leader's is epsilon-optimal in both.
        """
        contests = self._shared.contests
        if (leader, rival) not in contests:
            if len(contests) >= KEPT_CONTESTS:
                contests.clear()
            own, good_enough = self._solution(leader)[0], self._solution(rival)[1] - self._epsilon
            tables = self._original(leader).table, self._original(rival).table
            probe, distance, probing = _contest(*tables, own, good_enough)
            contests[leader, rival] = None if distance < 0 else (probe if probing else None, distance)
        if (found := contests[leader, rival]) is None:
            return None
        plan = self.policy(leader).plan if found[0] is None else relabel_plan(found[0], self._labels)
        return plan, found[1]

    def _solution(self, index: int) -> tuple[Plan, float]:
        if index not in self._shared.solutions:
            solution = solve(self._original(index), self._epsilon / 64)
            self._shared.solutions[index] = solution.policy.plan, solution.value
        return self._shared.solutions[index]


def checked_candidates(env: Environment, limit: int) -> Candidates:
    """`env.candidates`, if there are at most `limit` and all of them can be read."""
    given = env.candidates
    if not isinstance(given, Candidates):  # granted by hand
        same = Labels(np.arange(env.states), np.tile(np.arange(env.actions), (env.states, 1)))
        given = Candidates(lambda index: env.candidates[index], len(given), same)
    limit = min(limit, MAX_CANDIDATE_ENTRIES // given.original(0).table.reward.size)
    if given.size > limit:
        raise TooLarge(
            f"the family has {power_text(given.size)} instances, but this learner can compare at most "
            f"{power_text(limit)} of their size; use a general learner, or a smaller family"
        )
    return given


@kernel
def _contest(leader: Table, rival: Table, own: Plan, good_enough: float) -> tuple[Plan, float, bool]:
    """As `separating_plan`, with a distance of -1 where `own` is good enough in the rival."""
    if plan_value(rival, own) >= good_enough:
        return own, -1.0, False
    return separating_plan(overlap(leader, rival), own, PROBE_GAIN)
