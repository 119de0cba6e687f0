"""Linear programs over the sign test's own coefficients, and exact solutions with short numbers."""

import math
from collections.abc import Callable, Iterable, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction
from itertools import count
from typing import Any

import numpy as np
import sympy
from scipy.optimize import linprog
from sympy.polys.matrices import DomainMatrix

from lbsearch.theorem_checker.conditions import Argument
from lbsearch.theorem_checker.polynomials import Ratio
from lbsearch.theorem_checker.refusals import Unproved
from lbsearch.theorem_checker.signs import Condition, show

Combine = Callable[[Sequence[str]], str]  # a sum of these terms, each with a coefficient of its own
Rules = Callable[[Any, Ratio], Iterable[Condition]]  # of the tables, and of the goal
TOLERANCE = 1e-9
OPTIONS: Any = {"primal_feasibility_tolerance": TOLERANCE, "dual_feasibility_tolerance": TOLERANCE}
WORK = 10**4  # what a call of the solver costs, as the ring counts


def short(value: float | Fraction, digits: int, direction: int) -> Fraction:
    """To so many significant digits: upward if `direction` is 1, and downward if it is -1."""
    context, exact = Context(digits, ROUND_CEILING if direction > 0 else ROUND_FLOOR), Fraction(value)
    return Fraction(context.divide(exact.numerator, exact.denominator))


def number_text(value: Fraction) -> str:
    """A decimal, if that is exact and no longer."""
    decimal = np.format_float_positional(float(value), trim="-")
    return decimal if Fraction(decimal) == value and len(decimal) <= len(str(value)) + 1 else str(value)


class Program:
    """The tables that `build` makes, with the coefficients that keep `rules` at the best goal.

    The goal is minimised if `direction` is 1, maximised if it is -1, and unused if it is 0.
    """

    def __init__(self, argument: Argument, build: Callable[[Combine], Any], rules: Rules, direction: int):
        self._argument, self._build, self._rules, self._direction = argument, build, rules, direction
        ring, names = argument.model.ring, list[str]()

        def unknown() -> str:
            names.append(name := f"_c{len(names)}")
            argument.names[name] = ring.variable(name)
            return name

        tables = build(lambda terms: " + ".join(f"{unknown()}*{term}" for term in terms))
        goal, rows = argument.names[unknown()], dict[tuple[int, ...], bool]()
        keys = [*(1 << ring.shifts[name] for name in names), 0]
        for condition in rules(tables, ring.of(goal)):
            has_goal = names[-1] in condition.value.names
            for row, _ in condition.coefficients():
                common = math.gcd(*row.values()) or 1
                rows.setdefault(tuple(row.get(key, 0) // common for key in keys), has_goal)
        self._rows, self._has_goal = list(rows), list(rows.values())
        self._matrix = np.array([[a / top for a in row] for row in rows for top in [max(*map(abs, row), 1)]])
        self._size = len(names)
        self._vertex = self._solve({}, -1, direction)

    @property
    def is_feasible(self) -> bool:
        return self._vertex is not None

    def goal(self) -> Fraction:
        """To four digits, on the safe side. Raises with the condition that stands in the way, if one does."""
        if self._vertex is None:
            self._blame()
            raise Unproved("the linear program is too badly scaled to be solved")
        return short(self._vertex[-1] - self._direction * abs(self._vertex[-1]) * 1e-8, 4, self._direction)

    def solution(self) -> tuple[Any, Fraction]:
        """The tables and the goal. They are exact, and keep every rule."""
        goal = self.goal() * abs(self._direction)
        for by in 0, 1e-6, 0.01:
            eased = short(goal + self._direction * abs(goal) * Fraction(by), 4, self._direction)
            if (vertex := self._solve({self._size - 1: eased})) is not None:
                for method in self._rounded, self._exact_vertex:
                    if self._keeps_rules(values := method(vertex, eased)):
                        return self._confirmed(values)
        raise Unproved("the linear program's solution could not be made exact")

    def _confirmed(self, values: list[Fraction]) -> tuple[Any, Fraction]:
        """A term that drops out lowers the degree, which can weaken the sign test. Then solve without it."""
        tables, goal = self._tables(values), values[-1]
        if all(values[:-1]) or all(one.holds() for one in self._rules(tables, self._argument.one * goal)):
            return tables, goal

        def build(combine: Combine) -> Any:
            own = iter(values)
            return self._build(lambda terms: combine([term for term in terms if next(own)]) or "0")

        return Program(self._argument, build, self._rules, self._direction).solution()

    def _keeps_rules(self, values: list[Fraction]) -> bool:
        products = ([a * x for a, x in zip(row, values, strict=False) if a] for row in self._rows)
        return all(sum(terms) + row[-1] >= 0 for terms, row in zip(products, self._rows, strict=True))

    def _solve(self, fixed: dict[int, Fraction], index: int = -1, direction: int = 0) -> Any:
        """A solution with these values, if there is one, and with the least `direction` x its `index`."""
        self._argument.model.ring.charge(WORK + self._matrix.size)
        bounds: Any = [(float(fixed[i]),) * 2 if i in fixed else (None, None) for i in range(self._size)]
        cost, left, right = np.zeros(self._size), -self._matrix[:, :-1], self._matrix[:, -1]
        cost[index] = direction
        found = linprog(cost, left, right, bounds=bounds, method="highs-ds", options=OPTIONS)
        return found.x if found.status == 0 else None

    def _rounded(self, vertex: Any, goal: Fraction) -> list[Fraction]:
        """Each coefficient that can be 0 is. The others in turn take short numbers that leave room."""
        fixed = {self._size - 1: goal}
        for index in reversed(range(self._size - 1)):
            zeroed = fixed | {index: Fraction(0)}
            if (found := vertex if vertex[index] == 0 else self._solve(zeroed)) is not None:
                vertex, fixed = found, zeroed
        for index in sorted(set(range(self._size)) - fixed.keys(), reverse=True):
            ends = [(self._solve(fixed, index, way), way) for way in (1, -1)]
            reach = 4 * abs(vertex[index]) + 1  # stands in for an end that is missing
            low, high = (vertex[index] - way * reach if end is None else end[index] for end, way in ends)
            fixed[index] = _shortest(low, high)
        return [fixed[index] for index in range(self._size)]

    def _exact_vertex(self, vertex: Any, goal: Fraction) -> list[Fraction]:
        """Where ties defeat rounding, the rows that are tight give the numbers."""
        values = [*(Fraction(x).limit_denominator(10**9) for x in vertex[:-1]), goal, Fraction(1)]
        tight = np.flatnonzero(abs(self._matrix @ np.append(vertex, 1)) < TOLERANCE / 10)
        if tight.size:
            rows = DomainMatrix.from_list([list(self._rows[i]) for i in tight], sympy.ZZ)
            reduced, _, pivots = rows.rref_den()
            for row, pivot in zip(reduced.to_list(), pivots, strict=False):
                if pivot < len(values) - 2:
                    rest = sum(int(a) * x for a, x in zip(row[pivot + 1 :], values[pivot + 1 :], strict=True))
                    values[pivot] = Fraction(-rest) / int(row[pivot])
        return values[:-1]

    def _tables(self, values: Sequence[Fraction]) -> Any:
        index = count()

        def combine(terms: Sequence[str]) -> str:
            pairs = [(value, term) for term in terms if (value := values[next(index)])]
            found = " + ".join(
                number_text(value) + ("" if term == "1" else f"*{term}") for value, term in pairs
            )
            return f" {found}".replace(" 1*", " ").replace("-1*", "-").replace("+ -", "- ").strip() or "0"

        return self._build(combine)

    def _blame(self) -> None:
        """Come as close as can be, sparing the goal's own conditions least, and raise the one that fails."""
        height, size = len(self._rows), self._size
        cost = [0] * size + [1e-3 if has_goal else 1 for has_goal in self._has_goal]
        left, bounds = (
            np.hstack((-self._matrix[:, :-1], -np.eye(height))),
            [(-1e3, 1e3)] * size + [(0, None)] * height,
        )
        found: Any = linprog(cost, left, self._matrix[:, -1], bounds=bounds)
        if found.status == 0:
            values = [Fraction(x).limit_denominator(10**6) for x in found.x[:size]]
            conditions = list(self._rules(self._tables(values), self._argument.one * values[-1]))
            is_goal = any(
                slack > TOLERANCE and own for slack, own in zip(found.x[size:], self._has_goal, strict=True)
            )
            for condition in reversed(conditions) if is_goal else conditions:
                show(condition)


def _shortest(low: float, high: float) -> Fraction:
    """A whole number in the interval, or a short one well inside it, or else a plain fraction."""
    if (whole := math.ceil(low - TOLERANCE / 100)) <= high + TOLERANCE / 100:
        return Fraction(max(whole, min(0, math.floor(high))))
    middle, room = Fraction((low + high) / 2), max((high - low) / 3, TOLERANCE * abs(high) / 10)
    decimals = [short(middle, digits, way) for digits in range(1, 9) for way in (1, -1)]
    ratios = [middle.limit_denominator(10**power) for power in range(1, 10)]
    near = [number for number in decimals + ratios if abs(number - middle) <= room]
    return min(near, key=lambda number: len(number_text(number)), default=middle)
