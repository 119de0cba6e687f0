"""The pluggy hooks."""

import importlib
import pkgutil

import pluggy

hookimpl = pluggy.HookimplMarker("lbsearch")
hookspec = pluggy.HookspecMarker("lbsearch")


@hookspec
def lbsearch_families() -> None:
    """Return a list of `Family` classes."""


@hookspec
def lbsearch_learners() -> None:
    """Return a list of `Learner` classes."""


@hookspec
def lbsearch_transforms() -> None:
    """Return a list of `Transform` classes."""


def discover(package: str, kind: type) -> list[type]:
    """The named subclasses of `kind` that the modules of a package define, for a hook to return."""
    modules = pkgutil.iter_modules(importlib.import_module(package).__path__, f"{package}.")
    return [
        value
        for module in modules
        for value in vars(importlib.import_module(module.name)).values()
        if isinstance(value, type) and issubclass(value, kind)
        if value.__module__ == module.name and "name" in vars(value)
    ]
