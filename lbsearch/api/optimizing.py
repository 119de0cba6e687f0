"""`optimize`."""

import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import optuna
import sqlalchemy

from lbsearch.api.resolve import plugin_digests, resolve_family
from lbsearch.api.results import Result, store
from lbsearch.errors import InputError
from lbsearch.measurement.options import listed
from lbsearch.measurement.workers import open_tasks, worker_count
from lbsearch.plugin import fields
from lbsearch.plugin.registry import PluginFiles, Registry
from lbsearch.report.progress import shown
from lbsearch.search import folder
from lbsearch.search.confirmation import confirm
from lbsearch.search.searching import Search
from lbsearch.search.storage import Store
from lbsearch.search.study import Study
from lbsearch.search.study_file import StudyFile, read_study

StudySource = str | os.PathLike | Mapping[str, Any] | None


def optimize(
    study: StudySource = None,
    *,
    out: str | os.PathLike | None = None,
    plugins: PluginFiles = (),
    workers: int | None = None,
    progress: bool = False,
    **keys: Any,
) -> Result:
    """Search a family's parameters, confirm the winner, and leave the study in `out`.

    `study` is a study file, or its keys. `keys` override them: `lb.optimize(family="bandit", trials=20)`.
    The same call resumes a study that was cut short, and more `trials` extend it.
    """
    workers = worker_count(workers)
    with _quiet_optuna():
        checked, registry = prepare(study, plugins, keys)
        path = Path(out) if out is not None else default_folder(study, fields.full_name(checked.space.family))
        folder.claim(path, checked.identity() | {"plugins": plugin_digests(registry)})
        url = sqlalchemy.URL.create("sqlite", database=str(path.resolve() / folder.DATABASE))
        trials = Store(url.render_as_string(), "lbsearch", checked.space.distributions)
        with open_tasks(workers) as tasks, shown(progress) as report:
            history = Search(checked, trials, tasks, report).run()
            result = Result(**dict(confirm(checked, history, tasks, report)))
    store(path, result)
    return result


def default_folder(study: StudySource, family: str) -> Path:
    """out/NAME, after the study file or else the family."""
    return Path("out") / Path(study if isinstance(study, str | os.PathLike) else f"{family}.toml").stem


def prepare(study: StudySource, plugins: PluginFiles, keys: Mapping[str, Any]) -> tuple[Study, Registry]:
    """The checked study. Errors name its file."""
    is_file = isinstance(study, str | os.PathLike)
    try:
        given = read_study(Path(study)) if isinstance(study, str | os.PathLike) else dict(study or {})
        given |= {key: value for key, value in keys.items() if value is not None}
        if "family" not in given:
            StudyFile.checked(given | {"family": ""})  # a misspelt key is the likelier cause
            raise InputError('no family is named; give family = "NAME" in a study file, or --family NAME')
        file = StudyFile.checked(given)
        registry = Registry([*file.plugins, *listed(plugins)])
        family, inherited = resolve_family(file.family, registry)
        file = StudyFile.checked(inherited | given)
        return Study.of(file, registry.transformed(family, file.transforms), registry), registry
    except InputError as error:
        raise type(error)(f"{study}: {error}" if is_file else str(error)) from error.__cause__


@contextmanager
def _quiet_optuna() -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
            yield
    finally:
        optuna.logging.set_verbosity(verbosity)
