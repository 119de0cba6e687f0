"""What all plugins share."""

from abc import ABC
from typing import ClassVar


class Plugin(ABC):
    """A frozen dataclass with a `name`, which a hook offers."""

    name: ClassVar[str]
    _kind: ClassVar[str] = ""  # a key of `hooks.HOOKS`; private, so that no field of a user's hides it


def class_of(plugin: object) -> type:
    """A class stands for itself."""
    return plugin if isinstance(plugin, type) else type(plugin)


def kind_of(plugin: object) -> str | None:
    """Such as "family", for a plugin or its class. None for anything else."""
    own = class_of(plugin)
    return own._kind if issubclass(own, Plugin) else None
