"""Opening the catalogue only if it is sound, and backing it up without being asked."""

import json
import os
import sqlite3
from contextlib import closing, suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from desktop_cbir.base.files import write_whole
from desktop_cbir.base.log import log
from desktop_cbir.catalogue import backups, formats
from desktop_cbir.catalogue.database import RESTORE_ADVICE, Database, companions, plain_errors, uri
from desktop_cbir.catalogue.migrations import open_database
from desktop_cbir.errors import CatalogueError, DamageError
from desktop_cbir.records import Backup

# A catalogue below this size is backed up at every close that follows a change.
_QUICK_TO_COPY = 20_000_000
_BETWEEN_CLOSES, _WHILE_OPEN = timedelta(minutes=15), timedelta(hours=1)
_HEADER, _WRITE_AHEAD = b"SQLite format 3\0", 2


class Safekeeping:
    """The open catalogue. A file that is not as the program left it is checked throughout first."""

    def __init__(self, home: Path) -> None:
        self._home, self._path = home, home / backups.NAME
        self._in_use = FileLock(home / f"in-use-{os.urandom(4).hex()}.lock", thread_local=False)
        try:
            with plain_errors(self._path), _one_at_a_time(home):
                self._check()
                self.database = open_database(self._path, formats.CATALOGUE, True, _keep_old_format)
                self._in_use.acquire()
        except DamageError as error:
            cause = str(error).removesuffix(RESTORE_ADVICE)
            raise DamageError(f"{cause} {self._offer()}") from error

    def back_up_if_due(self, closing: bool = False) -> None:
        """Add a dated copy if anything changed and the last is old. A failure is only logged."""
        try:
            newest, work = backups.dated_backups(self._home)[:1], self._work()
            pause = _BETWEEN_CLOSES if closing else _WHILE_OPEN
            if closing and self._path.stat().st_size < _QUICK_TO_COPY:
                pause = timedelta()
            changed = work != self._notes().get("backed up")
            if not newest or (changed and abs(datetime.now() - newest[0].time) >= pause):
                self.back_up()
        except (CatalogueError, OSError) as error:
            log(f"No backup was made. {error}")

    def back_up(self) -> Backup:
        """Add a dated copy."""
        work = self._work()
        made = backups.make_dated(self.database)
        self._note("backed up", work)
        return made

    def close(self) -> None:
        """Make a backup if one is due, and release the file."""
        if not self.database.closed:
            self.back_up_if_due(closing=True)
            self.release()

    def release(self) -> None:
        """Release the file, and note what it is like."""
        self.database.close()
        self._note("closed", None if self.database.damaged else self._stamp())
        self._in_use.release()
        with suppress(OSError):
            os.remove(self._in_use.lock_file)

    def _work(self) -> list[int]:
        sql = """SELECT (SELECT value FROM revisions WHERE name = 'labels'), total(photo_revision),
                 total(search_revision), (SELECT total(length(value)) FROM settings) FROM folders"""
        return list(map(int, self.database.rows(sql)[0]))

    def _stamp(self) -> list[int] | None:
        with suppress(OSError):
            status = self._path.stat()
            return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        return None

    def _notes(self) -> dict[str, Any]:
        with suppress(OSError, ValueError, TypeError):
            return dict(json.loads(self._path.with_suffix(".notes").read_bytes()))
        return {}

    def _note(self, name: str, value: object) -> None:
        with suppress(OSError):
            if (notes := self._notes()).get(name) != value:
                text = json.dumps(notes | {name: value})
                write_whole(self._path.with_suffix(".notes"), text.encode())

    def _check(self) -> None:
        path, stamp = self._path, self._stamp()
        if stamp is None or stamp[0] == 0:
            # A first run that was killed leaves an empty file too, but neither of these.
            was_closed = stamp is not None and self._notes().get("closed")
            if was_closed or backups.all_backups(self._home):
                raise DamageError(f"{path} is {'empty' if stamp else 'missing'}.")
            return
        crashed = False
        with suppress(OSError):
            crashed = companions(path)[0].stat().st_size > 0
        if (stamp == self._notes().get("closed") and not crashed) or _is_in_use(self._home):
            return
        try:
            _check_throughout(path, crashed)
        except DamageError as error:
            if not crashed:
                raise
            raise DamageError(
                f"{error} A crash left {companions(path)[0].name} beside it, "
                "which ruins any backup that is copied over it by hand."
            ) from error

    def _offer(self) -> str:
        if (backup := backups.newest_good(self._home)) is None:
            return (
                "It was left untouched, and there is no good backup. To start again, move it "
                "and any backups out of that folder."
            )
        return (
            f"The newest good backup is from {backup.time:%Y-%m-%d %H:%M}. "
            "Run “desktop-cbir restore” to go back to it; nothing is overwritten."
        )


def restore(home: Path, source: Path | None) -> tuple[Backup, Path | None]:
    """Put a copy in the catalogue's place. Return it, and where the replaced one is kept."""
    with plain_errors(home), _one_at_a_time(home):
        if _is_in_use(home):
            raise CatalogueError("The catalogue is in use. Close the program, then restore it.")
        return backups.put_back(home, source)


def _one_at_a_time(home: Path) -> FileLock:
    """While this is held nobody opens the catalogue, so a check can read it as a plain file."""
    home.mkdir(parents=True, exist_ok=True)
    return FileLock(home / "opening.lock")


def _is_in_use(home: Path) -> bool:
    """Return whether any library is open. The lock files of killed runs are cleared away."""
    found = False
    for path in home.glob("in-use-*.lock"):
        try:
            with FileLock(path, blocking=False):
                pass
            path.unlink(missing_ok=True)
        except (Timeout, OSError):
            found = True
    return found


def _check_throughout(path: Path, with_log: bool) -> None:
    """Read all of it, in a way that can never write to it."""
    with plain_errors(path):
        if companions(path)[2].exists():
            return  # SQLite must first take back what a killed program began.
        if with_log:
            with path.open("rb") as file:
                header = file.read(19)
            if header.startswith(_HEADER) and header[-1] != _WRITE_AHEAD:
                raise DamageError(f"{path} does not fit its log.")
        how = "mode=ro" if with_log else "immutable=1"
        with closing(sqlite3.connect(uri(path, how), uri=True)) as stored:
            if stored.execute("PRAGMA integrity_check(1)").fetchall() != [("ok",)]:
                raise DamageError(f"{path} is damaged.")


def _keep_old_format(database: Database, version: int) -> None:
    copy = database.path.with_suffix(f".version-{version}.backup")
    backups.copy_to(database, copy, checked=False)  # Opening has just checked it.
