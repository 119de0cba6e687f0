"""What may stand wherever a family goes."""

import hashlib
import os
from pathlib import Path
from typing import Any

from lbsearch.api.results import Sweep, load
from lbsearch.errors import InputError
from lbsearch.plugin.base import Family
from lbsearch.plugin.registry import Registry


def resolve_family(given: Any, registry: Registry) -> tuple[Family, dict[str, Any]]:
    """From a family, its class, its name, or a study's folder, which means its winner.

    Also returns the options that come with it: a study's epsilon and delta.
    """
    if isinstance(given, type) and issubclass(given, Family):
        given = given()
    if isinstance(given, Family):
        return given, {}
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"family is {given!r}, but must be a name, a study's folder or an lb.Family")
    name = os.fspath(given)
    if name.split("+")[0] in registry.classes["family"] or not (Path(name).is_dir() or os.sep in name):
        return registry.family(name), {}
    if isinstance(result := load(name), Sweep):
        raise InputError(f"{name} holds a sweep, which has no winner")
    return registry.family(result.family, result.parameters), {
        "epsilon": result.epsilon,
        "delta": result.delta,
    }


def plugin_digests(registry: Registry) -> list[str]:
    """A changed plugin file makes a different study."""
    return [hashlib.sha256(file.read_bytes()).hexdigest() for file in registry.files]
