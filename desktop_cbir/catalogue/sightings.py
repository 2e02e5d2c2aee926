"""Where searches saw the things that their matches were then tagged with."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import astuple

from desktop_cbir.catalogue.database import Database
from desktop_cbir.records import Box


class Sightings:
    """A box belongs to a picture's pixels, so copies share it and a crop or a turn loses it.

    It counts while its step is not undone, and only for a photo that has the tag.
    """

    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, step: int, tag: str, boxes: Mapping[int, Box]) -> None:
        """Keep boxes, given by photo id, within the transaction of the step that tags them."""
        sql = """INSERT OR IGNORE INTO sightings
                 SELECT ?, picture, ?, ?, ?, ?, ? FROM photos WHERE id = ? AND picture NOT NULL"""
        self._db.many(sql, ((tag, step, *astuple(box), photo) for photo, box in boxes.items()))

    def copy(self, old: str, new: str) -> None:
        """Give a tag's new name, and the names below it, the boxes of the old ones."""
        sql = """INSERT OR IGNORE INTO sightings
                 SELECT ?2 || substr(tag, length(?1) + 1), picture, step,
                        box_left, box_top, box_right, box_bottom
                 FROM sightings WHERE tag = ?1 OR (tag > ?1 || '|' AND tag < ?1 || '}')"""
        self._db.rows(sql, old, new)

    def by_tag(self, only: str | None = None) -> defaultdict[str, dict[int, Box]]:
        """Return the newest box on each photo, by tag and photo id."""
        sql = """SELECT sightings.tag, photos.id, box_left, box_top, box_right, box_bottom
                 FROM sightings JOIN photos USING (picture)
                 JOIN tags ON tags.photo = photos.id AND tags.tag = sightings.tag
                 LEFT JOIN steps ON steps.id = step
                 WHERE coalesce(steps.state, 'done') = 'done' AND coalesce(sightings.tag = ?, 1)
                 ORDER BY step"""
        found: defaultdict[str, dict[int, Box]] = defaultdict(dict)
        for tag, photo, *edges in self._db.stream(sql, only):
            found[tag][photo] = Box(*edges)
        return found
