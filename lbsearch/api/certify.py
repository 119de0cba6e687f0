"""`certify`."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, Field

from lbsearch.api.family_sources import resolve_family
from lbsearch.api.keywords import FamilyLike, Number, Numbers, Place, checks_keywords, given
from lbsearch.api.sweeps import members_of
from lbsearch.certificates.certificate import REFERENCES, Certificate
from lbsearch.config.notation import number
from lbsearch.config.options import Horizons, Options, Section, count
from lbsearch.errors import Infeasible, InputError, NoCertificate, TooLarge, unknown
from lbsearch.execution.tasks import open_tasks
from lbsearch.limits import MAX_HORIZON, power_text, whole
from lbsearch.measurement.axis_points import ladder_of
from lbsearch.measurement.certifying import certificate
from lbsearch.measurement.instances import Point
from lbsearch.plugin import PluginFiles, Registry, fields
from lbsearch.questions.access import ACCESSES, GENERATIVE, ONLINE
from lbsearch.questions.criteria import Criterion, Pac
from lbsearch.questions.discounted import Discounted

MAX_INSTANCES = 2**12


def _reference(text: Any) -> int | str:
    if not isinstance(chosen := number(text), str):
        return whole("reference", chosen, 0)
    if chosen not in REFERENCES:
        raise unknown("reference", chosen, REFERENCES)
    return chosen


class Choices(Section):
    horizon: Horizons | None = None
    setting: Any = None
    discount: Annotated[float, BeforeValidator(number), Field(ge=0, lt=1)] | None = None
    access: str | None = None
    unit: Literal["episodes", "steps", "queries"] | None = None
    case: Literal["A", "B", "C"] | None = None
    cost: Literal["kl", "hellinger", "tv"] | None = None
    reference: Annotated[Any, BeforeValidator(_reference)] = None
    average: bool = False
    instances: Annotated[int, count("instances", 2, MAX_INSTANCES)] | None = None
    effort: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None

    def question(self) -> dict[str, Any]:
        """As options. The family's own setting and access stand where none is given."""
        chosen = self.given("setting", "access", "unit") | {"criterion": Pac.name}
        if self.unit:
            access = GENERATIVE if self.unit == "queries" else ONLINE
            if self.access in ACCESSES.keys() - {access.name}:
                raise InputError(
                    f"unit is {self.unit!r}, which {self.access} access does not count; leave it out"
                )
            chosen = {"access": access.name} | chosen | ({} if access.plays else {"unit": "steps"})
        return chosen if self.discount is None else chosen | {"setting": Discounted.name}

    def horizons(self) -> list[int]:
        if self.discount is None:
            if not self.horizon:
                raise InputError("horizon is missing; a certificate holds at one horizon, or one discount")
            return self.horizon
        if self.horizon is not None or self.setting not in (None, Discounted.name):
            raise InputError("discount sets the horizon and the setting; give it without them")
        # Near 1, the decimal that was typed and the double that holds it give different horizons.
        readings = [1 / (1 - Fraction(reading)) for reading in (repr(self.discount), self.discount)]
        nearest = round(min(readings, key=lambda reading: reading.denominator))
        horizon = whole("1/(1 - discount)", nearest, high=MAX_HORIZON)
        if abs(1 - 1 / horizon - self.discount) > 1e-15:
            raise InputError(
                f"discount is {self.discount}, but 1/(1 - discount) must be a whole number, since a family "
                f"is built for a horizon; the nearest is {1 - 1 / horizon}"
            )
        return [horizon]


class Attempt(NamedTuple):
    """One of several points. `file` is its certificate's name in the folder `out`."""

    horizon: int
    parameters: dict[str, Any]
    certificate: Certificate | None
    reason: str | None = None
    file: str | None = None


@checks_keywords
def certify(
    family: FamilyLike,
    horizon: Numbers | None = None,
    *,
    parameters: Mapping[str, Any] | None = None,
    epsilon: Number | None = None,
    delta: Number | None = None,
    setting: str | None = None,
    discount: Number | None = None,
    access: str | None = None,
    unit: str | None = None,
    case: str | None = None,
    cost: str | None = None,
    reference: int | str | None = None,
    average: bool = False,
    instances: Number | None = None,
    effort: Number | None = None,
    plugins: PluginFiles = (),
    workers: int | None = None,
    patience: Number | None = None,
    out: Place | None = None,
) -> Certificate | list[Attempt]:
    """A lower bound for every algorithm on a family's instances, or `lb.NoCertificate` with the reason.

    Several horizons, or a list of values for a parameter, give a list with an item for each combination. An
    item has `horizon`, `parameters`, and a `certificate`, which is None if there is a `reason` instead.

    Args:
        family, parameters, epsilon, delta, setting, access: As for `measure`.
        horizon, discount: Where the bound holds. Give one; a discount gamma means H = 1/(1 - gamma).
        unit: What is counted: "episodes", "steps" or "queries".
        case, cost: "A", "B" or "C", and "kl", "hellinger" or "tv". By default the best are taken.
        reference: An instance's index, "offered", "commonest" or "mean".
        average: Prefer a bound on average over the instances to a larger one for the worst.
        instances, effort: The most instances to use, by default 512, and seconds of search, by default 20.
        plugins, workers, patience: As for `measure`.
        out: A file for the certificate, which `verify` checks. For several, a folder.

    Example:
        found = lb.certify("waiting", 16, epsilon=0.04)
        print(found.bound, found.unit)
    """
    chosen, registry = Choices.checked(given(locals(), Choices.model_fields)), Registry(plugins)
    keys = {"horizons": chosen.horizons(), "epsilon": epsilon, "delta": delta}
    options = Options.checked(keys | chosen.question())
    resolved, options = resolve_family(family, options, registry, parameters or (), runs_learners=False)
    members = members_of(resolved, parameters or {})
    points = [point for member in members for point in ladder_of(member, options, registry).points]
    _check_out(out, len(points))
    own = registry.build(Criterion, (options.formulation or resolved.formulation).get("criterion", Pac))
    note = f"The family or study is measured by {own.name}, but a certificate bounds PAC learning only."
    request = chosen.given("case", "cost", "reference", "average", "effort")
    attempts, passed = [], (NoCertificate, Infeasible, TooLarge) if points[1:] else NoCertificate
    with open_tasks(workers, patience) as tasks:
        for index, point in enumerate(points):
            place = point.horizon, fields.recorded(fields.values(point.family))
            try:
                found = tasks.call(_certificate, point, chosen.instances, request)
            except passed as error:
                attempts.append(Attempt(*place, None, str(error)))
                continue
            member = f"member-{index * len(members) // len(points) + 1}-" if members[1:] else ""
            file = None if out is None else f"{member}horizon-{point.horizon}.json"
            attempts.append(
                Attempt(*place, replace(found, notes=(*found.notes, *[note] * own.grades_play)), None, file)
            )
            if out is not None and points[1:]:  # at once, so that an interruption loses none
                Path(out).mkdir(exist_ok=True)
                found.save(Path(out, str(file)))
    if not any(attempt.certificate for attempt in attempts):
        where = f"{fields.full_name(resolved)} at H = {power_text(points[0].horizon)}"
        others = (
            f", nor at the {len(points) - 1} other points"
            if points[2:]
            else ", nor at the other point" * len(points[1:])
        )
        raise NoCertificate(f"no bound is certified for {where}{others}: {attempts[0].reason}")
    if points[1:] or not (single := attempts[0].certificate):
        return attempts
    if out is not None:
        single.save(out)
    return single


def _check_out(out: Place | None, count: int) -> None:
    """A folder must be new or empty, so that it never mixes the certificates of two calls."""
    if out is None:
        return
    if count == 1 and (Path(out).is_dir() or not Path(out).parent.is_dir()):
        raise InputError(f"out is {out}, but must be a file in a folder that exists")
    is_used = any(Path(out).iterdir()) if Path(out).is_dir() else Path(out).exists()
    if count > 1 and (is_used or Path(out).suffix == ".json" or not Path(out).parent.is_dir()):
        raise InputError(
            f"out is {out}, but {count} certificates need a new or empty folder, in one that exists"
        )


def _certificate(point: Point, most: int | None, request: Mapping[str, Any]) -> Certificate:
    instances = point.build()
    instances.check_reproducible()
    return certificate(instances, most, **request)
