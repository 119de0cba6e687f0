"""The verdict: the first rule that holds, in words."""

from typing import NamedTuple

import numpy as np

from lbsearch.limits import power_text
from lbsearch.measurement.growth import Growth, fit, interval
from lbsearch.measurement.result import Verdict
from lbsearch.plugin.formulation import EPISODIC_PAC, Formulation

FLAT = 0.1  # a slope below this is no growth
LOG_POWER = 3  # growth must outrun (ln H)^3
STEADY = 0.7  # the least share of its lower slope that C keeps on the upper half
RISE = 2  # a flat ladder's N rose at first if it ends at surely more than this many times its start
TRIVIAL = {
    "pac": "one episode, step or query is enough",
    "mistakes": "there is at most one mistake",
    "regret": "there is no regret",
}


class Judgement(NamedTuple):
    verdict: Verdict
    statement: str
    notes: list[str]


def judge(growth: Growth, yardstick: float, asked: Formulation = EPISODIC_PAC) -> Judgement:
    """Where there is no C, the readings repeat the measured quantity in its place, and the yardstick is 0."""
    axis, rungs, symbol = asked.axis_label, asked.rungs, asked.symbol
    top = f"{axis} = {power_text(growth.axis[-1])}"
    if not growth.censored() and all(reading.complexity[0] == reading.least for reading in growth.readings):
        note = "Lower epsilon, or widen the gaps between the instances' good policies."
        return Judgement("trivial", f"Trivial: {TRIVIAL[asked.criterion]} at all the {rungs}.", [note])
    if len(growth.axis) < 2:
        return _inconclusive("one point gives no slope", [f"Measure four or more {rungs}."])
    if growth.censored(growth.upper):
        where = [x for x, reading in zip(growth.axis, growth.readings, strict=True) if reading.limit]
        cause = f"{symbol} is only a lower limit at {axis} = {', '.join(map(power_text, where))}"
        return _inconclusive(cause, [f"Raise max_episodes, add a stronger learner, or use smaller {rungs}."])
    exponent, failures = f"exponent {growth.exponent}", _polynomial_failures(growth, yardstick, asked)
    if not failures:
        return Judgement("polynomial", f"Polynomial up to {top}, with {exponent}.", [])
    complexity = interval(growth.complexity_slope(growth.upper))
    lows, highs = np.quantile(
        [growth.complexity_slope(growth.upper), growth.coefficient_slope(growth.upper)],
        [0.025, 0.975],
        axis=1,
    )
    if (peak := _fallen_peak(growth)) is not None:
        statement = (
            f"Transient: {symbol} peaks at {axis} = {power_text(peak)}, and falls below half of that "
            f"by {top}."
        )
        return Judgement("transient", statement, [])
    start, end = growth.readings[growth.upper][0], growth.readings[-1]
    shrinks = (start.gap / end.gap if end.gap else 0) ** 4 >= end.complexity[0] / start.complexity[0]
    if lows[0] > FLAT > highs[1] and shrinks:  # N goes as 1/gap^2, so the gap explains half of its slope
        statement = f"Transient: N grows with slope {complexity} as the gaps shrink; C does not grow."
        note = "N is at most C/epsilon^2, so it will stop unless C starts to grow."
        return Judgement("transient", statement, [note])
    if highs[0] < FLAT:
        how = f"does not grow with {axis}"
        if np.quantile(end.complexity / growth.readings[0].complexity, 0.025) > RISE:
            how = f"rises at first, but not from {axis} = {power_text(growth.axis[growth.upper][0])} on"
        return Judgement("flat", f"Flat up to {top}: {symbol} {how}, {exponent}.", [])
    not_flat = f"Not flat: {symbol}'s upper slope is {complexity}, and would have to lie below {FLAT}."
    if lows[0] < FLAT:
        not_flat += f" More replicates, or {rungs} further apart, would narrow it."
    elif (
        not shrinks
        and start.coefficient[0] > 2 * start.gap**2 * start.complexity[0]
        and asked.has_coefficient
    ):
        not_flat += (
            f" N grows at a gap of about {end.gap:.2g}, while a larger gap sets C and holds the exponent "
            f"down. Larger {rungs} would show whether C follows N."
        )
    return _inconclusive(f"neither flat nor polynomial up to {top}, {exponent}", [not_flat, *failures])


def _inconclusive(cause: str, notes: list[str]) -> Judgement:
    return Judgement("inconclusive", f"Inconclusive: {cause}.", notes)


def _polynomial_failures(growth: Growth, yardstick: float, asked: Formulation) -> list[str]:
    """The tests for `polynomial` that fail, each with what would settle it."""
    rungs, symbol = asked.rungs, "C" if asked.has_coefficient else asked.symbol
    if len(growth.axis) < 3 or growth.censored():
        return [f"Not polynomial: that needs three or more {rungs}, none of them censored."]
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
            f"{symbol}'s lower slope is {interval(lower)}, not surely above {FLAT}. "
            f"If the growth starts late, start the {rungs} there.",
        ),
        (
            (growth.exponent.low or 0) > logarithmic,
            f"the exponent is not surely above {logarithmic:.2f}, the slope of "
            f"(ln {asked.axis_label})^{LOG_POWER} there. Larger {rungs} lower that bar.",
        ),
        (
            upper[0] >= STEADY * lower[0] or lower[0] <= FLAT,  # with no growth to saturate, the second fails
            f"{symbol}'s slope falls from {lower[0]:.2f} to {upper[0]:.2f}, as when growth saturates. "
            f"Larger {rungs} would show whether it stops.",
        ),
    ]
    return [f"Not polynomial: {failure}" for passed, failure in tests if not passed]


def _fallen_peak(growth: Growth) -> float | None:
    """Where N peaks, if it surely rises to there and then falls below half."""
    values = [reading.complexity for reading in growth.readings]
    peak = int(np.argmax([value[0] for value in values]))
    rises, falls = (np.quantile(values[peak] / values[end], 0.025) > 1 for end in (0, -1))
    return growth.axis[peak] if rises and falls and values[-1][0] < values[peak][0] / 2 else None
