"""Families and learners by name."""

from typing import Any

from lbsearch.env.learner import Learner
from lbsearch.errors import InputError
from lbsearch.plugin import fields
from lbsearch.plugin.family import Family
from lbsearch.plugin.registry import PluginFiles, Registry


def family(name: str, /, plugins: PluginFiles = (), **parameters: Any) -> Family:
    """A family with these parameters. "one-switch+sticky" puts a transform on it."""
    given = {key: parameters.pop(key) for key in fields.FILLED if key in parameters}
    built = Registry(plugins).family(name, parameters)
    for key in given.keys() - fields.runner_fields(built):
        raise InputError(f"{name} does not depend on {key}; give {key} to `measure` or `optimize` instead")
    return fields.filled(built, **given)


def learner(name: str, /, plugins: PluginFiles = (), **options: Any) -> Learner:
    """A learner with these options."""
    return Registry(plugins).learner(name, options)
