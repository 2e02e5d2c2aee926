"""Which photo each sidecar is for, so that one which was left behind is not read for another."""

import json
import os
from collections.abc import Container, Iterable, Mapping, Sequence
from contextlib import suppress

from desktop_cbir.catalogue.database import Database
from desktop_cbir.catalogue.scopes import GONE, OFFLINE, span
from desktop_cbir.media.keywords import Keywords, levels
from desktop_cbir.media.shots import RAW
from desktop_cbir.media.sidecars import SidecarFile, identify, read_keywords

FOREIGN_SIDECAR = (
    "The sidecar beside it was written for another photo, or for the one that had this name "
    "before. Give the sidecar that photo's name, or accept it for this one."
)
_MOST_OWNERS = 8
_IS_A_COPY = """(owner.id = me.id OR owner.heir = me.id OR owner.digest = me.digest
    OR coalesce(owner.family, owner.id) = coalesce(me.family, me.id)
    OR (owner.picture = me.picture AND owner.extras = me.extras AND owner.taken IS me.taken))"""
# The other files of a shot can use its sidecar too, and one that was made from it inherits it.
_IS_RELATED = f"""({_IS_A_COPY} OR (owner.stack = me.stack AND owner.path != me.path AND (
    owner.state < {GONE} OR coalesce(owner.taken = me.taken, owner.role = {RAW}))))"""


class SidecarOwners:
    """Call the writes within a transaction."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def record(self, photo: int, files: Iterable[SidecarFile], keywords: Keywords) -> None:
        """Note that these sidecars, which hold these keywords, are a photo's."""
        words = json.dumps(sorted({*keywords.flat, *keywords.paths}))
        rows = ((photo, os.fsencode(path), digest, date, words) for path, digest, date in files)
        self._db.many("REPLACE INTO sidecar_owners VALUES (?, ?, ?, ?, ?, 1)", rows)

    def record_left(self, owner: int, photo: int, file: SidecarFile) -> None:
        """Note an unknown sidecar that its owner left beside a photo, unless the tags disagree."""
        sql = "SELECT 1 FROM sidecar_owners WHERE digest = ? AND modified = ?"
        is_known = self._db.value(sql, file.digest, file.modified)
        if not (is_known or _words(file) & self._tags(photo) - self._tags(owner)):
            self.record(owner, [file], read_keywords([file.path])[0])

    def record_foreign(self, photo: int, files: Iterable[SidecarFile]) -> None:
        """Note which sidecars beside a photo are not its own, once it is settled which it is."""
        sql = """INSERT OR IGNORE INTO foreign_sidecars
                 SELECT id, ?, ? FROM photos WHERE id = ? AND NOT newcomer"""
        self._db.many(sql, ((os.fsencode(path), digest, photo) for path, digest, _ in files))

    def forget_foreign(self, photo: int) -> None:
        """Have the sidecars that were refused for a photo weighed again."""
        self._db.rows("DELETE FROM foreign_sidecars WHERE photo = ?", photo)

    def accept(self, photo: int, paths: Sequence[str]) -> None:
        """Take the user's word that these sidecars are a photo's."""
        self.forget_foreign(photo)
        self.record(photo, identify(paths), read_keywords(paths)[0])

    def forget(self, files: Iterable[SidecarFile]) -> None:
        """Forget the states of sidecars that were overwritten, and so cannot turn up elsewhere."""
        sql = "DELETE FROM sidecar_owners WHERE path = ? AND digest = ? AND modified = ?"
        self._db.many(sql, ((os.fsencode(path), digest, date) for path, digest, date in files))

    def hand_over(self, heirs: Mapping[int, int]) -> None:
        """Give each photo's sidecars to the one that it has proved to be."""
        sql = "UPDATE OR REPLACE sidecar_owners SET photo = ?2 WHERE photo = ?1"
        self._db.many(sql, heirs.items())

    def note_absences(
        self, root: bytes, present: Container[bytes], unseen: Iterable[bytes]
    ) -> None:
        """Note which of a folder's sidecars have left, so that their names are free again.

        Nothing is known of those in the `unseen` subfolders.
        """
        sql = f"""SELECT sidecar_owners.rowid, sidecar_owners.path FROM sidecar_owners
                  LEFT JOIN photos ON id = photo WHERE is_there AND state IS NOT {OFFLINE}
                  AND sidecar_owners.path > ? AND sidecar_owners.path < ?"""
        refused = "SELECT path, path FROM foreign_sidecars WHERE path > ? AND path < ?"
        folders = tuple(unseen)
        for query, update in (
            (sql, "UPDATE sidecar_owners SET is_there = 0 WHERE rowid = ?"),
            (refused, "UPDATE OR REPLACE foreign_sidecars SET path = x'' WHERE path = ?"),
        ):
            rows = self._db.rows(query, *span(root))
            self._db.many(
                update, ([key] for key, at in rows if not (at in present or at.startswith(folders)))
            )

    def own(self, photo: int, paths: Sequence[str]) -> list[str]:
        """Return the sidecars that are named for a photo, less those that are another's."""
        sql = "SELECT 1 FROM sidecar_owners WHERE photo = ? AND digest = ?"
        foreign = {
            file.path
            for file in identify(paths)
            if not self._db.value(sql, photo, file.digest)
            and (
                self._was_foreign(photo, file)
                or self._is_anothers_file(photo, file)
                or self._has_anothers_words(photo, file)
            )
        }
        return [path for path in paths if path not in foreign]

    def _was_foreign(self, photo: int, file: SidecarFile) -> bool:
        """Return whether it was refused before: at this path, or for this photo or a copy of it.

        An unread file may prove to be a copy, so it waits. A change that leaves the sidecar without
        keywords says nothing new.
        """
        sql = f"""SELECT 1 FROM foreign_sidecars AS seen
                  JOIN photos AS owner ON owner.id = seen.photo
                  JOIN photos AS me ON me.id = ? WHERE seen.digest = ?
                  AND (me.digest IS NULL OR {_IS_A_COPY}) LIMIT 1"""
        if self._db.value(sql, photo, file.digest):
            return True
        sql = "SELECT photo, digest FROM foreign_sidecars WHERE path = ?"
        if not (refusals := self._db.rows(sql, os.fsencode(file.path))):
            return False
        words = _words(file)
        if any(digest == file.digest for _, digest in refusals):
            return not words or not words <= self._tags(photo)
        return not words and any(other == photo for other, _ in refusals)

    def _is_anothers_file(self, photo: int, file: SidecarFile) -> bool:
        """Return whether this very file was another photo's, which now lacks it.

        One that was renamed is free, if the user has taken all its keywords off that photo.
        """
        here = os.fsencode(file.path)
        sql = f"""SELECT seen.path, owner.id, owner.state < {GONE} AND owner.folder = me.folder,
                      owner.sidecars, {_IS_RELATED}
                  FROM (SELECT * FROM sidecar_owners
                        WHERE path = ?2 AND +digest = ?3 AND modified = ?4
                        UNION SELECT * FROM (SELECT * FROM sidecar_owners
                            WHERE digest = ?3 AND modified = ?4 LIMIT {_MOST_OWNERS})) AS seen
                  JOIN photos AS owner ON owner.id = seen.photo JOIN photos AS me ON me.id = ?1"""
        seen = self._db.rows(sql, photo, here, file.digest, file.modified)
        if any(is_related for *_, is_related in seen):
            return False
        for path, _, is_neighbour, sidecars, _ in seen:
            if _is_same_file(path, here):
                return not (is_neighbour and _lists(sidecars, here))
        owners = [owner for path, owner, *_ in seen if not _is_still_at(path, file)]
        words = _words(file) if owners else set()
        return any(words & self._tags(owner) or not words for owner in owners)

    def _has_anothers_words(self, photo: int, file: SidecarFile) -> bool:
        """Return whether a changed sidecar says more of its name's last owner than of the photo."""
        sql = f"""SELECT keywords, owner.state < {GONE} AND owner.folder = me.folder,
                      owner.sidecars, {_IS_RELATED}
                  FROM sidecar_owners AS seen LEFT JOIN photos AS owner ON owner.id = seen.photo
                  JOIN photos AS me ON me.id = ? WHERE seen.path = ? AND is_there
                  ORDER BY seen.rowid DESC LIMIT 1"""
        path = os.fsencode(file.path)
        for keywords, is_neighbour, sidecars, is_related in self._db.rows(sql, photo, path):
            if is_related or (is_neighbour and _lists(sidecars, path)):
                return False
            found, theirs, own = _words(file), {*levels(json.loads(keywords))}, self._tags(photo)
            return bool(found & theirs - own) and len(found ^ theirs) < len(found ^ own)
        return False

    def _tags(self, photo: int) -> set[str]:
        """Return every level of a photo's tags."""
        rows = self._db.rows("SELECT tag FROM tags WHERE photo = ?", photo)
        return {*levels(tag for (tag,) in rows)}


def _words(file: SidecarFile) -> set[str]:
    keywords = read_keywords([file.path])[0]
    return {*levels(keywords.flat + keywords.paths)}


def _lists(sidecars: bytes, path: bytes) -> bool:
    """Return whether a photo's stamp names a sidecar: two photos then share it."""
    return os.path.basename(path) in sidecars.split(b"/")[:-1:3]


def _is_still_at(path: bytes, file: SidecarFile) -> bool:
    return any(there[1:] == file[1:] for there in identify([os.fsdecode(path)]))


def _is_same_file(one: bytes, other: bytes) -> bool:
    with suppress(OSError):
        return os.path.samefile(one, other)
    return False
