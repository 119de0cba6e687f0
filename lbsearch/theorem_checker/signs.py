"""The sign test: a sufficient condition for a ratio of polynomials to be nonnegative on a whole domain."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from math import lcm
from typing import NamedTuple

from .polynomials import Factor, Polynomial, Ratio, added
from .refusals import Unproved


@dataclass(frozen=True, eq=False)
class Domain:
    """The points at which `name` lies between its limits, which depend on the variables of `outer` alone.

    As t runs from 0 to infinity, the variable runs through its range as `top`/`bottom`. Both are polynomials
    in t, which takes the variable's own place in them, and `bottom` is positive.
    """

    outer: "Domain | None"
    name: str
    low: Ratio
    high: Ratio | None
    is_open: bool  # whether `low` itself is left out
    top: Polynomial
    bottom: Polynomial
    signs: dict[Factor, int] = field(default_factory=dict)  # of those that were met in denominators
    substitutions: dict[int, list[list[Polynomial]]] = field(default_factory=dict)  # by degree


class Condition(NamedTuple):
    """That `value` is at least 0 on `domain`, or above 0 if `strict`."""

    name: str
    value: Ratio
    domain: Domain | None
    strict: bool = False

    def coefficients(self) -> Iterator[tuple[Polynomial, bool]]:
        """It holds if each of these is at least 0, and above 0 where the second item says so."""
        numerator = self.value.numerator
        for factor, power in self.value.factors.items():
            if _sign(factor, self) < 0 and power % 2:
                numerator = {key: -value for key, value in numerator.items()}
        return _coefficients(numerator, self.domain, self.strict)

    def holds(self) -> bool:
        return all(set(one) <= {0} and one.get(0, 0) >= strict for one, strict in self.coefficients())


class Failed(Unproved):
    def __init__(self, condition: Condition):
        super().__init__(f"could not show that {condition.name}")
        self.condition = condition


def show(condition: Condition) -> None:
    if not condition.holds():
        raise Failed(condition)


def within(outer: Domain | None, name: str, low: Ratio, high: Ratio | None, is_open: bool = False) -> Domain:
    """`outer`, with one more variable."""
    ring, ends = low.ring, [low] if high is None else [low, high]
    factors = {f: max(end.factors.get(f, 0) for end in ends) for one in ends for f in one.factors}
    divisor, sign = lcm(*(end.divisor for end in ends)), 1
    for factor, power in factors.items():
        sign *= _sign(factor, Condition(f"the limits of {name}", low, outer)) ** power
    t, tops = ring.variable(name).numerator, [(sign * end).over(divisor, factors) for end in ends]
    bottom = ring.of(sign).over(divisor, factors)
    if high is None:
        return Domain(outer, name, low, high, is_open, added(tops[0], t), bottom)
    top = added(tops[0], ring.product(tops[1], t))
    return Domain(outer, name, low, high, is_open, top, added(bottom, ring.product(bottom, t)))


def _sign(factor: Factor, user: Condition) -> int:
    known = user.domain.signs if user.domain else {}
    if factor not in known:
        name = f'no denominator, such as a probability at the needle, is 0 in "{user.name}"'
        sides = [
            Condition(name, s * Ratio(user.value.ring, dict(factor)), user.domain, True) for s in (1, -1)
        ]
        if not (positive := sides[0].holds()) and not sides[1].holds():
            raise Failed(sides[0])
        known[factor] = 1 if positive else -1
    return known[factor]


def _coefficients(
    polynomial: Polynomial, domain: Domain | None, strict: bool
) -> Iterator[tuple[Polynomial, bool]]:
    """Put top/bottom for the last variable, clear the denominator, and go on with each coefficient of t."""
    if domain is None or not polynomial:
        yield polynomial, strict
        return
    ring = domain.low.ring
    given = ring.by_power(polynomial, domain.name)
    if not (degree := len(given) - 1):
        yield from _coefficients(polynomial, domain.outer, strict)
        return
    for power, weights in enumerate(_substitution(domain, degree)):
        at_low = power == 0 and not domain.is_open
        at_high = power == degree and (domain.high is not None or domain.is_open)
        coefficient = ring.sum_of_products(zip(given, weights, strict=True))
        yield from _coefficients(coefficient, domain.outer, strict and (at_low or at_high))


def _substitution(domain: Domain, degree: int) -> list[list[Polynomial]]:
    """At [j][i], the coefficient of t^j in top^i x bottom^(degree - i)."""
    if degree not in domain.substitutions:
        ring, factors = domain.low.ring, [domain.top] * degree + [domain.bottom] * degree
        products = [reduce(ring.product, factors[degree - i : 2 * degree - i]) for i in range(degree + 1)]
        split = [ring.by_power(one, domain.name) + [{}] * degree for one in products]
        domain.substitutions[degree] = [[one[j] for one in split] for j in range(degree + 1)]
    return domain.substitutions[degree]
