"""Digests of settings and of the plugins' code. They are the same in every process and on every machine."""

import dataclasses
import hashlib
import importlib
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property, partial
from importlib.metadata import version
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import cloudpickle
import numpy as np
from numba.core.dispatcher import Dispatcher

from lbsearch.errors import InputError
from lbsearch.plugin.base import Family, Learner

BUILT_IN = ("lbsearch", "lbsearch_families", "lbsearch_learners")
LIBRARIES = ("lbsearch", "numpy", "numba", "scipy")
OWN_DUNDERS = ("__init__", "__post_init__", "__call__")  # the others are a class's bookkeeping


def digest(value: Any) -> str:
    """It changes with any setting in `value`, and with the code of any family or learner in it."""
    total = hashlib.sha256()
    for item in _walk(value, set()):
        total.update(ascii(_label(item)).encode())
    return total.hexdigest()[:32]


def plugin_classes(value: Any) -> set[type]:
    """The classes of the families and learners in `value`, and their bases."""
    return {item for item in _walk(value, set()) if _is_plugin(item)}


def plugin_digests(value: Any) -> dict[str, str]:
    """The digest of the code of each family and learner in `value`, by the name of its class."""
    named = sorted((plugin.__name__, digest(plugin)) for plugin in plugin_classes(value) - {Family, Learner})
    return {name: digest([code for other, code in named if other == name]) for name, _ in named}


def is_built_in(plugin: type) -> bool:
    return plugin.__module__.partition(".")[0] in BUILT_IN


def versions(plugins: Iterable[type] = ()) -> dict[str, str]:
    """What a worker must have the same, to give the same numbers for these plugins."""
    modules = {"lbsearch", *(plugin.__module__ for plugin in plugins if _is_installed(plugin))}
    names = ["Python", *LIBRARIES, *(f"code of {module}" for module in sorted(modules))]
    return {name: version_of(name) for name in names}


def require(versions: dict[str, str]) -> None:
    """Refuse to work with any other version than the study's."""
    for name, wanted in versions.items():
        try:
            found = version_of(name)
        except ImportError:
            found = "missing"
        if found != wanted:
            raise InputError(
                f"a worker has another version: {name} is {found} there, but {wanted} here. "
                "Install the same on both sides"
            )


@cache
def version_of(name: str) -> str:
    if name == "Python":
        return "{}.{}".format(*sys.version_info)
    if name in LIBRARIES:
        return version(name)
    module = importlib.import_module(name.removeprefix("code of "))
    path = Path(module.__file__ or "")
    levels = module.__name__.count(".") + hasattr(module, "__path__")
    return _source_digest(path.parents[levels - 1] if levels else path)


@cache
def _source_digest(root: Path) -> str:
    """Of a whole package, since a plugin may use any part of it."""
    files = sorted(root.rglob("[!.]*.py")) if root.is_dir() else [root]
    return digest([file.read_bytes() for file in files])[:12]


def _is_plugin(item: Any) -> bool:
    return isinstance(item, type) and issubclass(item, Family | Learner)


def _is_loose(item: type | FunctionType) -> bool:
    """Whether it comes from a script, a notebook or a function's body, so that no name stands for it."""
    module = item.__module__
    if module == "__main__" or module not in sys.modules or "<locals>" in item.__qualname__:
        return True
    return _is_plugin(item) and getattr(sys.modules[module], item.__qualname__, None) is not item


def _is_installed(plugin: type) -> bool:
    """A plugin file's module is not: it travels by value, and its name is the digest of its text."""
    return not _is_loose(plugin) and plugin.__module__ not in cloudpickle.list_registry_pickle_by_value()


def _walk(value: Any, seen: set[int]) -> Iterator[Any]:
    """`value`, and all that it is made of. Only what can refer to itself is opened just once."""
    yield value
    if hasattr(value, "__dict__") and not (dataclasses.is_dataclass(value) and not isinstance(value, type)):
        if id(value) in seen:
            return
        seen.add(id(value))
    for part in _parts(value):
        yield from _walk(part, seen)


def _parts(value: Any) -> Iterable[Any]:
    match value:
        case Mapping():
            return value.items()
        case list() | tuple():
            return value
        case set() | frozenset():
            return sorted(value, key=repr)
        case type() if _is_loose(value):
            own = {
                k: v for k, v in vars(value).items() if k in OWN_DUNDERS or not k.startswith(("__", "_abc"))
            }
            return value.__bases__, own
        case type():
            return value.__bases__ if _is_plugin(value) else ()
        case FunctionType() if _is_loose(value):
            names = [name for code in _walk(value.__code__, set()) for name in getattr(code, "co_names", ())]
            used = {name: value.__globals__[name] for name in names if name in value.__globals__}
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            return value.__code__, value.__defaults__, value.__kwdefaults__, cells, used
        case CodeType():
            return value.co_code, value.co_consts, value.co_names
        case Dispatcher():
            return (value.py_func,)
        case property():
            return (value.fget,)
        case partial():
            return value.func, value.args, value.keywords
        case MethodType():
            return value.__func__, value.__self__
        case staticmethod() | classmethod():
            return (value.__func__,)
        case FunctionType() | ModuleType():
            return ()
        case _ if dataclasses.is_dataclass(value):
            return type(value), *(getattr(value, field.name, None) for field in dataclasses.fields(value))
        case _ if hasattr(value, "__dict__"):  # but not what its cached properties have filled in
            return type(value), {k: v for k, v in vars(value).items() if not _is_cached(value, k)}
    return ()


def _is_cached(owner: Any, name: str) -> bool:
    return isinstance(getattr(type(owner), name, None), cached_property)


def _label(value: Any) -> Any:
    match value:
        case Mapping() | list() | tuple() | set() | frozenset():
            return len(value)
        case np.ndarray():
            return value.dtype.str, value.shape, _label(value.tobytes())
        case bytes():
            return hashlib.sha256(value).hexdigest()
        case type() if _is_plugin(value) and _is_installed(value):
            is_core = value.__module__.startswith("lbsearch.")
            return value.__module__, value.__qualname__, is_core or version_of(f"code of {value.__module__}")
        case type() | FunctionType():
            return value.__module__, value.__qualname__
        case ModuleType():
            return value.__name__
        case _ if isinstance(value, CodeType) or hasattr(value, "__dict__"):
            return None
    return repr(value) if isinstance(value, str) else re.sub(r" at 0x\w+", "", repr(value))
