"""The members of a family that lists of values stand for."""

from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np

from lbsearch.errors import InputError
from lbsearch.plugin import Family, fields


def members_of(family: Family, parameters: Mapping[str, Any]) -> list[Family]:
    """One for each combination. A flat list for a tuple's field is one value."""
    current, choices = fields.values(family), {}
    for name, item in parameters.items():
        value = np.asarray(item).tolist() if isinstance(item, np.ndarray | range) else item
        is_tuple = isinstance(current.get(fields.field_name(family, name)), tuple)
        swept = isinstance(value, list) and (not is_tuple or any(isinstance(v, list | tuple) for v in value))
        choices[name] = value if swept else [value]
        if not choices[name]:
            raise InputError(f"{name} has no values to sweep")
    members = (dict(zip(choices, one, strict=True)) for one in product(*choices.values()))
    return [fields.with_values(family, member) for member in members]
