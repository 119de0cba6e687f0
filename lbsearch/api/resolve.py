"""What may stand wherever a family goes."""

import os
from pathlib import Path
from typing import Any

from lbsearch.api.results import Sweep, load
from lbsearch.errors import InputError
from lbsearch.mdp.model import MDP
from lbsearch.mdp.reading import GYM, read_source
from lbsearch.plugin import fields
from lbsearch.plugin.base import Family
from lbsearch.plugin.fixed import fixed_family
from lbsearch.plugin.formulation import CHOICES
from lbsearch.plugin.registry import Registry, built
from lbsearch.search import folder


def resolve_family(given: Any, registry: Registry) -> tuple[Family, dict[str, Any]]:
    """From a family, its class, its name, a study's folder for its winner, an MDP, its file, or "gym:ID".

    Also returns the options that come with it: a study's epsilon, delta and formulation, less its axis.
    """
    if issubclass(given if isinstance(given, type) else type(given), Family):
        return built("family", given), {}
    if isinstance(given, MDP):
        return fixed_family(given, "MDP"), {}
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"family is {given!r}, but must be a name, a path, an lb.Family or an lb.MDP")
    name = os.fspath(given)
    is_folder = not _table_source(name) and (Path(name).is_dir() or os.sep in name)
    if name.split("+")[0] in registry.classes["family"] or not is_folder:
        return _named(name, registry), {}
    if isinstance(result := load(name), Sweep):
        raise InputError(f"{name} holds a sweep, which has no winner")
    try:
        winner = fields.with_values(_named(result.family, registry), result.parameters)
    except InputError as error:
        kept = sorted(folder.result_file(Path(name)).parent.glob(f"{folder.PLUGINS}/*/*"))
        mend = "".join(f". If you trust it, add the study's plugin: --plugin {file}" for file in kept)
        raise InputError(f"{name}: {error}{'' if registry.files else mend}") from None
    formulation = result.model_dump(include=set(CHOICES)) | {"budget": result.horizons[0].budget}
    return winner, {"epsilon": result.epsilon, "delta": result.delta, "formulation": formulation}


def _named(name: str, registry: Registry) -> Family:
    if name.split("+")[0] in registry.classes["family"] or not (source := _table_source(name)):
        return registry.family(name)
    mdp, has_horizon = read_source(source)
    # A result records this name, and must find the file again from any folder.
    recorded = source if source.startswith(GYM) else os.path.abspath(os.path.expanduser(source))
    return registry.transformed(fixed_family(mdp, recorded, has_horizon), name[len(source) :].split("+")[1:])


def _table_source(name: str) -> str | None:
    """The file or "gym:ID" that `name` begins with. Transforms follow it, and a path may hold a + too."""
    parts = name.split("+")
    if name.startswith(GYM):
        return parts[0]
    paths = ("+".join(parts[:count]) for count in range(len(parts), 0, -1))
    return next(
        (p for p in paths if os.path.isfile(p) or (p.endswith(".npz") and not os.path.isdir(p))), None
    )
