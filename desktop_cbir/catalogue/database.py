"""An SQLite file that threads and processes share, with migrations and plain errors."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from desktop_cbir.base.arrays import NO_ROWS, Ints
from desktop_cbir.base.files import write_whole
from desktop_cbir.errors import CatalogueError, reason

Row = tuple[Any, ...]
AMONG = "IN (SELECT value FROM json_each(?))"
_SECONDS_TO_WAIT = 120


def listed(values: Iterable[int] | Iterable[str] | Ints) -> str:
    """Return the parameter that goes with `AMONG`, which takes any number of values."""
    return json.dumps(values.tolist() if isinstance(values, np.ndarray) else list(values))


class Database:
    """Each thread gets a connection of its own. A `precious` file is synced and backed up."""

    def __init__(self, path: Path, migrations: Sequence[str], precious: bool) -> None:
        self.path = path
        self._precious = precious
        self._connections: dict[threading.Thread, sqlite3.Connection] = {}
        self._lock = threading.Lock()
        self._closed = False
        try:
            with self._explained():
                path.parent.mkdir(parents=True, exist_ok=True)
                self._migrate(migrations)
        except CatalogueError:
            self.close()
            raise

    def close(self) -> None:
        """Close every thread's connection."""
        with self._lock:
            self._closed = True
            while self._connections:
                self._connections.popitem()[1].close()

    def rows(self, sql: str, *parameters: Any) -> list[Row]:
        """Run one statement, and return its rows."""
        with self._explained():
            return self._connection().execute(sql, parameters).fetchall()

    def stream(self, sql: str, *parameters: Any) -> Iterator[Row]:
        """Yield a query's rows without holding them all."""
        with self._explained():
            yield from self._connection().execute(sql, parameters)

    def value(self, sql: str, *parameters: Any) -> Any:
        """Return the first value of the first row, or None."""
        return next((row[0] for row in self.rows(sql, *parameters)), None)

    def columns(self, names: str, sql: str, *parameters: Any) -> list[Ints]:
        """Return whole-number columns of a query as arrays, making no Python object for a row."""
        joined = ", ".join(f"group_concat({name}, ' ')" for name in names.split())
        [texts] = self.rows(f"SELECT {joined} FROM ({sql})", *parameters)
        return [np.fromstring(text, np.int64, sep=" ") if text else NO_ROWS for text in texts]

    def many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        """Run one statement for each row. Call it within a transaction."""
        with self._explained():
            self._connection().executemany(sql, rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Make the block's writes all happen, or none. An inner block joins the outer one."""
        with self._explained():
            connection = self._connection()
            if connection.in_transaction:
                yield
                return
            connection.execute("BEGIN IMMEDIATE")
            with connection:
                yield

    def revision(self, name: str) -> int:
        """Return a number that grows whenever any process changes the named table."""
        return int(self.value("SELECT value FROM revisions WHERE name = ?", name))

    def revise(self, name: str) -> None:
        """Note a change to the named table."""
        self.rows("UPDATE revisions SET value = value + 1 WHERE name = ?", name)

    def shrink(self) -> None:
        """Give the space of deleted rows back to the disk."""
        with self._explained():
            self._connection().executescript(
                "PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE);"
            )

    def _connection(self) -> sqlite3.Connection:
        thread = threading.current_thread()
        if connection := self._connections.get(thread):
            return connection
        with self._lock:
            if self._closed:
                raise CatalogueError("The library is closed.")
            connection = self._connections[thread] = sqlite3.connect(
                self.path, _SECONDS_TO_WAIT, isolation_level=None, check_same_thread=False
            )
        connection.execute(f"PRAGMA synchronous = {'FULL' if self._precious else 'NORMAL'}")
        connection.execute("PRAGMA cache_size = -16000")
        return connection

    def _version(self, newest: int) -> int:
        version = int(self.value("PRAGMA user_version"))
        if version > newest:
            raise CatalogueError(
                f"{self.path} was written by a newer version of Desktop CBIR (format {version}; "
                f"this one reads up to {newest}). It was left untouched: update the program."
            )
        return version

    def _migrate(self, migrations: Sequence[str]) -> None:
        if self._version(len(migrations)) == len(migrations):
            return
        with FileLock(self.path.with_suffix(".lock")):
            version = self._version(len(migrations))
            if version == 0:
                self.rows("PRAGMA auto_vacuum = INCREMENTAL")
                self.rows("PRAGMA journal_mode = WAL")
            elif self._precious and version < len(migrations):
                self._back_up(self.path.with_suffix(f".version-{version}.backup"))
            with self.transaction():
                for statement in "".join(migrations[version:]).split(";"):
                    self.rows(statement)
                self.rows(f"PRAGMA user_version = {len(migrations)}")

    def _back_up(self, destination: Path) -> None:
        with closing(sqlite3.connect(":memory:")) as copy:
            self._connection().backup(copy)
            write_whole(destination, copy.serialize())

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            advice = "" if self._precious else " This cache can be deleted; indexing rebuilds it."
            raise CatalogueError(f"Cannot use {self.path}: {reason(error)}.{advice}") from error
