"""The cache's database, which starts again from nothing when it is damaged."""

import functools
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Concatenate, ParamSpec, Protocol, TypeVar

from filelock import FileLock

from desktop_cbir.base.log import log
from desktop_cbir.catalogue import formats
from desktop_cbir.catalogue.database import Database, companions, file_identity, plain_errors
from desktop_cbir.catalogue.migrations import open_database
from desktop_cbir.errors import CatalogueError, DamageError


class CacheFile:
    """`note_damage` is told of each loss that indexing must make up for."""

    def __init__(self, path: Path, note_damage: Callable[[str], None]) -> None:
        self.path, self.note_damage = path, note_damage
        self._lock, self._closed = threading.Lock(), False
        identity = file_identity(path)
        try:
            self.db = self._open()
        except DamageError as error:
            self._delete(identity, error)
            self.db = self._open()

    def close(self) -> None:
        """Release the file."""
        with self._lock:
            self._closed = True
            self.db.close()

    def start_again(self, old: Database, error: DamageError | None) -> None:
        """Leave a database that is damaged, or that someone else has deleted or replaced."""
        with self._lock:
            if self._closed:
                raise CatalogueError("The library is closed.")
            if self.db is old:
                old.close()
                if error:
                    self._delete(old.identity, error)
                self.db = self._open()

    def _open(self) -> Database:
        with plain_errors(self.path):
            if not (self.path.exists() and self.path.stat().st_size):
                self.note_damage("The cache was deleted or damaged.")
        return open_database(self.path, formats.CACHE, precious=False)

    def _delete(self, identity: int | None, error: DamageError) -> None:
        log(str(error))
        with plain_errors(self.path), FileLock(self.path.with_suffix(".lock")):
            if file_identity(self.path) == identity:  # Or another process has done it.
                for path in *companions(self.path), self.path:
                    path.unlink(missing_ok=True)


class _Store(Protocol):
    file: CacheFile


Store = TypeVar("Store", bound=_Store)
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def healing(
    method: Callable[Concatenate[Store, Arguments], Result],
) -> Callable[Concatenate[Store, Arguments], Result]:
    """Let a store's method run once more, on a new database, if the old one fails it."""

    @functools.wraps(method)
    def call(store: Store, /, *arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        file, database = store.file, store.file.db
        if database.is_borrowed():  # The outermost call answers for this one.
            return method(store, *arguments, **named)
        try:
            if file_identity(file.path) == database.identity:
                return method(store, *arguments, **named)
            file.start_again(database, None)
        except CatalogueError as error:
            if isinstance(error, DamageError) or file.db is not database:
                file.start_again(database, error if isinstance(error, DamageError) else None)
            else:
                raise
        return method(store, *arguments, **named)

    return call
