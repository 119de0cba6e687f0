"""Searchable parameters, and the check of a value against a plugin's field."""

import dataclasses
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from lbsearch.config.values import as_type
from lbsearch.errors import InputError

Value = TypeVar("Value")


@dataclass(frozen=True)
class Range:
    """The values that a parameter may take, and over which it is searched."""

    low: float | None = None
    high: float | None = None
    log: bool = False
    choices: tuple[Any, ...] | None = None
    length: int | str | None = None  # text names the family's attribute that holds it
    increasing: bool = False
    integer: bool = False

    def __post_init__(self) -> None:
        if self.choices is not None:
            if not self.choices or self.low is not None or self.high is not None:
                raise InputError("give one or more choices, or low and high, but not both")
        elif self.low is None or self.high is None or not -math.inf < self.low <= self.high < math.inf:
            raise InputError(f"low is {self.low} and high is {self.high}, but they must be numbers in order")
        elif self.log and self.low <= 0:
            raise InputError(f"low is {self.low}, but must be positive on a log scale")

    def check(self, name: str, value: Any) -> Any:
        """`value` in its proper type, if it lies in the range."""
        if self.length is None:
            return self._check_one(name, value)
        size = len(value) if isinstance(value, list | tuple | np.ndarray) else 0
        if size != self.length and not (size and isinstance(self.length, str)):
            raise InputError(f"{name} is {value!r}, but must be a list of {self._count} values, in brackets")
        values = tuple(self._check_one(name, item) for item in value)
        if self.increasing and any(later < earlier for earlier, later in pairwise(values)):
            raise InputError(f"{name} is {list(values)}, but must be in increasing order")
        return values

    def __str__(self) -> str:
        if self.choices is not None:
            text = " | ".join(map(str, self.choices))
        else:
            text = f"{self.low:.10g} to {self.high:.10g}{', log' if self.log else ''}"
        values = "increasing values" if self.increasing else "values"
        return f"{self._count} {values}, {text}" if self.length else text

    @property
    def _count(self) -> str:
        return f"`{self.length}`" if isinstance(self.length, str) else str(self.length)

    def _check_one(self, name: str, value: Any) -> Any:
        if self.choices is not None:
            if value not in self.choices:
                raise InputError(f"{name} is {value!r}, but must be one of {list(self.choices)}")
            return self.choices[self.choices.index(value)]
        number = as_type(int if self.integer else float, name, value)
        if not self.low <= number <= self.high:
            raise InputError(f"{name} is {number}, but must lie in [{self.low:g}, {self.high:g}]")
        return number


def parameter(
    default: Value,
    *,
    low: float | None = None,
    high: float | None = None,
    log: bool = False,
    choices: Sequence[Any] | None = None,
    length: int | str | None = None,
    increasing: bool = False,
) -> Value:
    """A family's field that the search varies: a number, one of `choices`, or a tuple of either.

    It is an integer if its default and both limits are, unless the field is annotated `float`. A `length`
    that depends on other fields is the name of the attribute that gives it to the search.
    """
    items = default if isinstance(default, tuple) else (default,)
    integer = all(type(number) is int for number in (*items, low, high))
    length = length or (len(items) if isinstance(default, tuple) and choices is None else None)
    domain = Range(low, high, log, None if choices is None else tuple(choices), length, increasing, integer)
    return dataclasses.field(default=domain.check("the default", default), metadata={"range": domain})


def range_of(field: dataclasses.Field) -> Range | None:
    """The range of a field made by `parameter`."""
    domain = field.metadata.get("range")
    if domain is not None and domain.integer and "float" in str(field.type):
        return dataclasses.replace(domain, integer=False)
    return domain


def check_field(field: dataclasses.Field, name: str, value: Any) -> Any:
    """`value` as the field's type, within its range if it has one. A plain default shows the type too."""
    if domain := range_of(field):
        return domain.check(name, value)
    is_exact = field.type in (int, float, "int", "float") or re.search(r"\||Union|Optional", str(field.type))
    by_default = not is_exact and type(field.default) in (bool, int, float, str, tuple)
    return as_type(type(field.default) if by_default else field.type, name, value)
