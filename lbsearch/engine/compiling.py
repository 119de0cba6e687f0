"""The decorators that compile with numba and cache the result on disk."""

import hashlib
import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.dispatcher import Dispatcher

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function` at its first call. The cache is renewed when it or any callee changes."""
    return _compile(function)


def routine(function: Function) -> Function:
    """Like `kernel`, for a function that neither makes nor returns arrays. It skips reference counting,
    which would otherwise cost more than a small function's own work."""
    return _compile(function, _nrt=False)


def vector_routine(function: Function) -> Function:
    """Like `routine`, with sums that the compiler may reorder into SIMD lanes."""
    return _compile(function, _nrt=False, fastmath={"reassoc", "contract"})


def inlined(function: Function) -> Function:
    """Like `routine`, and always copied into its callers."""
    return _compile(function, _nrt=False, forceinline=True)


def _compile(function: Function, **options: Any) -> Function:
    compiled = numba.njit(error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    if isinstance(compiled, Dispatcher):  # NUMBA_DISABLE_JIT returns the function itself
        # Otherwise a callee is compiled anew for each constant argument, such as a counter's first 0.
        template = compiled.get_call_template
        compiled.get_call_template = lambda args, kws: template(tuple(map(numba.types.unliteral, args)), kws)
        with suppress(RuntimeError):  # a function typed at a prompt has no file to cache beside
            compiled._cache = _Cache(function)
    return compiled


class _Cache(FunctionCache):
    """numba's own cache misses a change to a callee in another file, and its index is not safe when two
    workers compile at once. Here each signature has its own files, named after all that was compiled in."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        parts = sorted(set(_ingredients(self._py_func, set())))
        digest = hashlib.sha256(repr((str(sig), target_context.codegen().magic_tuple(), parts)).encode())
        name = f"{self._impl.filename_base}.{digest.hexdigest()[:16]}"
        self._cache_file = IndexDataCacheFile(self._cache_path, name, source_stamp=None)
        return super().load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # a full disk costs the cache, not the run
            super().save_overload(sig, data)


def _ingredients(function: Any, visited: set[Any]) -> Iterator[str]:
    """The source of a function and of its compiled callees, and the constants that they read."""
    visited.add(function)
    names, scope = function.__code__.co_names, function.__globals__
    with suppress(OSError):
        yield Path(function.__code__.co_filename).read_text("utf-8-sig")
    values = [scope.get(name) for name in names]
    for value in values:  # grows: `lb.learning.play` is reached through two modules
        if (
            inspect.ismodule(value)
            and value.__name__.startswith("lbsearch")
            and (function, value) not in visited
        ):
            visited.add((function, value))
            values += [getattr(value, name, None) for name in names]
        elif isinstance(value, Dispatcher) and value.py_func not in visited:
            yield from _ingredients(value.py_func, visited)
        elif isinstance(value, int | float):
            yield repr(value)
        elif isinstance(value, type):
            yield repr(getattr(value, "_fields", None))
