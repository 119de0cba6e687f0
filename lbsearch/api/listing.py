"""What `lbsearch list` shows."""

from typing import Any

from lbsearch.plugin import fields
from lbsearch.plugin.hooks import HOOKS
from lbsearch.plugin.parameters import range_of
from lbsearch.plugin.registry import PluginFiles, Registry


def catalogue(plugins: PluginFiles = ()) -> dict[str, list[Any]]:
    """Every plugin with its fields, by kind, and the plugins that failed to load."""
    registry = Registry(plugins)
    kinds = {hook.removeprefix("lbsearch_"): registry.classes[kind].values() for kind, hook in HOOKS.items()}
    return {
        **{heading: list(map(_entry, own)) for heading, own in kinds.items()},
        "problems": registry.problems,
    }


def _entry(plugin: type) -> dict[str, Any]:
    return {
        "name": fields.full_name(plugin),
        "summary": fields.summary(plugin),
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
