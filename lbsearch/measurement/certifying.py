"""The certificate of one family at one horizon."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from lbsearch.certificates.certificate import Certificate, Request, prove
from lbsearch.certificates.checker import DISCOUNTED
from lbsearch.certificates.statement import divided_down
from lbsearch.errors import InputError, NoCertificate
from lbsearch.execution.fingerprint import is_built_in
from lbsearch.execution.tasks import Progress, Tasks
from lbsearch.limits import evenly
from lbsearch.mdp import MDP, Policy
from lbsearch.measurement.instances import Instances, Point
from lbsearch.plugin import Registry, fields
from lbsearch.questions.question import Question
from lbsearch.questions.setting import Setting

INSTANCES = 512  # of a larger family, an evenly spread sample is certified
OUTCOMES = 2**22  # in all the instances of that sample
QUICK_EFFORT = 0.5  # at each horizon of a study


def is_covered(question: Question) -> bool:
    return not question.criterion.grades_play and question.setting.certified_as in DISCOUNTED


def check_covered(question: Question) -> None:
    if not is_covered(question):
        raise NoCertificate("certificates cover PAC learning in the episodic and the discounted setting only")


def certificate(instances: Instances, most: int | None = None, **choices: Any) -> Certificate:
    """It counts queries under generative access, and else the point's unit. `choices` go to `Request`."""
    point, question = instances.point, instances.point.question
    check_covered(question)
    unit = question.unit if question.access.plays else "queries"
    request = Request(point.epsilon, point.delta, unit, str(question.setting.certified_as), **choices)
    family, first = instances.family, instances.instance(0)
    affordable = max(OUTCOMES // first.table.reward.size, 2)
    indices = set(evenly(instances.size, min(most or INSTANCES, affordable)))
    if isinstance(reference := request.reference, int):
        if reference >= instances.size:
            raise InputError(f"reference is {reference}, but the last instance is {instances.size - 1}")
        indices = indices - {min(indices, key=lambda index: abs(index - reference))} | {reference}
    chosen = {index: instances.instance(index) for index in sorted(indices)}
    labels = {"family": fields.full_name(family), "parameters": fields.recorded(fields.values(family))}
    found = prove(chosen, instances.size, request, instances.reference, **labels)
    notes = [] if is_built_in(question.setting) else [_same_values(instances, first)]
    if most and len(indices) < min(most, instances.size):
        notes.append(f"Only {len(indices)} instances were used, since more would pass {OUTCOMES:,} outcomes.")
    if request.average and found.scope != "average":
        if request.case == "A":
            cause = "case A gives none"
        elif len(indices) < instances.size:
            cause = f"it needs all {instances.size} instances, and {len(indices)} were used"
        else:
            cause = "none of 1 or more was found"
        notes.append(f"This is not the bound on average that was asked for: {cause}.")
    return replace(found, notes=tuple(notes))


def _same_values(instances: Instances, mdp: MDP) -> str:
    """Try a plugin setting's `certified_as` on one instance, and say that the bound rests on it."""
    own, slack = instances.setting, instances.point.epsilon / 100
    other = Registry().build(Setting, own.certified_as)
    policies = other.solve(mdp, slack).policy, Policy.stationary(mdp.available[0].argmax(axis=1))
    claim = f"the {own.name} setting declares the values of the {other.name} one"
    if any(not abs(own.evaluate(mdp, one) - other.evaluate(mdp, one)) <= slack for one in policies):
        raise InputError(f"{claim} by `certified_as`, but they differ on instance 0")
    return f"This is proved in the {other.name} setting. It carries over only because {claim}."


class Bound(NamedTuple):
    """The fields of a result's row that say what was certified there, and the certificate's text."""

    certified: float | None = None
    certified_case: str | None = None
    certified_scope: str | None = None
    uncertified_reason: str | None = None
    text: str | None = None


def quick_bound(instances: Instances, average: bool, with_text: bool = False) -> Bound:
    """What a small effort certifies, in the unit in which the point is measured."""
    point = instances.point
    try:
        found = certificate(instances, average=average, effort=QUICK_EFFORT)
    except InputError as error:
        return Bound(uncertified_reason=str(error))
    batches = found.unit == "queries" and point.question.unit == "episodes"
    bound = divided_down(found.bound, point.horizon) if batches else found.bound
    return Bound(bound, found.case, found.scope, text=found.to_json() if with_text else None)


def bounds_at(
    points: Sequence[Point], tasks: Tasks, progress: Progress, with_text: bool = False
) -> list[Bound]:
    """N averages over the instances, so a bound on that average is preferred to a larger worst-case one."""
    progress("certifying", 0, 1, "")
    for place, point in enumerate(points):
        tasks.add(place, quick_bound, point, True, with_text)
    bounds = {place: done.result for place, done in tasks}
    progress("certifying", 1, 1, "")
    return [bounds[place] for place in range(len(points))]
