"""Dated copies of the catalogue, and putting one back."""

import os
import sqlite3
from contextlib import closing, suppress
from datetime import datetime, timedelta
from pathlib import Path

from desktop_cbir.base.files import require_writable_file, sync_folder
from desktop_cbir.catalogue import formats
from desktop_cbir.catalogue.database import Database, companions, plain_errors, uri
from desktop_cbir.catalogue.migrations import checked_version
from desktop_cbir.errors import CatalogueError, DamageError, InputError
from desktop_cbir.records import Backup

NAME = "catalogue.sqlite"
_DATED = "catalogue-%Y-%m-%d-%H%M%S-%f.sqlite"
# The newest few stay, and the newest of each of the last few days and months that have one.
_NEWEST_KEPT, _DAYS_KEPT, _MONTHS_KEPT = 2, 3, 2
_FORGOTTEN_AFTER = timedelta(hours=1)


def dated_backups(home: Path) -> list[Backup]:
    """Return the copies that were made without asking, newest first."""
    found = []
    for path in (home / "backups").glob("catalogue-*.sqlite"):
        with suppress(ValueError):
            found.append(Backup(str(path), datetime.strptime(path.name, _DATED)))
    return sorted(found, key=lambda backup: backup.time, reverse=True)


def all_backups(home: Path) -> list[Backup]:
    """Return the dated copies and those from before an upgrade, newest first."""
    upgrades = [
        Backup(str(path), datetime.fromtimestamp(path.stat().st_mtime))
        for path in home.glob("catalogue.version-*.backup")
    ]
    return sorted(dated_backups(home) + upgrades, key=lambda backup: backup.time, reverse=True)


def newest_good(home: Path) -> Backup | None:
    """Return the newest copy that passes every check."""
    for backup in all_backups(home):
        with suppress(CatalogueError):
            check(Path(backup.path))
            return backup
    return None


def check(path: Path) -> None:
    """Refuse a file that is not a whole catalogue which this version can read."""
    with plain_errors(path):
        path.stat()
        with closing(_read_only(path)) as copy:
            [(version,)] = copy.execute("PRAGMA user_version")
            checked_version(path, version, len(formats.CATALOGUE))
            if not copy.execute("SELECT 1 FROM sqlite_master WHERE name = 'labels'").fetchall():
                raise DamageError(f"{path} is empty, or is not a catalogue.")
            if copy.execute("PRAGMA integrity_check(1)").fetchall() != [("ok",)]:
                raise DamageError(f"{path} is damaged.")


def _read_only(path: Path) -> sqlite3.Connection:
    """Open a file without writing to it. One that was set aside after a crash has a log."""
    how = "mode=ro" if companions(path)[0].exists() else "immutable=1"
    return sqlite3.connect(uri(path, how), uri=True)


def copy_to(database: Database, destination: Path, checked: bool = True) -> None:
    """Write a copy as of one moment. It takes its name only once it is whole and sound."""
    aside = destination.with_name(f".desktop-cbir-{os.urandom(6).hex()}.tmp")
    try:
        with database.connection() as source, plain_errors(destination):
            require_writable_file(destination)
            with closing(sqlite3.connect(aside)) as copy:
                copy.execute("PRAGMA journal_mode = OFF")
                try:
                    source.backup(copy)
                    copy.execute("PRAGMA journal_mode = DELETE")
                    sound = not checked or copy.execute("PRAGMA integrity_check(1)").fetchall() == [
                        ("ok",)
                    ]
                except sqlite3.OperationalError:
                    raise
                except sqlite3.DatabaseError:
                    sound = False
            if not sound:
                database.damaged = True
                raise DamageError(f"{database.path} is damaged.")
            with aside.open("rb+") as file:
                os.fsync(file.fileno())
            os.replace(aside, destination)
            sync_folder(destination.parent)
    finally:
        for path in aside, *companions(aside):
            with suppress(OSError):
                path.unlink()


def make_dated(database: Database) -> Backup:
    """Add a dated copy. Only then are older ones thinned out."""
    home = database.path.parent
    # A clock that was put back must not make the newest copy look old.
    after = [backup.time + timedelta(microseconds=1) for backup in dated_backups(home)[:1]]
    now = max([datetime.now(), *after])
    path = home / "backups" / now.strftime(_DATED)
    with plain_errors(path):
        path.parent.mkdir(exist_ok=True)
    copy_to(database, path)
    backups = dated_backups(home)
    kept = set(backups[:_NEWEST_KEPT])
    for period, count in ("%Y-%m-%d", _DAYS_KEPT), ("%Y-%m", _MONTHS_KEPT):
        newest = {f"{backup.time:{period}}": backup for backup in reversed(backups)}
        kept.update(list(newest.values())[-count:])
    with suppress(OSError):
        for backup in set(backups) - kept:
            os.remove(backup.path)
        for left in path.parent.glob(".desktop-cbir-*"):  # By a run that was killed.
            if datetime.fromtimestamp(left.stat().st_mtime) < now - _FORGOTTEN_AFTER:
                left.unlink()
    return Backup(str(path), now)


def put_back(home: Path, source: Path | None) -> tuple[Backup, Path | None]:
    """Put a copy in the catalogue's place. Return it, and where the replaced one is kept."""
    path = home / NAME
    if source is None:
        if (backup := newest_good(home)) is None:
            raise CatalogueError(f"There is no good backup in {home}. Nothing was replaced.")
        source = Path(backup.path)
    else:
        try:
            check(source)
        except CatalogueError as error:
            raise type(error)(f"{error} Nothing was replaced.") from error
        backup = Backup(str(source), datetime.fromtimestamp(source.stat().st_mtime))
    if source.resolve() == path.resolve():
        raise InputError(f"{source} is the catalogue itself. Name a backup.")
    with plain_errors(path):
        kept = home / datetime.now().strftime("catalogue.replaced-%Y-%m-%d-%H%M%S-%f.sqlite")
        existed, staged = path.exists(), path.with_suffix(".restoring")
        staged.unlink(missing_ok=True)
        try:
            with closing(_read_only(source)) as original, closing(sqlite3.connect(staged)) as copy:
                original.backup(copy)
                copy.execute("PRAGMA journal_mode = DELETE")
        except BaseException:
            staged.unlink(missing_ok=True)
            raise
        # The old log goes with the old file: beside any other, it would ruin that one.
        for old, new in zip([path, *companions(path)], [kept, *companions(kept)], strict=True):
            with suppress(FileNotFoundError):
                old.rename(new)
        staged.rename(path)
        sync_folder(home)
    return backup, kept if existed else None
