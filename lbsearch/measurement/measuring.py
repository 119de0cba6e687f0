"""Run an experiment: pick the best learner on seeds of its own, then measure every learner."""

import math
from dataclasses import dataclass, field

from lbsearch.measurement.audit import Facts
from lbsearch.measurement.cohort import Reading, follow, race
from lbsearch.measurement.experiment import Experiment
from lbsearch.measurement.problem import Point, Problem
from lbsearch.measurement.replicate import Seeds
from lbsearch.measurement.workers import Progress, Tasks, silent
from lbsearch.plugin.base import Learner

OUTRUN = 8  # a contender is dropped once it needs this many times the best
PICKING, MEASURING, SEARCHING, PLAYOFF = range(4)  # stages, whose seeds are independent


@dataclass
class Rung:
    """All that was measured at one point."""

    point: Point
    best: str = ""
    readings: dict[str, Reading] = field(default_factory=dict)
    facts: list[Facts] = field(default_factory=list)
    instances: int = 0


def run(
    experiment: Experiment, tasks: Tasks, progress: Progress = silent, stage: str = "measuring"
) -> list[Rung]:
    """A minimum over tied learners would bias N and spoil its interval: hence the separate seeds."""
    rungs, contenders = [Rung(point) for point in experiment.points], experiment.contenders
    picking = Seeds(
        experiment.seed, (PICKING,), max(experiment.replicates // 2, min(experiment.replicates, 32))
    )
    seeds = Seeds(experiment.seed, (MEASURING,), experiment.replicates)
    entries = {h: [e for e in experiment.entries if e.learner.max_horizon >= h] for h in experiment.horizons}
    done, total = 0, sum(len(entries[rung.point.horizon]) for rung in rungs)

    def start(rung: Rung, best: str, give_up: float) -> None:
        rung.best = best
        for entry in entries[rung.point.horizon]:
            limit = give_up if entry.contends and entry.label != best else math.inf
            tasks.add(
                (rung, entry.label), _measure, rung.point, entry.learner, seeds, limit, entry.label == best
            )

    progress(stage, done, total, "")
    for rung in reversed(rungs):  # the longest tasks first
        if len(contenders) > 1:
            tasks.add((rung, None), race, rung.point, contenders, picking)
        else:
            start(rung, next(iter(contenders)), math.inf)
    for (rung, label), found in tasks:
        if label is None:
            best, reading = found
            start(rung, best, OUTRUN * reading.complexity[0])
        else:
            rung.readings[label], facts, rung.instances = found
            rung.facts += facts
            progress(stage, done := done + 1, total, "")
    return rungs


def _measure(
    point: Point, learner: Learner, seeds: Seeds, give_up: float, audit: bool
) -> tuple[Reading, list[Facts], int]:
    """Learners share their seeds, and so their instances: one of them is enough for the audit."""
    problem = Problem(point)
    reading = follow(problem, learner, seeds, give_up, best=audit)
    indices = {*problem.probes, *(row["instance"] for row in reading.replicates)}
    average = point.formulation.setting == "average"
    return (
        reading,
        [Facts.of(map(problem.instance, indices), point.epsilon, average)] if audit else [],
        problem.size,
    )
