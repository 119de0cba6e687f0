"""`measure`."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from lbsearch.api import exhibits
from lbsearch.api.resolve import resolve_family
from lbsearch.api.results import Result, Sweep
from lbsearch.errors import InputError
from lbsearch.measurement.conclusion import conclude
from lbsearch.measurement.experiment import Experiment
from lbsearch.measurement.measuring import run
from lbsearch.measurement.options import Options
from lbsearch.measurement.running.fingerprint import plugin_digests
from lbsearch.measurement.workers import open_tasks, patience_seconds, worker_count
from lbsearch.plugin import fields
from lbsearch.plugin.base import Family
from lbsearch.plugin.registry import PluginFiles, Registry
from lbsearch.report.progress import shown
from lbsearch.search import folder


def measure(
    family: Any,
    horizons: Any = None,
    *,
    parameters: Mapping[str, Any] | None = None,
    plugins: PluginFiles = (),
    workers: int | None = None,
    patience: float | str | None = None,
    out: str | os.PathLike | None = None,
    progress: bool = False,
    **options: Any,
) -> Any:
    """Measure N(H) on one family, and return a `Result`.

    `options` are epsilon, delta, learners, compare, replicates, seed and max_episodes, and the formulation's
    setting, criterion, access, unit, axis, values and budget. A list or an array in `parameters` sweeps,
    with shared seeds, and a `Sweep` is returned; a tuple is one value.
    """
    registry, workers, patience = Registry(plugins), worker_count(workers), patience_seconds(patience)
    asked = family, {"parameters": parameters, "horizons": horizons, **options, "plugins": plugins}
    family, inherited = resolve_family(family, registry)
    given = {key: value for key, value in (options | {"horizons": horizons}).items() if value is not None}
    members = _members(family, parameters or {})
    own = {"horizons": [*members[0].horizons, *(members[0].held_out or ())]}  # they can depend on its fields
    along_horizon = Options.checked(given).axis == "horizon"
    checked = Options.checked((own if along_horizon else {}) | inherited | given)
    experiments = [Experiment.of(member, checked, registry) for member in members]
    for experiment in experiments:
        experiment.check()
    results, journal = Sweep(), None
    with ExitStack() as stack:
        if out is not None:
            identity = experiments[0].identity() | {
                "sweep": [e.identity()["parameters"] for e in experiments[1:]],
                "plugins": plugin_digests(experiments[0]),
            }
            stack.enter_context(folder.claimed(Path(out), identity)).keep_plugins(registry.files)
            exhibits.record_measurement(Path(out), experiments[0], *asked)
            journal = Path(out, folder.TASKS)
        tasks = stack.enter_context(open_tasks(workers, patience, journal))
        report = stack.enter_context(shown(progress))
        for number, experiment in enumerate(experiments, 1):
            stage = f"measuring {number} of {len(experiments)}:" if experiments[1:] else "measuring"
            results.append(Result(**dict(conclude(experiment, run(experiment, tasks, report, stage)))))
        result = results if len(results) > 1 else results[0]
        if out is not None:
            from lbsearch.api.reporting import store  # matplotlib takes a while to import

            store(Path(out), result)
    return result


def _members(family: Family, parameters: Mapping[str, Any]) -> list[Family]:
    current, choices = fields.values(family), {}
    for name, given in parameters.items():
        value = np.asarray(given).tolist() if isinstance(given, np.ndarray | range) else given
        is_tuple = isinstance(current.get(fields.field_name(family, name)), tuple)
        swept = isinstance(value, list) and not (
            is_tuple and not any(isinstance(v, list | tuple) for v in value)
        )
        choices[name] = value if swept else [value]
        if not choices[name]:
            raise InputError(f"{name} has no values to sweep")
    return [
        fields.with_values(family, dict(zip(choices, one, strict=True))) for one in product(*choices.values())
    ]
