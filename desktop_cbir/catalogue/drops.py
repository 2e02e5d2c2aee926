"""Tags that another program took out of a photo's file or sidecar. Write within a transaction."""

from collections.abc import Iterable

from desktop_cbir.catalogue.database import Database
from desktop_cbir.catalogue.scopes import GONE
from desktop_cbir.media.keywords import Keywords

FILE, SIDECAR = "file", "sidecar"


class Drops:
    """A drop is `lacking` until the tag is written there again, and `open` until the user decides.

    While it is lacking, the tag's leftovers in fields that the program does not know say nothing.
    An open one whose photo still has the tag is a conflict.
    """

    def __init__(self, database: Database) -> None:
        self._db = database

    def compare(self, photo: int, source: str, old: Keywords, new: Keywords | None) -> None:
        """Note what has left a source since it was last read or written, and what has returned."""
        if new is None or not old.lists or old.lists == new.lists:
            return
        sql = "DELETE FROM drops WHERE photo = ? AND source = ? AND tag = ?"
        returned = old.lost_since(new, self.lacking(photo, source))
        self._db.many(sql, ((photo, source, tag) for tag in returned))
        tags = (tag for (tag,) in self._db.rows("SELECT tag FROM tags WHERE photo = ?", photo))
        rows = ((photo, source, tag) for tag in new.lost_since(old, tags))
        self._db.many("REPLACE INTO drops VALUES (?, ?, ?, 1, 1)", rows)

    def lacking(self, photo: int, source: str) -> set[str]:
        """Return the tags that a source has lost."""
        sql = "SELECT tag FROM drops WHERE photo = ? AND source = ? AND lacking"
        return {tag for (tag,) in self._db.rows(sql, photo, source)}

    def undecided(self, photo: int) -> set[str]:
        """Return the tags on which the user has yet to decide."""
        sql = "SELECT tag FROM drops WHERE photo = ? AND open"
        return {tag for (tag,) in self._db.rows(sql, photo)}

    def conflicts(self, inside: str) -> list[tuple[int, str]]:
        """Return the photos and tags on which the user has yet to decide. `inside` is SQL."""
        sql = f"""SELECT photo, tag FROM (
                      SELECT DISTINCT photo, tag FROM drops CROSS JOIN tags USING (photo, tag)
                      WHERE open)
                  CROSS JOIN photos ON id = photo WHERE +state < {GONE} AND +{inside}
                  ORDER BY +path, tag"""
        return [(photo, tag) for photo, tag in self._db.rows(sql)]

    def close(self, pairs: Iterable[tuple[int, str]]) -> None:
        """Note that there is nothing left to decide."""
        self._db.many("UPDATE drops SET open = 0 WHERE photo = ? AND tag = ?", pairs)

    def written(self, photo: int, source: str, but: Iterable[str] = ()) -> None:
        """Note that this program has made a source say the photo's tags, all `but` some."""
        sql = "UPDATE drops SET lacking = 0 WHERE photo = ? AND source = ? AND tag = ?"
        self._db.many(sql, ((photo, source, t) for t in self.lacking(photo, source) - {*but}))
        sql = """DELETE FROM drops WHERE photo = ?1 AND NOT lacking
                 AND NOT (open AND tag IN (SELECT tag FROM tags WHERE photo = ?1))"""
        self._db.rows(sql, photo)
