"""Optuna without its chatter."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import optuna


@contextmanager
def quiet_optuna() -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
            warnings.filterwarnings("ignore", "Constraints have been set")  # the worst value steers those too
            yield
    finally:
        optuna.logging.set_verbosity(verbosity)
