"""The program's own files, for all folders: their size, and backups of the catalogue."""

import os
from collections.abc import Iterable
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

from desktop_cbir.base import locations
from desktop_cbir.base.text import readable
from desktop_cbir.catalogue import backups, safekeeping
from desktop_cbir.errors import CatalogueError, FolderError
from desktop_cbir.library.names import checked_path
from desktop_cbir.records import AnyPath, Backup


def disk_use() -> dict[str, int]:
    """Return the bytes that the program keeps, by what they are."""
    work, cache = locations.data_folder(), locations.cache_folder()
    return {
        "Tags and searches": _size([*work.glob("catalogue.*"), *work.glob("backups/*")]),
        "Thumbnails and regions": _size(cache.glob("cache.*")),
        "Search index": _size(cache.glob("*.vectors*")),
        "Models": _size(locations.models_folder().rglob("*")),
    }


def back_up(destination: AnyPath | None) -> Backup:
    """Copy the catalogue to a file, or else among the dated backups."""
    home = locations.data_folder()
    if not (home / backups.NAME).exists() and not backups.all_backups(home):
        raise CatalogueError(f"There is no catalogue in {home} yet, so nothing to back up.")
    with closing(safekeeping.Safekeeping(home)) as keeping:
        if destination is None:
            return keeping.back_up()
        path = Path(checked_path(destination)).expanduser().absolute()
        if os.path.lexists(path) and not _is_backup(path, keeping.database.path):
            raise FolderError(
                f"Cannot write {readable(str(path))}: a backup takes the place only of "
                "an earlier backup. Choose another name."
            )
        backups.copy_to(keeping.database, path)
        return Backup(str(path), datetime.now())


def restore(source: AnyPath | None) -> tuple[Backup, Path | None]:
    """Put a backup in the catalogue's place. Return it, and where the replaced one is kept."""
    path = None if source is None else Path(checked_path(source)).expanduser().absolute()
    return safekeeping.restore(locations.data_folder(), path)


def newest_good_backup() -> Backup | None:
    """Return the backup that `restore` takes by default."""
    return backups.newest_good(locations.data_folder())


def _is_backup(path: Path, catalogue: Path) -> bool:
    with suppress(OSError, CatalogueError):
        if not path.samefile(catalogue):
            backups.check(path)
            return True
    return False


def _size(paths: Iterable[Path]) -> int:
    total = 0
    for path in paths:
        with suppress(OSError):  # Files come and go while they are counted.
            total += path.stat().st_size if path.is_file() else 0
    return total
