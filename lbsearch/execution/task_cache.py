"""The results of finished tasks, each under the digest of its inputs.

They are JSON, and not pickles, so that opening somebody else's folder runs none of their code.
"""

import sqlite3
import zlib
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, TypeAdapter

DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)  # the last: not its table


class TaskCache:
    def __init__(self, path: Path):
        self._path = path

    def get(self, key: str, kind: Any) -> Any:
        """The stored value of this type, or None. One that cannot be read is as good as missing."""
        row = self._execute("SELECT value FROM tasks WHERE key = ?", key)
        try:
            return row and _codec(kind).validate_json(zlib.decompress(row[0]))[key]
        except (ValueError, TypeError, LookupError, zlib.error):
            return None

    def put(self, key: str, kind: Any, value: Any) -> None:
        """The key is packed too, under zlib's checksum, so that a damaged index cannot swap two values."""
        text = _codec(kind).dump_json({key: value}, warnings=False, fallback=lambda number: number.item())
        self._execute("INSERT OR REPLACE INTO tasks VALUES (?, ?)", key, zlib.compress(text))

    def is_empty(self) -> bool:
        return self._execute("SELECT 1 FROM tasks") is None

    def _execute(self, statement: str, *values: Any, rebuilt: bool = False) -> Any:
        try:
            with closing(sqlite3.connect(self._path)) as database, database:
                database.text_factory = bytes
                database.execute("CREATE TABLE IF NOT EXISTS tasks (key TEXT PRIMARY KEY, value BLOB)")
                return database.execute(statement, values).fetchone()
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            if rebuilt or getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF not in DAMAGED:
                raise OSError(f"cannot use {self._path}: {error}") from None
        self._path.unlink()
        return self._execute(statement, *values, rebuilt=True)


@cache
def _codec(kind: Any) -> TypeAdapter:
    return TypeAdapter(dict[str, kind], config=ConfigDict(ser_json_inf_nan="constants"))
