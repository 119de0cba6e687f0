"""Turn a failure inside a plugin into one message that names it."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lbsearch.errors import Infeasible, InputError, PluginError
from lbsearch.plugin import fields
from lbsearch.plugin.base import Plugin, kind_of
from lbsearch.plugin.passwords import masked


def describe(plugin: Plugin) -> str:
    """Such as: one-switch(switch_time=0.4, form='dense')."""
    values = ", ".join(f"{name}={masked(name, value)!r}" for name, value in fields.values(plugin).items())
    return fields.full_name(plugin) + (f"({values})" if values else "")


def culprit(plugin: Plugin, horizon: int | None, family: Plugin | None = None) -> str:
    """Such as: learner optimistic on bandit(arms=2) at H = 4."""
    on = f" on {describe(family)}" if family else ""
    kind = str(kind_of(plugin)).replace("transform", "family")
    return f"{kind} {describe(plugin)}{on}" + (f" at H = {horizon}" if horizon else "")


def blamed(error: Exception, culprit: str) -> Exception:
    """Bad input stays bad input; anything else is the plugin's failure, with the line that raised it."""
    if isinstance(error, Infeasible):
        return Infeasible(f"{culprit} is infeasible: {error}", reason=error.reason)
    if isinstance(error, InputError | PluginError):
        return type(error)(f"{culprit}: {error}")
    *_, (frame, line) = traceback.walk_tb(error.__traceback__)
    file = frame.f_globals.get("__file__") or frame.f_code.co_filename  # code sent to a worker has none
    place = f"{Path(file).name}, line {line}"
    return PluginError(f"{culprit} raised {type(error).__name__}: {error} ({place})")


@contextmanager
def blaming(plugin: Plugin, horizon: int | None = None) -> Iterator[None]:
    """Name the plugin, its fields and the horizon in any error."""
    try:
        yield
    except Exception as error:
        raise blamed(error, culprit(plugin, horizon)) from error
