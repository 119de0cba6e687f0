"""What `lbsearch list` shows."""

import inspect
from typing import Any

from lbsearch.plugin import fields
from lbsearch.plugin.parameters import range_of
from lbsearch.plugin.registry import PluginFiles, Registry

HEADINGS = {"family": "families", "transform": "transforms", "learner": "learners"}


def catalogue(plugins: PluginFiles = ()) -> dict[str, list[Any]]:
    """Every family, transform and learner with its fields, and the plugins that failed to load."""
    registry = Registry(plugins)
    listed = {
        heading: list(map(_entry, registry.classes[kind].values())) for kind, heading in HEADINGS.items()
    }
    return {**listed, "problems": registry.problems}


def _entry(plugin: type) -> dict[str, Any]:
    return {
        "name": fields.full_name(plugin),
        "summary": " ".join((inspect.getdoc(plugin) or "").split("\n\n")[0].split()),
        "parameters": {
            field.name: {
                "default": fields.recorded(
                    field.default_factory() if callable(field.default_factory) else field.default
                ),
                "range": str(domain) if (domain := range_of(field)) else None,
            }
            for field in fields.own_fields(plugin)
        },
    }
