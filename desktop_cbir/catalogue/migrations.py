"""Bringing a database up to the newest format: wholly, or not at all."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from filelock import FileLock

from desktop_cbir.base.mounts import is_on_network
from desktop_cbir.catalogue.database import Database, plain_errors
from desktop_cbir.errors import CatalogueError, DamageError

# Step n takes a file from format n - 1 to format n: statements, or a function that runs some.
Migration = str | Callable[[Database], None]


def open_database(
    path: Path,
    steps: Sequence[Migration],
    precious: bool,
    before_upgrade: Callable[[Database, int], object] = lambda database, version: None,
) -> Database:
    """Return the database in the newest format, after making or upgrading it if need be."""
    database = Database(path, precious)
    try:
        version = database.value("PRAGMA user_version")
        if version > len(steps) and not precious:
            raise DamageError(f"{path} is in an unknown format.")
        checked_version(path, version, len(steps))
        # A write-ahead log needs shared memory, which computers that share a folder do not have.
        mode = "delete" if is_on_network(path.parent) else "wal"
        if version == len(steps) and database.value("PRAGMA journal_mode") == mode:
            return database
    except BaseException:
        database.close()
        raise
    database.close()
    with plain_errors(path), FileLock(path.with_suffix(".lock")):
        _set_up(path, mode)
        database = Database(path, precious)
        try:
            _migrate(database, steps, before_upgrade)
        except BaseException:
            database.close()
            raise
    return database


def checked_version(path: Path, version: int, newest: int) -> int:
    """Refuse a format that this program does not know."""
    if version > newest:
        raise CatalogueError(
            f"{path} was written by a newer version of Desktop CBIR (format {version}; "
            f"this one reads up to {newest}). It was left untouched: update the program."
        )
    return version


def run_script(database: Database, script: str) -> None:
    """Run statements within the open transaction, which `executescript` would end."""
    for statement in _statements(script):
        database.rows(statement)


def _statements(script: str) -> Iterator[str]:
    statement = ""
    for piece in script.split(";"):
        statement += piece + ";"
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
    yield statement


def _set_up(path: Path, mode: str) -> None:
    """Make the settings that need a connection which is alone."""
    connection = sqlite3.connect(path, 120)
    try:
        if connection.execute("PRAGMA user_version").fetchall() == [(0,)]:
            connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
        connection.execute(f"PRAGMA journal_mode = {mode}")
    finally:
        connection.close()


def _migrate(
    database: Database, steps: Sequence[Migration], before: Callable[[Database, int], object]
) -> None:
    version = checked_version(database.path, database.value("PRAGMA user_version"), len(steps))
    if version == len(steps):
        return
    if version:
        before(database, version)
    with database.transaction():
        for step in steps[version:]:
            if isinstance(step, str):
                run_script(database, step)
            else:
                step(database)
        database.rows(f"PRAGMA user_version = {len(steps)}")
