"""Figures of a search. Their values are the search's own, biased upward, and never results."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from lbsearch.measurement.schema import TrialSummary
from lbsearch.report import style
from lbsearch.report.tables import flat

Trials = Sequence[TrialSummary]
MIN_FOR_IMPORTANCE = 8  # trials
MAX_DOTS = 2000  # of each kind; a longer search is thinned evenly
KINDS: dict[str, dict[str, Any]] = {
    "complete": {"marker": "o", "color": style.COLOURS[0], "alpha": 0.7},
    "pruned: at most": {"marker": "v", "color": "0.45", "markerfacecolor": "none"},
    "censored": {"marker": "^", "color": style.COLOURS[1], "markerfacecolor": "none"},
    "winner": {"marker": "*", "color": "k", "markersize": 8},
}


def varied(trials: Trials) -> dict[str, list[Any]]:
    """The trials' values of each parameter that is not the same in all."""
    rows = [flat(trial.parameters) for trial in trials]
    columns = {name: [row.get(name) for row in rows] for name in (rows[0] if rows else ())}
    return {name: values for name, values in columns.items() if len(set(map(str, values))) > 1}


def importances(trials: Trials) -> dict[str, float]:
    """Optuna's PED-ANOVA on feasible trials, largest first. Empty where it would say nothing."""
    import optuna  # it takes a while, and only a search needs it
    from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution

    from lbsearch.search.samplers import quiet_optuna

    columns = varied(trials)
    if len(trials) < MIN_FOR_IMPORTANCE or len(columns) < 2 or len({t.objective for t in trials}) < 2:
        return {}
    space: dict[str, BaseDistribution] = {}
    for name, values in columns.items():
        if all(type(value) in (int, float) for value in values):
            space[name] = FloatDistribution(min(values), max(values), log=style.spans_decades(values))
        else:
            columns[name] = list(map(str, values))
            space[name] = CategoricalDistribution(sorted(set(columns[name])))
    with quiet_optuna():
        study = optuna.create_study(direction="maximize")
        for trial, *row in zip(trials, *columns.values(), strict=True):
            params = dict(zip(columns, row, strict=True))
            study.add_trial(optuna.create_trial(value=trial.objective, params=params, distributions=space))
        evaluator = optuna.importance.PedAnovaImportanceEvaluator(target_quantile=0.25)
        return optuna.importance.get_param_importances(study, evaluator=evaluator)


def history(trials: Trials, winner: int | None, ax: Axes) -> Axes:
    numbers = [trial.number for trial in trials]
    entries = _dots(ax, numbers, trials, winner)
    best = np.fmax.accumulate([t.objective or 0 if t.state == "complete" else np.nan for t in trials])
    entries.append((ax.step(numbers, best, "k", where="post", linewidth=0.8)[0], "best so far"))
    ax.set(xlabel="trial", ylabel="searched objective")
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    style.legend(ax, entries)
    return ax


def importance(shares: dict[str, float], ax: Axes) -> Axes:
    ax.barh(range(len(shares)), list(shares.values()), 0.6, color=style.COLOURS[0])
    ax.set_yticks(range(len(shares)), [style.short(name, 22) for name in shares])
    ax.set(xlabel="importance", xlim=(0, 1), xticks=(0, 0.5, 1), ylim=(len(shares) - 0.5, -0.5))
    return ax


def against(trials: Trials, winner: int | None, name: str, values: Sequence[Any], ax: Axes) -> Axes:
    ax.locator_params(nbins=4)
    _dots(ax, places := style.value_axis(ax, values), trials, winner)
    if style.spans_decades(places):
        style.log_axis(ax.xaxis)
    ax.set(xlabel=style.short(name), ylabel="objective")
    return ax


def confirmation(finalists: Trials, ax: Axes) -> Axes:
    """Each finalist's searched value, and its value on fresh seeds and all the horizons."""
    rows = range(len(finalists))
    searched, confirmed = np.array([(one.objective, one.confirmed) for one in finalists]).T
    ax.hlines(rows, searched, confirmed, color="0.6", linewidth=0.8)
    (before,) = ax.plot(searched, rows, "o", color="0.3", markerfacecolor="white", markersize=5)
    (after,) = ax.plot(confirmed, rows, "s", color=style.COLOURS[0], markersize=5)
    ax.set_yticks(rows, [f"trial {trial.number}" for trial in finalists])
    ax.set(xlabel="objective", ylim=(len(rows) - 0.5, -0.5))
    ax.locator_params(axis="x", nbins=4)
    style.legend(ax, [(before, "searched"), (after, "confirmed")])
    return ax


def _dots(ax: Axes, places: Sequence[float], trials: Trials, winner: int | None) -> list[tuple[Any, str]]:
    points: dict[str, list] = {kind: [] for kind in KINDS}
    for place, trial in zip(places, trials, strict=True):
        kind = "pruned: at most" if trial.state == "pruned" else "censored" if trial.censored else "complete"
        points["winner" if trial.number == winner else kind].append((place, trial.objective))
    return [
        (ax.plot(*np.transpose(found[:: len(found) // MAX_DOTS + 1]), ls="none", **KINDS[kind])[0], kind)
        for kind, found in points.items()
        if found
    ]
