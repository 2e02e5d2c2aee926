"""An SQLite file that threads and processes share, with plain errors."""

import errno
import json
import os
import queue
import re
import shutil
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from desktop_cbir.base.arrays import NO_ROWS, Ints
from desktop_cbir.errors import CatalogueError, CbirError, DamageError, reason

Row = tuple[Any, ...]
AMONG = "IN (SELECT value FROM json_each(?))"
RESTORE_ADVICE = " Run “desktop-cbir restore” to go back to the newest good backup."
_SECONDS_TO_WAIT = 120
_CONNECTIONS = 5
_OTHER_SIGNS_OF_DAMAGE = "Could not decode", "no such table", "unsupported file format"
_LITTLE_ROOM = 1_000_000


def listed(values: Iterable[int] | Iterable[str] | Ints) -> str:
    """Return the parameter that goes with `AMONG`, which takes any number of values."""
    return json.dumps(values.tolist() if isinstance(values, np.ndarray) else list(values))


def companions(path: Path) -> list[Path]:
    """Return the files that SQLite keeps beside a database, which belong to that one alone."""
    return [Path(f"{path}-{ending}") for ending in ("wal", "shm", "journal")]


def file_identity(path: Path) -> int | None:
    """Return a number that changes when another file takes this name."""
    with suppress(OSError):
        return os.stat(path).st_ino
    return None


@contextmanager
def plain_errors(path: Path) -> Iterator[None]:
    """Turn what SQLite and the system raise about a file into one line that names the cause."""
    try:
        yield
    except CbirError:
        raise
    except (sqlite3.Error, OSError) as error:
        code = getattr(error, "sqlite_errorcode", 0)
        corrupt = code & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
        if corrupt or str(error).startswith(_OTHER_SIGNS_OF_DAMAGE):
            raise DamageError(f"{path} is damaged: {reason(error)}.") from error
        if _is_full(path, code, getattr(error, "errno", None)):
            message = f"Cannot write {path}: the disk is full. Free some space, and try again."
            raise CatalogueError(message) from error
        raise CatalogueError(f"Cannot use {path}: {reason(error)}.") from error


def _is_full(path: Path, code: int, number: int | None) -> bool:
    # SQLite reports a quota or a limit on a file's size only as a write that failed.
    refused = sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE
    if code in refused or number in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return True
    with suppress(OSError):
        unexplained = code & 0xFF in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)
        return unexplained and shutil.disk_usage(path.parent).free < _LITTLE_ROOM
    return False


class Database:
    """Threads borrow from a fixed set of connections. A `precious` file syncs each commit."""

    def __init__(self, path: Path, precious: bool) -> None:
        self.path = path
        self._idle: queue.LifoQueue[sqlite3.Connection | None] = queue.LifoQueue()
        self._borrowed = threading.local()
        self._writing = threading.RLock()
        self.closed = self.damaged = False
        self._advice = RESTORE_ADVICE * precious
        try:
            with plain_errors(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                for _ in range(_CONNECTIONS):
                    connection = sqlite3.connect(
                        path, _SECONDS_TO_WAIT, isolation_level=None, check_same_thread=False
                    )
                    self._idle.put(connection)
                    connection.execute(f"PRAGMA synchronous = {'FULL' if precious else 'NORMAL'}")
                    # In kB. Thumbnails are read once, and would only fill each connection's share.
                    connection.execute(f"PRAGMA cache_size = {-12_000 if precious else -2_000}")
                    # Or SQLite would sort the user's tags in the system's temporary folder.
                    connection.execute("PRAGMA temp_store = MEMORY")
        except CatalogueError:
            self.close()
            raise
        self.identity = file_identity(path)

    def close(self) -> None:
        """Close the connections. One that a thread is using closes when it comes back."""
        self.closed = True
        with suppress(queue.Empty):
            while True:
                if connection := self._idle.get_nowait():
                    connection.close()
        self._idle.put(None)

    def rows(self, sql: str, *parameters: Any) -> list[Row]:
        """Run one statement, and return its rows."""
        with self.connection() as connection:
            return connection.execute(sql, parameters).fetchall()

    def stream(self, sql: str, *parameters: Any) -> Iterator[Row]:
        """Yield a query's rows without holding them all. Write nothing until they have ended."""
        with self.connection() as connection:
            yield from connection.execute(sql, parameters)

    def value(self, sql: str, *parameters: Any) -> Any:
        """Return the first value of the first row, or None."""
        return next((row[0] for row in self.rows(sql, *parameters)), None)

    def insert(self, sql: str, *parameters: Any) -> int:
        """Run a statement that adds one row, and return the row's id."""
        with self.connection() as connection:
            return connection.execute(sql, parameters).lastrowid or 0

    def columns(self, names: str, sql: str, *parameters: Any) -> list[Ints]:
        """Return whole-number columns of a query as arrays, making no Python object for a row."""
        joined = ", ".join(f"group_concat({name}, ' ')" for name in names.split())
        [texts] = self.rows(f"SELECT {joined} FROM ({sql})", *parameters)
        try:
            found = [np.fromstring(text, np.int64, sep=" ") if text else NO_ROWS for text in texts]
            return list(np.stack(found))
        except ValueError as error:
            raise DamageError(f"{self.path} is damaged: a number is missing.") from error

    def many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        """Run one statement for each row. Call it within a transaction."""
        with self.connection() as connection:
            connection.executemany(sql, rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Make the block's writes all happen, or none. An inner block joins the outer one."""
        with self._writing, self.connection() as connection:
            if connection.in_transaction:
                yield
                return
            connection.execute("BEGIN IMMEDIATE")
            with connection:
                yield

    def shrink(self) -> None:
        """Give the space of deleted rows back to the disk."""
        with self.connection() as connection:
            connection.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE);")

    def is_borrowed(self) -> bool:
        """Return whether this thread is within a transaction or a query."""
        return getattr(self._borrowed, "connection", None) is not None

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        """Borrow a connection: the same one, if this thread holds one already."""
        if held := getattr(self._borrowed, "connection", None):
            with plain_errors(self.path):
                yield held
            return
        if (connection := self._idle.get()) is None:
            self._idle.put(None)
            raise CatalogueError("The library is closed.")
        self._borrowed.connection = connection
        try:
            with plain_errors(self.path):
                yield connection
        except DamageError as error:
            self.damaged = True
            raise DamageError(f"{error}{self._advice}") from error
        finally:
            self._borrowed.connection = None
            self._idle.put(connection)
            if self.closed:
                self.close()


def uri(path: Path, options: str) -> str:
    """Return a file's URI for SQLite, which takes a Windows share's server as part of the path."""
    address = path.absolute().as_uri()
    return f"{re.sub('^file://(?!/)', 'file:////', address)}?{options}"
