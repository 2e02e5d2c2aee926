"""Folders and their volumes. A path is absolute, as bytes, and a folder's ends in "/"."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from desktop_cbir.base.log import log
from desktop_cbir.catalogue.database import AMONG, Database, listed
from desktop_cbir.catalogue.scopes import EVERYWHERE, Scope, span


def folder_of(path: bytes) -> bytes:
    """Return the folder that a file lies in."""
    return path[: path.rfind(b"/") + 1]


class Revisions(NamedTuple):
    """Numbers that grow whenever any process changes that part of a scope, and only then."""

    photos: int
    tags: int
    searches: int


class OpenedFolder(NamedTuple):
    """A folder that has been opened as a library."""

    id: int
    path: bytes
    descriptor: str | None
    copy_of: int | None
    has_searches: bool


class Folders:
    """Each folder that holds a photo, or has been opened, is a row."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def open(self, root: bytes) -> Scope:
        """Return a folder's scope. Only the first time writes anything."""
        if found := self._db.value("SELECT id FROM folders WHERE path = ? AND opened", root):
            return Scope(found, root)
        with self._db.transaction():
            found = self.ids([root])[root]
            self._db.rows("UPDATE folders SET opened = 1 WHERE id = ?", found)
        return Scope(found, root)

    def ids(self, folders: Iterable[bytes]) -> dict[bytes, int]:
        """Return the folders' ids, after adding those that are new. Call it in a transaction."""
        paths = dict.fromkeys(folders)
        self._db.many("INSERT OR IGNORE INTO folders (path) VALUES (?)", zip(paths))
        return {p: self._db.value("SELECT id FROM folders WHERE path = ?", p) for p in paths}

    def opened(self) -> list[OpenedFolder]:
        """Return every folder that has been opened."""
        sql = """SELECT id, path, descriptor, copy_of, search IS NOT NULL OR id IN
                 (SELECT folder FROM searches WHERE name IS NOT NULL) FROM folders
                 WHERE opened AND path != ?"""
        return [OpenedFolder(*row) for row in self._db.rows(sql, EVERYWHERE)]

    def within(self, scope: Scope, most: int) -> list[bytes]:
        """Return a scope's own folder, then those within it that were last to be known."""
        sql = "SELECT path FROM folders WHERE path >= ? AND path < ? ORDER BY id = ? DESC, id DESC"
        return [
            path for (path,) in self._db.rows(f"{sql} LIMIT ?", *span(scope.root), scope.id, most)
        ]

    def mounts(self) -> dict[bytes, bytes]:
        """Return where the volume of each scanned folder was attached."""
        sql = "SELECT path, mount FROM folders JOIN volumes ON volumes.id = volume"
        return dict(self._db.rows(sql))

    def without_volume(self, root: bytes) -> list[bytes]:
        """Return the folders within this one whose volume is not known."""
        sql = "SELECT path FROM folders WHERE path >= ? AND path < ? AND volume IS NULL"
        return [path for (path,) in self._db.rows(sql, *span(root))]

    def forget_mounts(self, folders: Iterable[bytes]) -> None:
        """Have these folders' volumes looked up again. Call it within a transaction."""
        self._db.many("UPDATE folders SET volume = NULL WHERE path = ?", zip(folders))

    def set_mounts(self, mounts: Mapping[bytes, bytes]) -> None:
        """Note the volume of each folder."""
        with self._db.transaction():
            self._db.many("INSERT OR IGNORE INTO volumes (mount) VALUES (?)", zip(mounts.values()))
            self._db.many(
                """UPDATE folders SET volume = (SELECT id FROM volumes WHERE mount = ?2)
                   WHERE path = ?1""",
                mounts.items(),
            )

    def dates(self, outside: bytes) -> dict[bytes, int | None]:
        """Return the date that each folder outside this one had at its last scan."""
        sql = "SELECT path, modified FROM folders WHERE path < ? OR path >= ?"
        return dict(self._db.rows(sql, *span(outside)))

    def set_dates(self, root: bytes, dates: Mapping[bytes, int]) -> bool:
        """Note the dates that a scan found, and return whether any has changed."""
        sql = "SELECT path, modified FROM folders WHERE path >= ? AND path < ?"
        known = self._db.rows(sql, *span(root))
        if news := [(dates.get(path), path) for path, date in known if dates.get(path) != date]:
            with self._db.transaction():
                self._db.many("UPDATE folders SET modified = ? WHERE path = ?", news)
        return bool(news)

    def damage(self, scope: Scope) -> str | None:
        """Return what the cache has lost since all of a scope was last indexed."""
        sql = "SELECT max(damage) FROM folders WHERE path >= ? AND path < ?"
        what: str | None = self._db.value(sql, *span(scope.root))
        return what

    def note_damage(self, what: str) -> None:
        """Note that the cache has lost something, which any folder may need."""
        if self._db.value("SELECT 1 FROM folders WHERE damage IS NOT ? LIMIT 1", what):
            self._db.rows("UPDATE folders SET damage = ?", what)
            log(what)

    def note_mended(self, scope: Scope) -> None:
        """Note that a scope lacks nothing through damage."""
        sql = "UPDATE folders SET damage = NULL WHERE path >= ? AND path < ?"
        self._db.rows(sql, *span(scope.root))

    def descriptor(self, scope: Scope) -> str | None:
        """Return the descriptor that the user last chose for a folder."""
        name: str | None = self._db.value("SELECT descriptor FROM folders WHERE id = ?", scope.id)
        return name

    def set_descriptor(self, scope: Scope, name: str) -> None:
        """Remember the user's choice of descriptor."""
        if self.descriptor(scope) != name:
            self._db.rows("UPDATE folders SET descriptor = ? WHERE id = ?", name, scope.id)

    def models(self, scope: Scope) -> list[str] | None:
        """Return the models that work beside a folder's descriptor, if the user ever chose any."""
        names = self._db.value("SELECT models FROM folders WHERE id = ?", scope.id)
        return None if names is None else str(names).split()

    def set_models(self, scope: Scope, names: Iterable[str]) -> None:
        """Remember the user's choice of models."""
        self._db.rows("UPDATE folders SET models = ? WHERE id = ?", " ".join(names), scope.id)

    def succeed(self, old: OpenedFolder, new: Scope, copied: bool) -> None:
        """Give a folder the settings of the one that it was, or is a copy of."""
        self._db.rows(
            """UPDATE folders SET descriptor = coalesce(descriptor, ?1), copy_of = ?2,
               models = coalesce(models, (SELECT models FROM folders WHERE id = ?3))
               WHERE id = ?4""",
            *(old.descriptor, old.id if copied else None, old.id, new.id),
        )
        if not copied:
            self._db.rows("UPDATE steps SET folder = ? WHERE folder = ?", new.id, old.id)
            sql = """UPDATE folders SET added = 1, photo_revision = photo_revision + 1
                     WHERE id = ? AND (SELECT added FROM folders WHERE id = ?)"""
            self._db.rows(sql, new.id, old.id)
            sql = """UPDATE folders SET descriptor = NULL, models = NULL, opened = 0, added = 0
                     WHERE id = ?"""
            self._db.rows(sql, old.id)

    def revisions(self, scope: Scope) -> Revisions:
        """Return how far each part of a scope has changed."""
        sql = """SELECT sum(photo_revision), sum(tag_revision), sum(search_revision * (id = ?3))
                 FROM folders WHERE path >= ?1 AND path < ?2"""
        return Revisions(*self._db.rows(sql, *span(scope.root), scope.id)[0])

    def revise_photos(self, photos: Iterable[int]) -> None:
        """Note that these photos' facts have changed."""
        sql = f"""UPDATE folders SET photo_revision = photo_revision + 1
                  WHERE id IN (SELECT folder FROM photos WHERE id {AMONG})"""
        self._db.rows(sql, listed(photos))

    def revise_pictures(self, pictures: Iterable[int]) -> None:
        """Note that these pictures' vectors or writing have changed, in every folder with one."""
        sql = f"""UPDATE folders SET photo_revision = photo_revision + 1
                  WHERE id IN (SELECT folder FROM photos WHERE picture {AMONG})"""
        self._db.rows(sql, listed(pictures))
