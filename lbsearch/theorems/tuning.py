"""Search a construction's parameters for the largest constant. The same input gives the same theorem."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from scipy.optimize import Bounds, direct

from lbsearch.errors import InputError, NotProved, TooLarge
from lbsearch.theorem_checker import theorem
from lbsearch.theorem_checker.construction import Construction, Parameter
from lbsearch.theorem_checker.refusals import Oversize, Slip, Unproved
from lbsearch.theorems.prover import Attempt

BUDGET = 2 * 10**7  # of work for the search, as the ring counts
TRIES = 60  # at most, for each parameter
MAX_PEELED = 3


class _Spent(Exception):
    """The search has used its budget."""


def proved(construction: Construction, fixed: Mapping[str, float]) -> theorem.Checked:
    """The best theorem that is found, once the checker has accepted it."""
    try:
        return _Tuning(construction, fixed).best()
    except Slip as error:
        raise InputError(str(error)) from None
    except Oversize as error:
        raise TooLarge(f"not proved: {error}") from None


class _Tuning:
    def __init__(self, construction: Construction, fixed: Mapping[str, float]):
        self._construction, parameters = construction, construction.parameters
        self._defaults = {name: one.default for name, one in parameters.items()} | dict(fixed)
        self._free = {
            name: one for name, one in parameters.items() if name not in fixed and one.low != one.high
        }
        self._tried: dict[Any, tuple[float, Attempt, Unproved | None]] = {}
        self._work = 0

    def best(self) -> theorem.Checked:
        """The last steps of the phases are peeled off only where the proof needs it."""
        for peeled in range(1 if self._construction.is_discounted else MAX_PEELED + 1):
            self._score(self._defaults, peeled)
            if self._free and self._tried[self._key(self._defaults, peeled)][1].progress != 1:
                with suppress(_Spent):
                    bounds, tries = Bounds(0, [1] * len(self._free)), TRIES * len(self._free)
                    direct(self._loss, bounds, args=(peeled,), maxfun=tries, len_tol=1e-4)
            promising = [key for key, (constant, *_) in self._tried.items() if constant]
            for key in sorted(promising, key=lambda key: -self._tried[key][0])[:3]:
                try:
                    return theorem.check((attempt := self._tried[key][1]).document())
                except Unproved as late:
                    self._tried[key] = 0, attempt, late
        _, attempt, error = max(
            self._tried.values(), key=lambda one: (one[1].parameters == self._defaults, one[1].progress)
        )
        tuned = (
            f" Other values of {', '.join(self._free)} did not help."
            if self._free and len(self._tried) > 4
            else ""
        )
        raise NotProved(f"not proved: {attempt.explained(error or Unproved())}{tuned}")

    def _key(self, parameters: Mapping[str, float], peeled: int) -> Any:
        return peeled, *parameters.values()

    def _loss(self, shares: Any, peeled: int, /) -> float:
        if self._work > BUDGET:
            raise _Spent
        values = {
            name: _value(one, share) for (name, one), share in zip(self._free.items(), shares, strict=True)
        }
        constant = self._score(self._defaults | values, peeled)
        return -math.log(constant) if constant else 1000

    def _score(self, parameters: dict[str, float], peeled: int) -> float:
        if (key := self._key(parameters, peeled)) not in self._tried:
            attempt = Attempt(self._construction, parameters, peeled)
            try:
                self._tried[key] = float(attempt.constant()), attempt, None
            except (Unproved, Slip) as error:
                if isinstance(error, Slip) and parameters == self._defaults:
                    raise
                self._tried[key] = 0, attempt, error if isinstance(error, Unproved) else Unproved(str(error))
            self._work += attempt.work
        return self._tried[key][0]


def _value(parameter: Parameter, share: float) -> float:
    """On a log scale where the limits are positive, and to three digits."""
    low, high = parameter.low or 0, parameter.high or 0
    value = low * (high / low) ** share if low > 0 else low + (high - low) * share
    return min(max(round(value) if isinstance(parameter.default, int) else float(f"{value:.3g}"), low), high)
