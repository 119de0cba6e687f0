"""What the keywords of the public functions share."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from lbsearch.config.notation import named
from lbsearch.env import Learner
from lbsearch.errors import unknown
from lbsearch.mdp import MDP
from lbsearch.plugin import Family

Keywords = ParamSpec("Keywords")
Returned = TypeVar("Returned")
Number = float | str  # or text such as "2^20"
Numbers = Iterable[Number] | Number
Place = str | os.PathLike
FamilyLike = Place | Family | type[Family] | MDP
Learners = Iterable[str | Mapping[str, Any] | Learner | type[Learner]] | str | Learner


def checks_keywords(function: Callable[Keywords, Returned]) -> Callable[Keywords, Returned]:
    """A misspelt keyword is bad input, and its message names the nearest one."""
    known = inspect.signature(function).parameters

    @wraps(function)
    def checked(*args: Any, **keys: Any) -> Returned:
        for key in (keys := named((key.replace("-", "_"), value) for key, value in keys.items())):
            if key not in known:
                raise unknown("key", key, known)
        return function(*args, **keys)

    return checked


def given(arguments: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """Those of a function's `locals()` that have these names, and are not None."""
    return {name: arguments[name] for name in names if arguments.get(name) is not None}
