"""The boxes of tags: where the user drew one or named a face, or where a search saw the thing."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import astuple

from desktop_cbir.base.arrays import Ints
from desktop_cbir.base.boxes import Place
from desktop_cbir.catalogue.database import AMONG, Database, listed
from desktop_cbir.records import Box

_EDGES = "box_left, box_top, box_right, box_bottom"
_COUNTING = """FROM sightings JOIN photos USING (picture)
               JOIN tags ON tags.photo = photos.id AND tags.tag = sightings.tag
               LEFT JOIN steps ON steps.id = step WHERE coalesce(steps.state, 'done') = 'done'"""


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
        """Keep boxes by photo id, within the step's transaction. None takes an earlier one away."""
        sql = """INSERT OR IGNORE INTO sightings SELECT ?, picture, ?, ?, ?, ?, ?, ?, ?
                 FROM photos WHERE id = ? AND picture NOT NULL"""
        rows = (
            (
                tag,
                step,
                *((*astuple(place.box), place.seconds) if place else [None] * 5),
                is_face,
                p,
            )
            for p, place in places.items()
        )
        self._db.many(sql, rows)

    def by_tag(self, only: str | None = None) -> defaultdict[str, dict[int, Place]]:
        """Return the box on each photo, by tag and photo id."""
        sql = f"""SELECT sightings.tag, photos.id, seconds, {_EDGES} {_COUNTING}
                  AND coalesce(sightings.tag = ?, 1) ORDER BY step"""
        found: defaultdict[str, dict[int, Place]] = defaultdict(dict)
        for tag, photo, seconds, *edges in self._db.stream(sql, only):
            found[tag].pop(photo, None)
            found[tag] |= {} if edges[0] is None else {photo: Place(Box(*edges), seconds)}
        return found

    def faces(self, photos: Iterable[int] | Ints | None) -> list[tuple[int, str, Place | None]]:
        """Return each (photo, tag, place) at which a face was named, the oldest first."""
        only, ids = ("", []) if photos is None else (f"AND photos.id {AMONG}", [listed(photos)])
        sql = f"""SELECT photos.id, sightings.tag, seconds, {_EDGES} {_COUNTING}
                  AND is_face {only} ORDER BY step"""
        return [
            (photo, tag, None if edges[0] is None else Place(Box(*edges), seconds))
            for photo, tag, seconds, *edges in self._db.rows(sql, *ids)
        ]

    def has_faces(self, tag: str) -> bool:
        """Return whether a face was ever named with a tag."""
        return bool(self._db.value("SELECT 1 FROM sightings WHERE tag = ? AND is_face", tag))
