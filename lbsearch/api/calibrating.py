"""`calibrate`."""

from typing import Any

from lbsearch.errors import InputError
from lbsearch.measurement.calibration import ROWS, TOLERANCE, Row
from lbsearch.measurement.conclusion import conclude
from lbsearch.measurement.experiment import Experiment
from lbsearch.measurement.measuring import run
from lbsearch.measurement.options import Options
from lbsearch.measurement.portfolio import portfolio
from lbsearch.measurement.result import Interval
from lbsearch.measurement.workers import Tasks, open_tasks, worker_count
from lbsearch.plugin.registry import PluginFiles, Registry
from lbsearch.report.progress import shown


def calibrate(
    learner: Any = None,
    *,
    only: str = "",
    seed: int | None = None,
    plugins: PluginFiles = (),
    workers: int | None = None,
    progress: bool = False,
) -> list[dict[str, Any]]:
    """Measure the known exponents whose names contain `only`, each with its own learner or with `learner`.

    `added` is the estimate less the known exponent: for a user's learner, what that learner adds.
    """
    registry, workers = Registry(plugins), worker_count(workers)
    if not (rows := [row for row in ROWS if only.lower() in row.name.lower()]):
        raise InputError(
            f"no row's name contains {only!r}; the rows are: {'; '.join(row.name for row in ROWS)}"
        )
    Options.checked({"seed": seed})
    own = None if learner is None else portfolio(registry, [learner])[0]
    found = []
    with open_tasks(workers) as tasks, shown(progress) as report:
        for done, row in enumerate(rows):
            report("calibrating", done, len(rows), row.name)
            chosen = own or portfolio(registry, [row.learner])[0]
            exponent, remark = _measure(row, chosen.learner, seed, registry, tasks)
            added = None if exponent.estimate is None else exponent.estimate - row.expected
            verdict = {"ok": added is not None and abs(added) <= TOLERANCE, "added": added, "remark": remark}
            about = {"family": row.family, "learner": chosen.label}
            found.append(
                {"name": row.name, "expected": row.expected} | exponent.model_dump() | verdict | about
            )
        report("calibrating", len(rows), len(rows), "")
    return found


def _measure(
    row: Row, learner: Any, seed: int | None, registry: Registry, tasks: Tasks
) -> tuple[Interval, str]:
    """The exponent, on the horizons that the learner reaches, or why there is none."""
    horizons = [horizon for horizon in row.horizons if horizon <= learner.max_horizon]
    if len(horizons) < 3:
        horizons = [max(learner.max_horizon >> shift, 4) for shift in (4, 2, 0)]
    given = {"replicates": 256} | row.options | {"horizons": horizons, "learners": [learner], "seed": seed}
    try:
        experiment = Experiment.of(
            registry.family(row.family, row.parameters), Options.checked(given), registry
        )
        experiment.check()
    except InputError as error:
        return Interval(), str(error)
    result = conclude(experiment, run(experiment, tasks))
    return result.exponent, result.statement if result.exponent.estimate is None else ""
