"""Polish the best trial of an objective that has no noise. A sampler only comes near an optimum.

Each parameter in turn is scanned around the best point so far, over ever narrower stretches. A bound jumps
where a count does, and is often largest at the edge of a jump, so no slope is followed.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from optuna.distributions import BaseDistribution, CategoricalDistribution, IntDistribution

from lbsearch.errors import Infeasible, PluginError, TooLarge
from lbsearch.execution.tasks import Progress, Tasks
from lbsearch.measurement.seeds import SEARCHING
from lbsearch.plugin import blaming
from lbsearch.search.objective import Objective
from lbsearch.search.storage import Finished
from lbsearch.search.study import Study
from lbsearch.search.trials import RunningTrial, score, screened

WIDTHS = 1, 1 / 4, 1 / 16, 1 / 64, 1 / 256  # to each side, as shares of a range
POINTS = 4  # to each side
SWEEPS = 3  # at one width, while they still move the best point
MAX_POINTS = 300


def polished(
    study: Study,
    history: Sequence[Finished],
    tasks: Tasks,
    progress: Progress,
    seconds_left: Callable[[], float],
) -> Finished:
    """A trial of `history`, or a new one with the next number. That is not stored, but its tasks are."""
    known = [trial for trial in history if trial.summary.state == "complete"]
    running, distributions = rescored(study, known, tasks), study.space.distributions
    seen, count = [trial.suggested for trial in history], 0
    best = best_of(study.objective, running)
    for width in WIDTHS:
        for _ in range(SWEEPS):
            before = best
            for name, distribution in distributions.items():
                if count >= MAX_POINTS or seconds_left() <= 0:
                    break
                centre, fresh = known[best].suggested, {}
                for suggested in (
                    centre | {name: value} for value in _around(distribution, centre[name], width)
                ):
                    if suggested not in seen:
                        seen.append(suggested)
                        try:
                            fresh[len(seen)] = suggested, screened(study, len(seen), suggested, False, tasks)
                        except (Infeasible, TooLarge):
                            continue
                summaries = score([one for _, one in fresh.values()], study.objective, SEARCHING, tasks)
                for summary in sorted(summaries, key=lambda one: one.number):
                    suggested, one = fresh[summary.number]
                    running.append(one)
                    known.append(
                        Finished(
                            suggested, summary.model_copy(update={"number": len(history), "polished": True})
                        )
                    )
                best, count = best_of(study.objective, running), count + len(fresh)
            if best == before:
                break
        progress("polishing", WIDTHS.index(width) + 1, len(WIDTHS), f"{count} points")
    return known[best]


def rescored(study: Study, trials: Sequence[Finished], tasks: Tasks) -> list[RunningTrial]:
    """Complete trials with their bounds, which are in the cache."""
    searches = (replace(study.search, family=study.space.member(one.suggested)) for one in trials)
    running = [
        RunningTrial(one.summary.number, search, 0) for one, search in zip(trials, searches, strict=True)
    ]
    list(score(running, study.objective, SEARCHING, tasks))
    return running


def best_of(objective: Objective, candidates: Sequence[RunningTrial]) -> int:
    with blaming(objective):
        place = objective.best([one.trial(objective) for one in candidates])
        if place not in range(len(candidates)):
            raise PluginError(f"`best` returned {place!r}, but must return a place in the list")
    return int(place)


def _around(distribution: BaseDistribution, centre: Any, width: float) -> Iterator[Any]:
    if isinstance(distribution, CategoricalDistribution):
        yield from distribution.choices
        return
    domain: Any = distribution
    forth, back = (math.log, math.exp) if domain.log else (float, float)
    low, high, is_whole = forth(domain.low), forth(domain.high), isinstance(domain, IntDistribution)
    reach = width * (high - low)
    for place in np.linspace(
        max(forth(centre) - reach, low), min(forth(centre) + reach, high), 2 * POINTS + 1
    ):
        value = round(back(place)) if is_whole else float(f"{back(place):.5g}")
        yield min(max(value, domain.low), domain.high)
