"""All the replicates of one learner at one point, run no further than the question needs.

N is at most a budget t only if at most a share delta is unsettled at t. So a learner that has not settled is
found out by little more than that share of its replicates, and the others need not run yet.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from lbsearch.errors import PluginError
from lbsearch.mdp.arrays import Floats
from lbsearch.measurement.complexity import estimate, resampling_weights, worst_ahead
from lbsearch.measurement.problem import Point, Problem
from lbsearch.measurement.replicate import Replicate, Seeds, budget_of
from lbsearch.measurement.running.pulse import culprit
from lbsearch.plugin.base import Learner
from lbsearch.plugin.checkpoints import CHECKPOINTS

RUN_ON = 4  # runs go on to this many times N; stopping at the crossing would bias ln N by -0.3

Limit = Literal["budget", "outrun"]


@dataclass(frozen=True)
class Reading:
    """What a cohort measured. In each array entry 0 is the estimate, and any others are bootstrap values."""

    complexity: Floats
    coefficient: Floats
    limit: Limit | None  # why the two are only lower limits
    unsettled: list[float] = field(default_factory=list)  # the share at each checkpoint, unless censored
    replicates: list[dict[str, Any]] = field(default_factory=list)


class Cohort:
    def __init__(self, problem: Problem, learner: Learner, seeds: Seeds, may_be_best: bool = True):
        self._problem, self._learner, self._seeds, self._may_be_best = problem, learner, seeds, may_be_best
        self._allowed = math.floor(problem.point.delta * seeds.replicates + 1e-9)
        self._last = bisect_right(CHECKPOINTS, budget_of(learner, problem)) - 1
        self._runs: list[Replicate] = []
        self.checkpoint = 0  # N is known to exceed every earlier one
        self.settled = self.exhausted = False

    def advance(self) -> None:
        """Find out whether the runs have settled at the current checkpoint. If not, go on to the next."""
        far = bisect_left(CHECKPOINTS, RUN_ON * CHECKPOINTS[self.checkpoint])
        if all(self._holds(depth) for depth in (self.checkpoint, min(far, self._last))):
            self.settled = far <= self._last or all(run.stopped_at is not None for run in self._runs)
            self.exhausted = not self.settled
        elif self._may_be_best and all(run.stopped_at == 0 for run in self._runs):  # no evidence of hardness
            who = culprit(self._learner, self._problem.family, self._problem.horizon)
            raise PluginError(f"{who}: it returned wrong answers without playing an episode")
        else:
            self.checkpoint += 1
            self.exhausted = self.checkpoint > self._last

    def read(self, bootstrap: bool = False) -> Reading:
        point, count = self._problem.point, self._seeds.replicates
        gaps = np.zeros((count, max(len(run.gaps) for run in self._runs)))
        for row, run in zip(gaps, self._runs, strict=False):
            row[: len(run.gaps)] = run.gaps
        worst, epsilon = worst_ahead(gaps) * point.gap_scale, point.epsilon * point.gap_scale
        rows = self._rows() if bootstrap else []
        if not self.settled:  # what was not run counts as settled, which keeps both numbers lower limits
            known = worst[:, : max(self.checkpoint, 1)]
            limit: Limit = "budget" if self.exhausted else "outrun"
            return Reading(*estimate(known, epsilon, point.delta, None), limit, replicates=rows)
        weights = resampling_weights(self._seeds.seed, count) if bootstrap else None
        shares = (worst > 0).mean(axis=0).tolist()
        return Reading(*estimate(worst, epsilon, point.delta, weights), None, shares, rows)

    def _holds(self, depth: int) -> bool:
        """Whether few enough runs fail between the current checkpoint and `depth`."""
        runs, checkpoint = self._runs, self.checkpoint
        failures = sum(run.last_failure >= checkpoint for run in runs)
        for number in range(self._seeds.replicates):
            if failures > self._allowed:
                break
            if number == len(runs):
                runs.append(Replicate(self._problem, self._learner, self._seeds, number))
            if runs[number].last_failure < checkpoint:
                runs[number].reach(depth)
                failures += runs[number].last_failure >= checkpoint
        if failures > self._allowed:
            return False
        for run in runs:
            run.reach(depth)
        return True

    def _rows(self) -> list[dict[str, Any]]:
        return [
            {
                "replicate": number,
                "instance": run.index,
                "episodes": CHECKPOINTS[len(run.gaps) - 1],
                "settled_at": None if run.gaps[-1] else CHECKPOINTS[run.last_failure + 1],
                "stopped_at": run.stopped_at,
                "wrong": bool(run.final_gap if run.stopped_at is not None else run.gaps[-1]),
            }
            for number, run in enumerate(self._runs)
        ]


def race(point: Point, learners: Mapping[str, Learner], seeds: Seeds) -> tuple[str, Reading]:
    """The learner with the smallest N, and its reading. The others stop as soon as they cannot win."""
    problem = Problem(point)
    cohorts = {label: Cohort(problem, learner, seeds) for label, learner in learners.items()}
    while running := [cohort for cohort in cohorts.values() if not cohort.exhausted]:
        for cohort in running:
            cohort.advance()
        if any(cohort.settled for cohort in running):
            break
    settled = {label: cohort for label, cohort in cohorts.items() if cohort.settled}
    readings = {label: cohort.read() for label, cohort in (settled or cohorts).items()}
    return min(readings.items(), key=lambda item: item[1].complexity[0])


def follow(
    problem: Problem, learner: Learner, seeds: Seeds, give_up: float = math.inf, best: bool = False
) -> Reading:
    """One learner's reading with its bootstrap, unless N is found to exceed `give_up`."""
    cohort = Cohort(problem, learner, seeds, best)
    cohort.advance()
    while not (cohort.settled or cohort.exhausted or CHECKPOINTS[cohort.checkpoint - 1] >= give_up):
        cohort.advance()
    return cohort.read(bootstrap=True)
