"""A known exponent, and how `calibrate` measures it."""

from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True)
class Calibration:
    """One row of `calibrate`. `expected` is a case of the family's `exponents`, or else a number."""

    name: str = field(repr=False)  # rows whose reprs are equal share a run
    expected: str | float = field(repr=False)
    family: str
    learner: str
    horizons: tuple[int, ...]
    parameters: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)  # any others of `measure`
    epsilons: tuple[float | str, ...] = ()  # they set the family's gap; the worst counts at each point
    shift: float = field(default=0, repr=False)  # the power of H that is added to expected and measured

    def times_horizon(self, name: str) -> "Calibration":
        """The row for H times this quantity: steps for episodes, or regret with H times the rewards."""
        return replace(self, name=name, shift=self.shift + 1)

    def asking(self, name: str, expected: str | float, **changes: Any) -> "Calibration":
        """Another question about the same family. Keys that are no fields are options."""
        own = {key: changes.pop(key) for key in list(changes) if key in vars(self)}
        return replace(self, name=name, expected=expected, options=self.options | changes, **own)
