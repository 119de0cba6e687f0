"""Find a construction's rate, and compare a theorem's with the known upper bound."""

import math
from collections.abc import Callable, Iterator, Mapping, Set
from fractions import Fraction

from lbsearch.errors import NotProved
from lbsearch.theorem_checker.conditions import Argument
from lbsearch.theorem_checker.construction import EVERY_STEP
from lbsearch.theorem_checker.formulas import parse, powers_of
from lbsearch.theorem_checker.statement import rate_text
from lbsearch.theorem_checker.theorem import Checked
from lbsearch.theorems.points import far_point, moved, value_at

Powers = dict[str, Fraction]
SOURCES = {
    "stationary": "Zhang, Ji and Du 2021",
    "staged": "Zhang, Chen, Lee and Du 2024",
    "discounted": "Azar, Munos and Kappen 2013",
}


def candidates(argument: Argument) -> Iterator[Powers]:
    """The rates count / (visits x divergence), for each power of H that the visits can have. Best first."""
    model, question = argument.model, argument.model.construction.question
    plays_episodes = model.construction.plays_episodes
    orders = (0, 1) if plays_episodes else (-1, 0) if model.needle.when == EVERY_STEP else (0,)
    far, stages = far_point(model), [stage for stage in model.stages if stage.perturbed]
    divergences = list(map(argument.divergence, stages))
    for order in orders:

        def budget(
            point: Mapping[str, Fraction],
            power: int = (plays_episodes and question["unit"] == "steps") - order,
        ) -> Fraction:
            most = max(value_at(one, point) for one in divergences)
            return value_at(model.count, point) * point["H"] ** power / most if most else Fraction(0)

        powers = {}
        for name, (_, high) in model.limits.items():
            if (name == "eps" or high is None or high.constant is None) and budget(far) > 0:
                growth = budget(moved(model, far, name, 2 * far[name])) / budget(far)
                powers[name] = Fraction(round(math.log2(growth)) if growth > 0 else 0)
        if model.construction.is_regret:
            powers = {name: power / 2 for name, power in powers.items() if name != "eps"} | {
                "K": Fraction(1, 2)
            }
        yield {name: power for name, power in powers.items() if power}


def upper_bound(checked: Checked) -> tuple[Powers, str] | None:
    """The leading term of a published bound for the MDPs that keep the theorem's rules, and its source."""
    claim, kept = checked.claim, checked.claim["assumptions"]
    is_staged = not kept.get("stationary")
    if checked.construction.is_discounted:
        if claim["access"] == "online" or not kept.get("step_reward") or kept.get("total_reward"):
            return None
        horizon, source = 3, SOURCES["discounted"]
    elif kept.get("total_reward") or kept.get("step_reward"):
        horizon = 2 * (not kept.get("total_reward")) + is_staged + (claim["unit"] != "episodes")
        source = SOURCES["staged" if is_staged else "stationary"]
    else:
        return None
    rate = f"sqrt(S*A*H^{horizon}*K)" if claim["criterion"] == "regret" else f"S*A*H^{horizon}/eps^2"
    return powers_of(parse(rate)), source


def comparison(checked: Checked, typeset: Callable[[str], str] = str) -> tuple[str, str]:
    """One of "meets", "meets in H", "below" and "unknown", and a sentence that says so."""
    own = powers_of(parse(checked.claim["rate"]))
    if (known := upper_bound(checked)) is None:
        return "unknown", "No upper bound is on record for MDPs with these rules."
    upper, source = known
    named = f"the known upper bound, {typeset(rate_text(upper))} up to logarithms ({source})"
    if not (own.keys() <= upper.keys() | {"H"} and _is_comparable(checked, own.keys() | {"H"})):
        return "unknown", f"Its range or its sizes do not allow a comparison with {named}."
    if own.get("eps", 0) > upper.get("eps", 0):
        return "below", f"For a small epsilon, the rate is below {named}."
    if own.get("eps") != upper.get("eps") or any(power > upper.get(name, 0) for name, power in own.items()):
        raise NotProved(f"not proved: {rate_text(own)} is above {named}. That is a bug in lbsearch.")
    if not (short := [name for name in ("H", "S", "A") if own.get(name, 0) < upper.get(name, 0)]):
        return "meets", f"The rate meets {named}."
    if "H" in short:
        return "below", f"In {' and '.join(short)}, the rate is below {named}."
    return "meets in H", f"In H, but not in {' or '.join(short)}, the rate meets {named}."


def _is_comparable(checked: Checked, names: Set[str]) -> bool:
    """Whether these can each grow alone, eps can fall to 0, and nothing but S and A sets the sizes."""
    model = checked.argument.model
    limits = [ends for name, ends in model.limits.items() if name in (names | {"S", "A"}) - {"eps"}]
    is_open = all(low.constant is not None for low, _ in limits) and not model.limits["eps"][0]
    is_unlimited = all(model.limits[name][1] is None for name in names - {"eps", "K"})
    sizes = ("S", model.leaves), ("A", model.copies)
    return is_open and is_unlimited and all(name in model.limits or not count.names for name, count in sizes)
