"""The verdict: the first rule that holds, in words."""

from typing import NamedTuple

import numpy as np

from lbsearch.limits import power_text
from lbsearch.measurement.growth import Growth, fit, interval
from lbsearch.measurement.result import Verdict

FLAT = 0.1  # a slope below this is no growth
LOG_POWER = 3  # growth must outrun (ln H)^3
STEADY = 0.7  # the least share of its lower slope that C keeps on the upper half


class Judgement(NamedTuple):
    verdict: Verdict
    statement: str
    notes: list[str]


def judge(growth: Growth, yardstick: float) -> Judgement:
    top = f"H = {power_text(growth.axis[-1])}"
    if not growth.censored() and all(reading.complexity[0] == 1 for reading in growth.readings):
        note = "Lower epsilon, or widen the gaps between the instances' good policies."
        return Judgement("trivial", "Trivial: one episode is enough at every horizon.", [note])
    if len(growth.axis) < 2:
        return _inconclusive("one horizon gives no slope", ["Measure four or more horizons."])
    if growth.censored(growth.upper):
        where = [x for x, reading in zip(growth.axis, growth.readings, strict=True) if reading.limit]
        cause = f"N is only a lower limit at H = {', '.join(map(power_text, where))}"
        return _inconclusive(cause, ["Raise max_episodes, add a stronger learner, or use shorter horizons."])
    exponent, failures = f"exponent {growth.exponent}", _polynomial_failures(growth, yardstick)
    if not failures:
        return Judgement("polynomial", f"Polynomial up to {top}, with {exponent}.", [])
    complexity = interval(growth.complexity_slope(growth.upper))
    lows, highs = np.quantile(
        [growth.complexity_slope(growth.upper), growth.coefficient_slope(growth.upper)],
        [0.025, 0.975],
        axis=1,
    )
    if (peak := _fallen_peak(growth)) is not None:
        statement = f"Transient: N peaks at H = {power_text(peak)}, and falls below half of that by {top}."
        return Judgement("transient", statement, [])
    if lows[0] > FLAT > highs[1]:
        statement = (
            f"Transient: N grows with slope {complexity} only because the gaps shrink; C does not grow."
        )
        return Judgement("transient", statement, ["It will stop when the gaps reach epsilon."])
    if highs[0] < FLAT:
        return Judgement("flat", f"Flat up to {top}: N does not grow with the horizon, {exponent}.", [])
    not_flat = f"Not flat: N's upper slope is {complexity}, and would have to lie below {FLAT}."
    if lows[0] < FLAT:
        not_flat += " More replicates, or horizons further apart, would narrow it."
    return _inconclusive(f"neither flat nor polynomial up to {top}, {exponent}", [not_flat, *failures])


def _inconclusive(cause: str, notes: list[str]) -> Judgement:
    return Judgement("inconclusive", f"Inconclusive: {cause}.", notes)


def _polynomial_failures(growth: Growth, yardstick: float) -> list[str]:
    """The tests for `polynomial` that fail, each with what would settle it."""
    if len(growth.axis) < 3 or growth.censored():
        return ["Not polynomial: that needs three or more horizons, none of them censored."]
    lower, upper = growth.coefficient_slope(growth.lower), growth.coefficient_slope(growth.upper)
    far = growth.axis[growth.upper]
    logarithmic = LOG_POWER * fit(far, [np.log([max(x, 2.0)]) for x in far])[0]
    top = growth.readings[-1].coefficient[0]
    tests = [
        (
            top > yardstick,
            f"C is {top:.3g} at the top, no more than a plain bandit's {yardstick:.3g}. "
            "Real growth would pass that at longer horizons.",
        ),
        (
            (interval(lower).low or 0) > FLAT,
            f"C's lower slope is {interval(lower)}, not surely above {FLAT}. "
            "If the growth starts late, start the horizons there.",
        ),
        (
            (growth.exponent.low or 0) > logarithmic,
            f"the exponent is not surely above {logarithmic:.2f}, the slope of (ln H)^{LOG_POWER} there. "
            "Longer horizons lower that bar.",
        ),
        (
            upper[0] >= STEADY * lower[0],
            f"C's slope falls from {lower[0]:.2f} to {upper[0]:.2f}, as when growth saturates. "
            "Longer horizons would show whether it stops.",
        ),
    ]
    return [f"Not polynomial: {failure}" for passed, failure in tests if not passed]


def _fallen_peak(growth: Growth) -> float | None:
    """Where N peaks, if it surely rises to there and then falls below half."""
    values = [reading.complexity for reading in growth.readings]
    peak = int(np.argmax([value[0] for value in values]))
    rises, falls = (np.quantile(values[peak] / values[end], 0.025) > 1 for end in (0, -1))
    return growth.axis[peak] if rises and falls and values[-1][0] < values[peak][0] / 2 else None
