"""`calibrate`."""

from typing import Any

from lbsearch.errors import InputError
from lbsearch.measurement.calibration import ROWS, TOLERANCE, Row
from lbsearch.measurement.conclusion import conclude
from lbsearch.measurement.experiment import Experiment
from lbsearch.measurement.measuring import run
from lbsearch.measurement.options import Options
from lbsearch.measurement.portfolio import Entry, check_fit, portfolio
from lbsearch.measurement.result import Interval
from lbsearch.measurement.workers import Tasks, open_tasks, worker_count
from lbsearch.plugin.formulation import CHOICES, Formulation
from lbsearch.plugin.registry import PluginFiles, Registry
from lbsearch.report.progress import shown

FULL = 4  # times the replicates


def calibrate(
    learner: Any = None,
    *,
    only: str = "",
    full: bool = False,
    seed: int | None = None,
    plugins: PluginFiles = (),
    workers: int | None = None,
    progress: bool = False,
) -> list[dict[str, Any]]:
    """Measure the known exponents whose names are or contain `only`, with their learners or with `learner`.

    A row's whole name selects it alone.
    `added` is the estimate less the known exponent: for a user's learner, what that learner adds. That
    learner runs the rows that it fits; without `only` or `full`, just those of PAC identification along H.
    `full` also takes four times the replicates.
    """
    registry, workers = Registry(plugins), worker_count(workers)
    named = [row for row in ROWS if row.name == only]
    if not (rows := named or [row for row in ROWS if only.lower() in row.name.lower()]):
        raise InputError(
            f"no row's name contains {only!r}; the rows are: {'; '.join(row.name for row in ROWS)}"
        )
    Options.checked({"seed": seed})
    own = None if learner is None else portfolio(registry, [learner])[0]
    if own:
        rows = _fitting(rows, own, registry, everything=full or bool(only))
    found, runs = [], {}
    with open_tasks(workers) as tasks, shown(progress) as report:
        for done, row in enumerate(rows):
            report("calibrating", done, len(rows), row.name)
            chosen = own or portfolio(registry, [row.learner])[0]
            if repr(row) not in runs:
                runs[repr(row)] = _measure(row, chosen.learner, seed, full, registry, tasks)
            exponent, remark = runs[repr(row)]
            if exponent.estimate is not None:
                exponent = Interval(**{key: value + row.shift for key, value in exponent})
            added = None if exponent.estimate is None else exponent.estimate - row.expected
            verdict = {"ok": added is not None and abs(added) <= TOLERANCE, "added": added, "remark": remark}
            about = {"family": row.family, "learner": chosen.label}
            found.append(
                {"name": row.name, "expected": row.expected} | exponent.model_dump() | verdict | about
            )
        report("calibrating", len(rows), len(rows), "")
    return found


def _fitting(rows: list[Row], entry: Entry, registry: Registry, everything: bool) -> list[Row]:
    fitting, basic = [], []
    for row in rows:
        family = registry.family(row.family, row.parameters)
        choices = {key: value for key, value in row.options.items() if key in (*CHOICES, "axis")}
        asked = Formulation.of(choices, family.formulation)
        if not asked.misfit(entry.learner, family):
            fitting.append(row)
            basic += [row] * (asked.has_coefficient and not row.shift)
    if not fitting:
        check_fit([entry], asked, family, registry)
    return fitting if everything else basic or fitting


def _measure(
    row: Row, learner: Any, seed: int | None, full: bool, registry: Registry, tasks: Tasks
) -> tuple[Interval, str]:
    """The exponent, on the horizons that the learner reaches, or why there is none."""
    horizons = [horizon for horizon in row.horizons if horizon <= learner.max_horizon]
    if len(horizons) < min(len(row.horizons), 3):
        horizons = [max(learner.max_horizon >> shift, 4) for shift in (4, 2, 0)][-len(row.horizons) :]
    given: dict[str, Any] = {"replicates": 256} | row.options
    given |= {"horizons": horizons, "learners": [learner], "seed": seed}
    given["replicates"] *= FULL if full else 1
    try:
        family = registry.family(row.family, row.parameters)
        variants = [given | {"epsilon": epsilon} for epsilon in row.epsilons] or [given]
        experiments = [Experiment.of(family, Options.checked(options), registry) for options in variants]
        for experiment in experiments:
            experiment.check()
    except InputError as error:
        return Interval(), str(error)
    ladders = zip(*(run(experiment, tasks) for experiment in experiments), strict=True)
    worst = [max(rungs, key=lambda rung: rung.readings[rung.best].complexity[0]) for rungs in ladders]
    result, ends = conclude(experiments[0], worst), [experiments[end].points for end in (0, -1)]
    if row.epsilons and any(rung.point in points for rung in worst for points in ends):
        return result.exponent, "the worst gap lies at an end of those tried, so a worse one may lie beyond"
    return result.exponent, result.statement if result.exponent.estimate is None else ""
