"""Optuna's samplers, by name and without their chatter."""

import inspect
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import optuna

from lbsearch.errors import InputError, unknown

DEFAULTS: dict[str, dict[str, Any]] = {"tpe": {"multivariate": False}}  # it did best on noisy objectives
REHEARSED_TRIALS = 11  # Optuna's samplers begin with at most 10 random ones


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


def make_sampler(given: Any, seed: int) -> optuna.samplers.BaseSampler:
    """From a name such as "tpe" or "CmaEsSampler", or a table of a `name` and the sampler's arguments."""
    if not isinstance(given, str | Mapping):
        raise InputError(
            f"sampler is a {type(given).__name__}, whose arguments cannot be stored for resuming. "
            'Give a name, or a table such as {"name": "tpe", "n_startup_trials": 50}'
        )
    options = dict(given) if isinstance(given, Mapping) else {"name": given}
    samplers = [name for name in optuna.samplers.__all__ if name.endswith("Sampler") and "Base" not in name]
    names = {_key(name): name for name in samplers}
    name = _key(str(options.pop("name", "")))
    if name not in names:
        raise unknown("sampler", name, names)
    kind = getattr(optuna.samplers, names[name])
    seeded = {"seed": seed % 2**32} if "seed" in inspect.signature(kind).parameters else {}
    try:
        return kind(**DEFAULTS.get(name, {}) | seeded | options)
    except (TypeError, ValueError, ImportError) as error:
        raise InputError(f"sampler {name!r}: {error}") from None


def rehearse(given: Any, distributions: dict[str, optuna.distributions.BaseDistribution]) -> None:
    """Meet now what would stop the sampler after its first random trials, such as a missing package."""
    study = optuna.create_study(sampler=make_sampler(given, 0))
    with suppress(RuntimeError):  # how a sampler that has tried its whole grid asks to stop
        for value in range(REHEARSED_TRIALS):
            study.tell(ask(study, distributions), value)


def ask(study: optuna.Study, distributions: dict[str, optuna.distributions.BaseDistribution]) -> optuna.Trial:
    try:
        return study.ask(distributions)
    except (ImportError, TypeError, ValueError) as error:
        raise InputError(f"the sampler cannot search this space: {error}") from None


def _key(name: str) -> str:
    return name.lower().replace("-", "").replace("_", "").removesuffix("sampler")
