"""The boxes of tags: where the user drew one or named a face, or where a search saw the thing."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import astuple
from typing import NamedTuple

from desktop_cbir.base.arrays import Ints
from desktop_cbir.base.boxes import Place
from desktop_cbir.catalogue.database import AMONG, Database, listed
from desktop_cbir.records import Box

_EDGES = "box_left, box_top, box_right, box_bottom"
_COUNTING = """FROM sightings JOIN photos USING (picture)
               JOIN tags ON tags.photo = photos.id AND tags.tag = sightings.tag
               LEFT JOIN steps ON steps.id = step WHERE coalesce(steps.state, 'done') = 'done'
               AND (box_left NOT NULL OR sightings.photo = photos.id)"""


class Naming(NamedTuple):
    """A step that gave a tag to the face at a place in a photo, or with None took it off."""

    step: int
    photo: int
    tag: str
    place: Place | None


class Sightings:
    """A box belongs to a picture's pixels, so copies share it and a crop or a turn loses it.

    It counts while its step is not undone, and only for a photo that has the tag. A tag has one box
    in a picture: its newest.
    """

    def __init__(self, database: Database) -> None:
        self._db = database

    def add(
        self, step: int, tag: str, places: Mapping[int, Place | None], is_face: bool = False
    ) -> None:
        """Keep boxes by photo id, within the step's transaction. None takes a photo's box away."""
        sql = """INSERT OR IGNORE INTO sightings SELECT ?, picture, ?, id, ?, ?, ?, ?, ?, ?
                 FROM photos WHERE id = ? AND picture NOT NULL"""
        self._db.many(sql, ((tag, step, *_values(at), is_face, p) for p, at in places.items()))

    def take_faces_off(self, step: int, pairs: Iterable[tuple[int, str]]) -> None:
        """Take away the box of each (photo, tag) that was a face's name."""
        sql = """INSERT OR IGNORE INTO sightings (tag, picture, step, is_face, photo)
                 SELECT tag, picture, ?, 1, id FROM photos JOIN sightings USING (picture)
                 WHERE id = ? AND tag = ? AND is_face LIMIT 1"""
        self._db.many(sql, ((step, *pair) for pair in pairs))

    def by_tag(self, only: str | None = None) -> defaultdict[str, dict[int, Place]]:
        """Return the box on each photo, by tag and photo id."""
        sql = f"""SELECT sightings.tag, photos.id, seconds, {_EDGES} {_COUNTING}
                  AND coalesce(sightings.tag = ?, 1) ORDER BY step"""
        found: defaultdict[str, dict[int, Place]] = defaultdict(dict)
        for tag, photo, seconds, *edges in self._db.stream(sql, only):
            found[tag].pop(photo, None)
            found[tag] |= {} if edges[0] is None else {photo: Place(Box(*edges), seconds)}
        return found

    def faces(self, photos: Iterable[int] | Ints | None) -> list[Naming]:
        """Return the namings of faces in some photos, or in all, the oldest first."""
        only, ids = ("", []) if photos is None else (f"AND photos.id {AMONG}", [listed(photos)])
        sql = f"""SELECT step, photos.id, sightings.tag, seconds, {_EDGES} {_COUNTING}
                  AND is_face {only} ORDER BY step"""
        return [
            Naming(step, photo, tag, None if edges[0] is None else Place(Box(*edges), seconds))
            for step, photo, tag, seconds, *edges in self._db.rows(sql, *ids)
        ]

    def has_faces(self, tag: str) -> bool:
        """Return whether a face was ever named with a tag."""
        return bool(self._db.value("SELECT 1 FROM sightings WHERE tag = ? AND is_face", tag))


def _values(place: Place | None) -> list[float | None]:
    return [*(round(e, 4) for e in astuple(place.box)), place.seconds] if place else [None] * 5
