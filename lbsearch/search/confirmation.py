"""Measure the finalists again, on fresh seeds and longer horizons. Only these numbers are results."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from lbsearch.measurement.certifying import with_bounds
from lbsearch.measurement.conclusion import conclude
from lbsearch.measurement.experiment import Experiment
from lbsearch.measurement.measuring import PLAYOFF, run
from lbsearch.measurement.problem import Problem
from lbsearch.measurement.result import Measurement, SearchSummary
from lbsearch.measurement.workers import Progress, Tasks
from lbsearch.search.objectives import OBJECTIVES
from lbsearch.search.storage import Finished
from lbsearch.search.study import Study
from lbsearch.search.trials import Candidate, evaluate

MAX_CANDIDATE_OUTCOMES = 2**21  # over all instances; the informed learner holds them in every replicate


def confirm(study: Study, history: Sequence[Finished], tasks: Tasks, progress: Progress) -> Measurement:
    """The best of several is biased upward, so the winner is then measured on fresh seeds once more."""
    experiments = {
        trial.summary.number: replace(study.confirmation, family=study.space.member(trial.suggested))
        for trial in finalists(history, study.file.confirm.finalists)
    }
    for experiment in experiments.values():
        experiment.check_family()  # horizons may have been added since the search
    confirmed = _play_off(study, experiments, tasks, progress) if len(experiments) > 1 else {}
    winner = max(experiments, key=lambda number: confirmed.get(number, 0))
    experiment = experiments[winner]
    if study.informed and all(_small(Problem(point)) for point in experiment.points):
        experiment = replace(experiment, entries=(*experiment.entries, study.informed))
    result = conclude(experiment, run(experiment, tasks, progress, "confirming"), study.held_out)
    progress("certifying", 0, 1, "")
    result = with_bounds(result, experiment.points, tasks)
    progress("certifying", 1, 1, "")
    trials = [t.summary.model_copy(update={"confirmed": confirmed.get(t.summary.number)}) for t in history]
    values = [trial.objective for trial in trials if trial.objective is not None]
    search = SearchSummary(
        trials=len(values),
        best_objective=max(values),
        objective=study.file.objective,
        winner=winner,
        pruned=sum(trial.state == "pruned" for trial in trials),
        censored=[trial.number for trial in trials if trial.censored],
        infeasible=Counter(trial.reason for trial in trials if trial.reason),
        history=trials,
    )
    return result.model_copy(update={"search": search})


def finalists(history: Sequence[Finished], count: int) -> list[Finished]:
    """The best few by the objective, and the one with the steepest plain slope. None is repeated."""
    complete = [trial for trial in history if trial.summary.state == "complete"]
    ranked = sorted(complete, key=lambda trial: trial.summary.objective or 0, reverse=True)
    distinct: dict[str, Finished] = {}
    for trial in ranked:
        distinct.setdefault(repr(trial.summary.parameters), trial)
    steepest = max(complete, key=lambda trial: trial.summary.slope or 0)
    return [*list(distinct.values())[:count], distinct[repr(steepest.summary.parameters)]]


def _play_off(
    study: Study, experiments: dict[int, Experiment], tasks: Tasks, progress: Progress
) -> dict[int, float]:
    candidates, confirmed = [], dict[int, float]()
    for number, experiment in experiments.items():
        first, replicates = Problem(experiment.points[0]), experiment.replicates
        experiment = replace(
            experiment, replicates=max(replicates // 2, min(replicates, study.search.replicates))
        )
        candidates.append(Candidate(number, experiment, experiment.yardstick(first.states, first.actions)))
    progress("finalists", 0, len(candidates), "")
    for summary in evaluate(candidates, OBJECTIVES[study.file.objective], PLAYOFF, tasks):
        confirmed[summary.number] = summary.objective or 0
        progress("finalists", len(confirmed), len(candidates), "")
    return confirmed


def _small(problem: Problem) -> bool:
    return problem.size * problem.instance(0).table.reward.size <= MAX_CANDIDATE_OUTCOMES
