"""How plugins travel to a worker: by name, with whatever an import there would not give."""

import functools
import importlib
import io
import pickle
import sys
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import cloudpickle

from lbsearch.errors import InputError
from lbsearch.execution.fingerprint import globals_of


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """cloudpickle sends a function under `functools.cache` by name, even from a script."""
        if hasattr(type(value), "cache_info"):
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Callable[..., Any]:
    return functools.lru_cache(**parameters)(function)


def packed(value: Any, by_value: Collection[str] = ()) -> bytes:
    """`by_value` names the modules whose code and variables go along as they are in this process."""
    registered = cloudpickle.list_registry_pickle_by_value()
    modules = [sys.modules[name] for name in by_value if name in sys.modules and name not in registered]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        _Pickler(file := io.BytesIO()).dump(value)
        return file.getvalue()
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(
            f"a plugin cannot be sent to a worker process: {error}. Make that object inside the method "
            "that uses it, or use 0 workers"
        ) from None
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


class Amendments(NamedTuple):
    """What makes the user's modules in a worker the same as here, where they may have been edited or set."""

    changed: dict[tuple[str, str], bytes]  # the pickled globals that differ, by module and name
    missing: frozenset[str]  # modules that a worker cannot import, and so gets by value

    def beside(self, there: Mapping[str, dict[str, str] | None]) -> "Amendments":
        """These, and those for the modules that `imported_globals` has described."""
        changed, missing = dict(self.changed), self.missing | {name for name in there if there[name] is None}
        for module, digests in there.items():
            for name, digest in globals_of(module).items() if digests is not None else ():
                if digest != (digests or {}).get(name):
                    value = vars(sys.modules[module])[name]
                    is_code = callable(value) and getattr(value, "__module__", None) == module
                    changed[module, name] = packed(value, {module, *missing} if is_code else missing)
        return Amendments(changed, missing)

    def packed(self, function: Callable[..., Any], args: tuple) -> bytes:
        return packed((_amended, (self.changed, packed((function, args), self.missing))))


_applied: dict[tuple[str, str], bytes] = {}  # in this worker


def _amended(changed: dict[tuple[str, str], bytes], call: bytes) -> Any:
    for (module, name), value in changed.items() - _applied.items():
        setattr(importlib.import_module(module), name, pickle.loads(value))
    _applied.update(changed)
    function, args = pickle.loads(call)
    return function(*args)


def imported_globals(modules: Iterable[str]) -> dict[str, dict[str, str] | None]:
    """For a worker: `globals_of` each module, or None for one that cannot be imported."""
    found: dict[str, dict[str, str] | None] = dict.fromkeys(modules)
    for name in found:
        with suppress(Exception):
            found[name] = globals_of(name)
    return found
