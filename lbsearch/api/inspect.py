"""`inspect`."""

import os
from collections.abc import Mapping
from typing import Any

from lbsearch.api.resolve import resolve_family
from lbsearch.errors import InputError
from lbsearch.limits import MAX_HORIZON, whole
from lbsearch.measurement.hardness.findings import Inspection
from lbsearch.measurement.hardness.lookahead import TOLERANCE, checked_tolerance
from lbsearch.measurement.hardness.survey import survey
from lbsearch.measurement.notation import Epsilon, number, split
from lbsearch.measurement.options import listed
from lbsearch.measurement.problem import Point, Problem
from lbsearch.plugin import fields
from lbsearch.plugin.base import Family, Transform
from lbsearch.plugin.fixed import Fixed
from lbsearch.plugin.registry import PluginFiles, Registry

MAX_CHOSEN_STEPS = 64


def inspect(
    family: Any,
    horizon: int | str | None = None,
    *,
    parameters: Mapping[str, Any] | None = None,
    instance: int | str = 0,
    epsilon: float | str | None = None,
    steps: Any = None,
    tolerance: float | str = TOLERANCE,
    export: str | os.PathLike | None = None,
    plugins: PluginFiles = (),
) -> Inspection:
    """The exact measures of one instance of a family, a study's winner, a file, "gym:ID" or an MDP.

    `horizon` is by default the MDP's own, or the family's first. Gaps and variances are taken at `steps`.
    For k-QVI an action within `tolerance` is optimal. `export` also saves the instance to a file.
    """
    family, inherited = resolve_family(family, Registry(plugins))
    family = fields.with_values(family, parameters or {})
    length = whole("horizon", _own_horizon(family) if horizon is None else number(horizon), high=MAX_HORIZON)
    accuracy = Epsilon.parse(inherited.get("epsilon", family.epsilon) if epsilon is None else epsilon)
    chosen, allowed = _steps(steps, length), checked_tolerance(number(tolerance))
    problem = Problem(Point(family, length, accuracy.at(length), max_episodes=family.max_episodes))
    if (index := whole("instance", number(instance), 0, max(problem.size, 2**62))) >= problem.size:
        raise InputError(f"instance is {index}, but must be one of 0..{problem.size - 1}")
    if export is not None:
        problem.instance(index).save(export)
    return survey(problem, index, chosen, allowed)


def _own_horizon(family: Family) -> int:
    if isinstance(family, Transform):
        _own_horizon(family.base)
    if isinstance(family, Fixed) and not family.has_horizon:
        raise InputError(f"{family.name} has no horizon of its own; give one with --horizon")
    return min(family.horizons)


def _steps(given: Any, horizon: int) -> list[int]:
    if given is None:
        return sorted({min(horizon * quarter // 4, horizon - 1) for quarter in range(5)})
    items = split(given) if isinstance(given, str) else listed(given)
    whole("the number of steps", len(items), high=MAX_CHOSEN_STEPS)
    return sorted({whole("a step", number(item), 0, horizon - 1) for item in items})
