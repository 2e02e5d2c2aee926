"""What one library covers: a folder or all the added ones, less those that are excluded."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from desktop_cbir.catalogue.database import Database
from desktop_cbir.media.shots import VIDEO

# A photo's file was there at the last scan; or its drive was away; or it had left its place.
PRESENT, OFFLINE, GONE = 0, 1, 2
# The root of the whole library, before which every path sorts.
EVERYWHERE = b""
BY_THE_USER = "You excluded it."
# Of one file's paths that pass a condition, all but the first. One within reach comes before all.
_HIDDEN_ALIASES = f"""SELECT photo FROM (
    SELECT photo, row_number() OVER (PARTITION BY file ORDER BY state, rank) AS place
    FROM aliases CROSS JOIN photos ON id = photo WHERE +state < {GONE} AND +{{}}) WHERE place > 1"""


def span(folder: bytes) -> tuple[bytes, bytes]:
    """Return two paths between which a folder and all within it sort."""
    return folder, folder[:-1] + b"0" if folder else b"\xff"


def between(folder: bytes) -> str:
    """Return SQL for the paths within a folder."""
    return "path > x'{}' AND path < x'{}'".format(*(bound.hex() for bound in span(folder)))


@dataclass(frozen=True)
class Scope:
    """A folder with its subfolders, or the whole library. `id` is its row among the folders.

    Unless `offline`, it lists the photos whose drive is away only while it has no others.
    """

    id: int
    root: bytes
    videos: bool = True
    offline: bool = False

    @property
    def is_whole(self) -> bool:
        """Return whether it covers every added folder."""
        return self.root == EVERYWHERE

    @property
    def path(self) -> Path:
        """Return the folder. In the whole library, a relative path starts where the user is."""
        return Path(os.fsdecode(self.root)).absolute()

    def relative(self, path: str | bytes) -> str:
        """Return the library's name for an absolute path. One outside it stays absolute."""
        return os.fsdecode(os.fsencode(path).removeprefix(self.root))


class Extent(NamedTuple):
    """The folders that a scope starts from, and those below them that it leaves out."""

    roots: tuple[bytes, ...]
    excluded: tuple[bytes, ...]

    def root_of(self, path: bytes) -> bytes | None:
        """Return the folder through which a path is reached, if it is."""
        root = max(filter(path.startswith, self.roots), key=len, default=None)
        if root is None or not path.startswith(self.excluded):
            return root
        return None if max(map(len, filter(path.startswith, self.excluded))) > len(root) else root


class Scopes:
    """The user's choice of folders, which holds for every library."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def added(self) -> list[bytes]:
        """Return the folders of the whole library."""
        return sorted(path for (path,) in self._db.rows("SELECT path FROM folders WHERE added"))

    def extent(self, scope: Scope) -> Extent:
        """Return what a scope covers. An added folder that another reaches is no root."""
        excluded = tuple(self.excluded(scope.root))
        if not scope.is_whole:
            return Extent((scope.root,), excluded)
        extent = Extent((), excluded)
        for path in self.added():
            if extent.root_of(path) is None:
                extent = Extent((*extent.roots, path), excluded)
        return extent

    def parts(self, scope: Scope) -> list[Scope]:
        """Return a scope for each folder that must be scanned."""
        sql = "SELECT id FROM folders WHERE path = ?"
        return [
            Scope(self._db.value(sql, root), root, scope.videos, scope.offline)
            for root in self.extent(scope).roots
        ]

    def inside(self, scope: Scope) -> str:
        """Return SQL for the photos that a scope lists."""
        where = self.anywhere_in(scope)
        there, away = (
            self._db.value(f"SELECT 1 FROM photos WHERE state = {state} AND {where} LIMIT 1")
            for state in (PRESENT, OFFLINE)
        )
        if self._db.value("SELECT 1 FROM aliases LIMIT 1"):
            where += f" AND +photos.id NOT IN ({_HIDDEN_ALIASES.format(where)})"
        if there and away and scope.offline:
            return f"state IN ({PRESENT}, {OFFLINE}) AND {where}"
        return f"state = {PRESENT if there else OFFLINE} AND {where}"

    def anywhere_in(self, scope: Scope) -> str:
        """Return SQL for the photos that were last seen in a scope, whatever became of them."""
        extent, clauses = self.extent(scope), [f"+role != {VIDEO}"] * (not scope.videos)
        outer = extent.roots[0] if len(extent.roots) == 1 else EVERYWHERE
        if outer == EVERYWHERE or extent.excluded:
            sql = "SELECT id, path FROM folders WHERE path >= ? AND path < ?"
            held = (str(id_) for id_, at in self._db.rows(sql, *span(outer)) if extent.root_of(at))
            clauses.append(f"+folder IN ({', '.join(held)})")
        return " AND ".join([between(outer), *clauses])

    def excluded(self, root: bytes) -> dict[bytes, str]:
        """Return the folders below one that are left out, each with the reason."""
        sql = f"""SELECT path, iif(excluded, ?, hidden) FROM folders INDEXED BY unusual_folders
                  WHERE coalesce(excluded, hidden) NOT NULL AND excluded IS NOT 0
                  AND {between(root)}"""
        return dict(self._db.rows(sql, BY_THE_USER))

    def choices(self, root: bytes) -> dict[bytes, bool]:
        """Return whether the user excluded or brought back each folder of which they spoke."""
        sql = f"SELECT path, excluded FROM folders WHERE excluded NOT NULL AND {between(root)}"
        return {path: bool(excluded) for path, excluded in self._db.rows(sql)}

    def set_added(self, folder: bytes, added: bool) -> None:
        """Add a folder to the whole library, or take it out. Its photos' tags stay."""
        self._set("added", {folder: added})

    def set_excluded(self, folder: bytes, excluded: bool | None) -> None:
        """Leave a folder out wherever it is a subfolder, bring it back, or forget the choice."""
        self._set("excluded", {folder: excluded})

    def set_hidden(self, root: bytes, reasons: dict[bytes, str]) -> None:
        """Note which folders a scan found marked as holding no photos, and how."""
        sql = f"SELECT path, hidden FROM folders WHERE hidden NOT NULL AND {between(root)}"
        known: dict[bytes, str] = dict(self._db.rows(sql))
        if known != reasons:
            self._set("hidden", dict.fromkeys(known) | reasons)

    def _set(self, column: str, values: Mapping[bytes, bool | str | None]) -> None:
        with self._db.transaction():
            self._db.many("INSERT OR IGNORE INTO folders (path) VALUES (?)", zip(values))
            self._db.many(
                f"""UPDATE folders SET {column} = ?2, photo_revision = photo_revision + 1
                    WHERE path = ?1 AND {column} IS NOT ?2""",
                values.items(),
            )
