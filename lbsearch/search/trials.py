"""Evaluate trials. One task holds one trial at one horizon."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from lbsearch.measurement.certifying import quick_bound
from lbsearch.measurement.cohort import Reading, race
from lbsearch.measurement.experiment import Experiment
from lbsearch.measurement.growth import Growth
from lbsearch.measurement.replicate import Seeds
from lbsearch.measurement.result import TrialSummary
from lbsearch.measurement.workers import Tasks
from lbsearch.search.objectives import Objective, ProvedObjective, bound_slope


@dataclass
class Candidate:
    """A feasible trial, and the best learner's readings so far."""

    number: int
    experiment: Experiment
    yardstick: float
    readings: dict[float, Reading] = field(default_factory=dict)
    seconds: dict[float, float] = field(default_factory=dict)  # that each of them took


def evaluate(
    candidates: Sequence[Candidate],
    objective: Objective | ProvedObjective,
    stage: int,
    tasks: Tasks,
    bar: float = -math.inf,
) -> Iterator[TrialSummary]:
    """Summaries, as they finish. A trial that the top horizon alone shows to be below `bar` is pruned."""
    if isinstance(objective, ProvedObjective):
        yield from _prove(candidates, objective, tasks)
        return
    top_first = objective.ceiling is not None and bar > -math.inf

    def start(candidate: Candidate, part: slice) -> None:
        experiment = candidate.experiment
        seeds = Seeds(experiment.seed, (stage, candidate.number), experiment.replicates)
        for point in reversed(experiment.points[part]):
            tasks.add((candidate, point.position), race, point, experiment.contenders, seeds)

    for candidate in candidates:
        start(candidate, slice(-1, None) if top_first else slice(None))
    for (candidate, position), (_, reading) in tasks:
        candidate.readings[position], positions = reading, candidate.experiment.positions
        candidate.seconds[position] = tasks.seconds
        summary = TrialSummary(
            number=candidate.number,
            state="complete",
            parameters=candidate.experiment.parameters,
            censored=any(reading.limit for reading in candidate.readings.values()),
        )
        if len(candidate.readings) == len(positions):
            growth = Growth(positions, [candidate.readings[x] for x in positions])
            value, slope = objective.value(growth, candidate.yardstick), growth.complexity_slope()[0]
            yield summary.model_copy(update={"objective": float(value), "slope": float(slope)})
        elif top_first and objective.ceiling and position == positions[-1]:
            ceiling = float(objective.ceiling(reading, candidate.yardstick))
            if ceiling < bar and not reading.limit:
                yield summary.model_copy(update={"state": "pruned", "objective": ceiling})
            else:
                start(candidate, slice(-1))


def _prove(
    candidates: Sequence[Candidate], objective: ProvedObjective, tasks: Tasks
) -> Iterator[TrialSummary]:
    for candidate in candidates:
        found: dict[float, float | None] = {}
        for point in reversed(candidate.experiment.points):
            tasks.add((candidate, found, point.position), quick_bound, point, False)
    for (candidate, found, position), bound in tasks:
        found[position], candidate.seconds[position] = bound.certified, tasks.seconds
        if len(found) == len(positions := candidate.experiment.positions):
            bounds = [found[x] for x in positions]
            yield TrialSummary(
                number=candidate.number,
                state="complete",
                parameters=candidate.experiment.parameters,
                objective=objective.value(positions, bounds),
                slope=None if None in bounds else bound_slope(positions, bounds),
            )
