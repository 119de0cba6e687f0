"""The finished trials, in Optuna's own storage. Each is written once, whole, in one transaction."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import optuna
from optuna.distributions import BaseDistribution
from optuna.trial import TrialState

from lbsearch.measurement.result import TrialSummary

STATES = {"complete": TrialState.COMPLETE, "pruned": TrialState.PRUNED, "infeasible": TrialState.FAIL}


class Finished(NamedTuple):
    suggested: dict[str, Any]  # Optuna's parameters
    summary: TrialSummary


class Store:
    """`url` is an SQLAlchemy URL; None keeps the trials in memory."""

    def __init__(self, url: str | None, name: str, distributions: Mapping[str, BaseDistribution]):
        self._study = optuna.create_study(
            storage=url, study_name=name, direction="maximize", load_if_exists=True
        )
        self._distributions = dict(distributions)

    def load(self) -> list[Finished]:
        return [
            Finished(trial.params, TrialSummary.model_validate(trial.user_attrs["summary"]))
            for trial in self._study.get_trials(deepcopy=False)
        ]

    def add(self, trial: Finished) -> None:
        stored = optuna.trial.create_trial(
            state=STATES[trial.summary.state],
            value=trial.summary.objective,
            params=trial.suggested,
            distributions=self._distributions,
            user_attrs={"summary": trial.summary.model_dump()},
        )
        self._study.add_trial(stored)
