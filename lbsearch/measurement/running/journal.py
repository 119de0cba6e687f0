"""The results of finished tasks, each under the digest of its inputs.

They are JSON, and not pickles, so that opening somebody else's folder runs none of their code.
"""

import dataclasses
import json
import sqlite3
import sys
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np


class Journal:
    def __init__(self, path: Path):
        self._path = path
        with self._opened() as database:
            database.execute("CREATE TABLE IF NOT EXISTS tasks (key TEXT PRIMARY KEY, value BLOB)")

    def get(self, key: str) -> Any:
        """The stored value, or None. One that cannot be read is as good as missing."""
        with self._opened() as database:
            row = database.execute("SELECT value FROM tasks WHERE key = ?", (key,)).fetchone()
        try:
            return row and _decoded(json.loads(zlib.decompress(row[0])))
        except (ValueError, TypeError, LookupError, zlib.error):
            return None

    def put(self, key: str, value: Any) -> None:
        packed = zlib.compress(json.dumps(_encoded(value)).encode())
        with self._opened() as database:
            database.execute("INSERT OR REPLACE INTO tasks VALUES (?, ?)", (key, packed))

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path)) as database, database:
                yield database
        except sqlite3.DatabaseError as error:
            raise OSError(f"cannot use {self._path}: {error}") from None


def _encoded(value: Any) -> Any:
    """Plain values stand for themselves. Any other is a list that starts with its kind."""
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray):
        return ["array", value.tolist(), value.dtype.str]
    if isinstance(value, dict):
        return ["dict", *(_encoded(part) for pair in value.items() for part in pair)]
    kind = type(value)
    if kind in (list, tuple):
        return [kind.__name__, *map(_encoded, value)]
    if names := _field_names(kind):
        return ["record", kind.__module__, kind.__name__, _encoded({n: getattr(value, n) for n in names})]
    return value


def _decoded(stored: Any) -> Any:
    if not isinstance(stored, list):
        return stored
    kind, *rest = stored
    if kind == "array":
        return np.array(*rest)
    parts = [_decoded(part) for part in rest]
    if kind == "dict":
        return dict(zip(parts[::2], parts[1::2], strict=True))
    if kind == "record":
        module, name, values = parts
        if not _field_names(record := vars(sys.modules[module])[name]):
            raise ValueError(f"{module}.{name} is not a record of a measurement")
        return record(**values)
    return {"list": list, "tuple": tuple}[kind](parts)


def _field_names(kind: Any) -> list[str]:
    """Those of a dataclass or named tuple of the measurement package. Nothing else is ever built."""
    if not isinstance(kind, type) or not kind.__module__.startswith("lbsearch.measurement."):
        return []
    if dataclasses.is_dataclass(kind):
        return [field.name for field in dataclasses.fields(kind) if field.init]
    return list(getattr(kind, "_fields", ()))
