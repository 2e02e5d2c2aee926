"""What a scan records: which files exist, and where they went. Call the writes in a transaction."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from desktop_cbir.base.mounts import is_only_in_cloud
from desktop_cbir.base.text import folded, readable
from desktop_cbir.catalogue.database import AMONG, Database, Row, listed
from desktop_cbir.catalogue.folders import Folders, folder_of
from desktop_cbir.catalogue.scopes import GONE, OFFLINE, PRESENT, Scope, between, span
from desktop_cbir.media import formats, shots

# What is known of a file's content. It goes wherever the file goes.
_CONTENT = """fingerprint, digest, extras, picture, width, height, taken, subsecond, camera,
             document, turn, duration, dated, precision,
             problem, facts_problem, sidecar_problem, file_keywords, sidecar_keywords"""
PLACE = "folder, path, name, stack, role"
STAMP = "size, modified, changed, sidecars, inode"
# Whether the photo in the column `{0}` knows of every tag that this one has.
COVERS = """({0} IS NOT NULL AND NOT EXISTS (SELECT 1 FROM tags WHERE photo = photos.id AND
            NOT EXISTS (SELECT 1 FROM labels WHERE photo = {0} AND tag = tags.tag)))"""
SUPERSEDED = COVERS.format("heir")
RETURNED = f"state = {PRESENT}, just_gone = 0, heir = NULL, stand_in = NULL"
_LOW_BITS = 2**63 - 1
_PHOTOS_AT_ONCE = 500


class Stamp(NamedTuple):
    """What the system says of a file, and the same for its sidecars. Times are in nanoseconds.

    `changed` is the time that no program can set. It is None in rows from format 1, and an
    `inode` of 0 is unknown.
    """

    size: int
    modified: int
    changed: int | None
    sidecars: bytes = b""
    inode: int = 0

    def is_of(self, now: "Stamp") -> bool:
        """Return whether a file that has the stamp `now` is untouched since it had this one."""
        return self[:2] == now[:2] and self.changed in (now.changed, None)

    def sidecar_paths(self, path: str | bytes) -> list[str]:
        """Return the paths of the sidecars that it lists, given that of its file."""
        folder = folder_of(os.fsencode(path))
        return [os.fsdecode(folder + name) for name in self.sidecars.split(b"/")[:-1:3]]


def stamp_of(status: os.stat_result) -> Stamp:
    """Return a file's stamp, without its sidecars."""
    inode = status.st_ino & _LOW_BITS
    # A scan calls this for every file, and `_make` is the quickest way to build a named tuple.
    return Stamp._make((status.st_size, status.st_mtime_ns, status.st_ctime_ns, b"", inode))


class Trace(NamedTuple):
    """Where a photo's file was last seen, and what it was like.

    A large file that was last read in format 2 has a `fingerprint` but no `digest`.
    """

    id: int
    path: bytes
    state: int
    fingerprint: int | None
    digest: int | None
    superseded: bool
    stamp: Stamp


class KnownFile(NamedTuple):
    """What the last scan saw of a photo's file. `size` is in pixels, as displayed."""

    photo: int
    path: str
    stamp: Stamp
    digest: int | None
    picture: int | None
    extras: int | None
    turn: int
    size: tuple[int, int]


def is_as_scanned(file: KnownFile) -> bool:
    """Return whether a photo's file is within reach, and has the bytes that were indexed."""
    with suppress(OSError):
        if not is_only_in_cloud(status := os.stat(file.path)):
            if file.stamp.is_of(stamp_of(status)):
                return True
            is_possible = status.st_size == file.stamp.size
            return is_possible and formats.hash_file(file.path).digest == file.digest
    return False


def _scanned(scope: Scope) -> str:
    return between(scope.root) + f" AND +role != {shots.VIDEO}" * (not scope.videos)


class Files:
    """The catalogue's list of files."""

    def __init__(self, database: Database, folders: Folders) -> None:
        self._db, self._folders = database, folders

    def known(self, scope: Scope) -> Iterator[Row]:
        """Yield path, id, whether all is as usual, and the stamp less its inode, unless gone."""
        sql = f"""SELECT path, id, state = {PRESENT} AND heir IS NULL, size, modified, changed,
                  sidecars FROM photos WHERE state < 2 AND {_scanned(scope)}"""
        return self._db.stream(sql)

    def traces(self, ids: Iterable[int]) -> list[Trace]:
        """Return the traces of these photos."""
        return self._traces("id", ids)

    def known_files(self, ids: Sequence[int]) -> Iterator[KnownFile]:
        """Yield what is known of these photos' files, in the order given."""
        sql = f"""SELECT id, path, digest, picture, extras, turn, width, height, {STAMP}
                  FROM photos WHERE id {AMONG}"""
        for start in range(0, len(ids), _PHOTOS_AT_ONCE):
            some = ids[start : start + _PHOTOS_AT_ONCE]
            rows = {row[0]: row for row in self._db.rows(sql, listed(some))}
            for row in filter(None, map(rows.get, some)):
                photo, path, digest, picture, extras, turn, width, height = row[:8]
                stamp, size = Stamp(*row[8:]), (width, height)
                yield KnownFile(
                    photo, os.fsdecode(path), stamp, digest, picture, extras, turn, size
                )

    def has_alike(self, file: KnownFile) -> bool:
        """Return whether another photo in a file's folder, or below it, has its size and date."""
        sql = """SELECT 1 FROM photos INDEXED BY photos_by_path WHERE state < 2 AND path > ?
                 AND path < ? AND size = ? AND modified = ? AND id != ? LIMIT 1"""
        folder = span(folder_of(os.fsencode(file.path)))
        return bool(self._db.value(sql, *folder, *file.stamp[:2], file.photo))

    def of_sizes(self, sizes: Iterable[int]) -> list[Trace]:
        """Return the traces of all photos, anywhere and ever, that had one of these sizes."""
        return self._traces("size", sizes)

    def insert(self, files: Mapping[bytes, Stamp], first: int) -> None:
        """Record new files, unread. `first` is the first id that their scan could give."""
        places = self._places(files)
        self._db.many(
            f"INSERT OR IGNORE INTO photos (newcomer, {PLACE}, {STAMP}) VALUES (?{', ?' * 10})",
            ((first, *places[path], *stamp) for path, stamp in sorted(files.items())),
        )

    def set_state(self, ids: Iterable[int], state: int) -> None:
        """Say that photos are offline or gone. Their tags stay."""
        sql = f"UPDATE photos SET state = ?1, just_gone = ?1 = {GONE} WHERE id {AMONG}"
        self._db.rows(sql, state, listed(ids))

    def set_offline(self, scope: Scope) -> None:
        """Say that all of a folder's photos are offline."""
        sql = f"UPDATE photos SET state = {OFFLINE} WHERE state = {PRESENT} AND {_scanned(scope)}"
        self._db.rows(sql)

    def restamp(self, stamps: Mapping[int, Stamp]) -> None:
        """Record that these photos are present. Sidecars that have changed are read again."""
        self._db.many(
            f"""UPDATE photos SET {RETURNED},
                ({STAMP}) = (?2, ?3, ?4, ?5, ?6),
                stages = CASE sidecars WHEN ?5 THEN stages
                         ELSE json_remove(stages, '$.sidecars') END WHERE id = ?1""",
            ((photo, *stamp) for photo, stamp in stamps.items()),
        )

    def move(self, moves: Mapping[int, bytes]) -> None:
        """Give photos new paths, at which they are gone until they are stamped."""
        places = self._places(moves.values())
        self._db.many(
            f"""UPDATE photos SET state = {GONE}, ({PLACE}) = (?, ?, ?, ?, ?) WHERE id = ?""",
            ((*places[path], photo) for photo, path in moves.items()),
        )

    def copy(self, photo: int, path: bytes, stamp: Stamp) -> int:
        """Record a file with the bytes of a photo that stays where it is, and return its id."""
        return self._db.insert(
            f"""INSERT INTO photos ({PLACE}, {STAMP}, stages, {_CONTENT})
                SELECT ?{", ?" * 9}, json_remove(stages, '$.sidecars'), {_CONTENT}
                FROM photos WHERE id = ?""",
            *(*self._places([path])[path], *stamp, photo),
        )

    def restack(self, photo: int, path: bytes) -> None:
        """Note again which shot a file's name belongs to. Format 1 knew fewer ways of naming."""
        shot = shots.shot_of(folder_of(path), _name(path))
        self._db.rows("UPDATE photos SET stack = ?, role = ? WHERE id = ?", *shot, photo)

    def compare_again(self, ids: Iterable[int]) -> None:
        """Have these files compared with the other photos, as new ones are."""
        sql = f"UPDATE photos SET newcomer = (SELECT max(id) + 1 FROM photos) WHERE id {AMONG}"
        self._db.rows(sql, listed(ids))

    def with_kin_just_gone(self, ids: Iterable[int]) -> list[int]:
        """Return those of the photos whose family has just lost a member."""
        sql = f"""SELECT id FROM photos WHERE id {AMONG} AND coalesce(family, id) IN
                  (SELECT coalesce(family, id) FROM photos INDEXED BY just_gone_photos
                   WHERE just_gone)"""
        return [photo for (photo,) in self._db.rows(sql, listed(ids))]

    def redo(self, stage: str, ids: Iterable[int]) -> None:
        """Have a stage of indexing run again on these photos."""
        sql = f"UPDATE photos SET stages = json_remove(stages, '$.' || ?) WHERE id {AMONG}"
        self._db.rows(sql, stage, listed(ids))

    def remaining(self, root: bytes) -> dict[int, bytes]:
        """Return the paths of all the photos, gone ones too, that were last seen in a folder."""
        sql = f"""SELECT id, path FROM photos
                  WHERE state IN ({PRESENT}, {OFFLINE}, {GONE}) AND path > ? AND path < ?"""
        return dict(self._db.rows(sql, *span(root)))

    def _traces(self, column: str, values: Iterable[int]) -> list[Trace]:
        sql = f"""SELECT id, path, state, fingerprint, digest, {SUPERSEDED}, {STAMP} FROM photos
                  WHERE {column} {AMONG} ORDER BY id DESC"""
        return [
            Trace._make((*row[:6], Stamp(*row[6:]))) for row in self._db.stream(sql, listed(values))
        ]

    def _places(self, paths: Iterable[bytes]) -> dict[bytes, Row]:
        homes = {path: folder_of(path) for path in paths}
        ids, places = self._folders.ids(homes.values()), {}
        for path, home in homes.items():
            places[path] = ids[home], path, (name := _name(path)), *shots.shot_of(home, name)
        return places


def _name(path: bytes) -> str:
    return folded(readable(os.fsdecode(path.rpartition(b"/")[2])))
