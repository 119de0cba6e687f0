"""Families whose exponent is known, and how to measure each."""

from dataclasses import dataclass, field
from typing import Any

TOLERANCE = 0.15


@dataclass(frozen=True)
class Row:
    name: str
    expected: float
    family: str
    learner: str
    horizons: tuple[int, ...]
    parameters: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)  # any others of `measure`


LONG = (2**6, 2**12, 2**18, 2**24, 2**30)

# The exponent is fitted on the upper half, so that is spread out: its standard error is then about 0.04.
ROWS = [
    Row("stationary, total reward 1", 0, "bandit", "optimistic", LONG),
    Row("stationary, total reward 1, one switch", 0, "one-switch", "posterior-sampling", LONG),
    Row("stage-dependent, total reward 1", 1, "waiting", "informed", (8, 16, 32, 128, 512)),
    Row("stationary, total reward H", 2, "dann-brunskill+unnormalised", "optimistic", (4, 16, 64, 512, 4096)),
    Row("stage-dependent, total reward H", 3, "waiting+unnormalised", "informed", (8, 16, 32, 128, 512)),
]
