"""The certificate of one family at one horizon."""

from typing import Any

from lbsearch.certificates.certificate import Certificate, Request, evenly, prove
from lbsearch.errors import InputError, NoCertificate
from lbsearch.mdp.model import MDP
from lbsearch.measurement.problem import Problem
from lbsearch.plugin import fields
from lbsearch.plugin.blame import blaming

INSTANCES = 512  # of a larger family, an evenly spread sample is certified
OUTCOMES = 2**22  # in all the instances of that sample


def certificate(problem: Problem, instances: int = INSTANCES, **choices: Any) -> Certificate:
    """It counts queries under generative access, and else the point's unit. `choices` go to `Request`."""
    point, asked = problem.point, problem.point.formulation
    if asked.criterion != "pac" or asked.setting == "average":
        raise NoCertificate("certificates cover PAC learning in the episodic and the discounted setting only")
    unit = "queries" if asked.access == "generative" else asked.unit
    request = Request(point.epsilon, point.delta, unit, asked.setting == "discounted", **choices)
    family, first = problem.family, problem.instance(0)
    indices = set(evenly(problem.size, min(instances, max(OUTCOMES // first.table.reward.size, 2))))
    if isinstance(request.reference, int):
        if request.reference >= problem.size:
            raise InputError(f"reference is {request.reference}, but the last instance is {problem.size - 1}")
        indices.add(request.reference)
    with blaming(family, problem.horizon):
        offered = family.reference(problem.horizon)
        if offered is not None and not (isinstance(offered, MDP) and _shape(offered) == _shape(first)):
            raise InputError(f"its reference is {offered!r}, but must be an lb.MDP shaped like {first!r}")
    return prove(
        {index: problem.instance(index) for index in sorted(indices)},
        problem.size,
        request,
        offered,
        family=fields.full_name(family),
        parameters=fields.recorded(fields.values(family)),
    )


def _shape(mdp: MDP) -> tuple[int, int, int]:
    return mdp.states, mdp.actions, mdp.horizon
