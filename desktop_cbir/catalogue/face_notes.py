"""What the user has said of faces without naming them."""

from collections.abc import Iterable
from dataclasses import astuple
from typing import NamedTuple

from desktop_cbir.base.boxes import Place
from desktop_cbir.catalogue.database import Database
from desktop_cbir.records import Box

# A stranger's face is hidden, or shown again. The step that takes faces out of a group also notes
# a few that are left in it, to know later whose group that was.
HIDDEN, SHOWN, TAKEN_OUT, LEFT = "hidden", "shown", "taken out", "left"


class FaceNote(NamedTuple):
    """A note on the face at a place in a photo, and the step of the journal that made it."""

    step: int
    note: str
    photo: int
    place: Place


class FaceNotes:
    """A note belongs to a picture's pixels, and counts while its step is not undone."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, step: int, note: str, faces: Iterable[tuple[int, Place]]) -> None:
        """Keep a note on faces, given by photo id, within the step's transaction."""
        sql = """INSERT INTO face_notes SELECT ?, ?, picture, ?, ?, ?, ?, ? FROM photos
                 WHERE id = ? AND picture NOT NULL"""
        rows = ((step, note, *astuple(box), seconds, photo) for photo, (box, seconds) in faces)
        self._db.many(sql, rows)

    def any(self, note: str) -> bool:
        """Return whether a note was ever made."""
        return bool(self._db.value("SELECT 1 FROM face_notes WHERE note = ? LIMIT 1", note))

    def all(self) -> list[FaceNote]:
        """Return the notes that count, the oldest first."""
        sql = """SELECT step, note, photos.id, seconds, box_left, box_top, box_right, box_bottom
                 FROM face_notes JOIN photos USING (picture) LEFT JOIN steps ON steps.id = step
                 WHERE coalesce(steps.state, 'done') = 'done' ORDER BY step"""
        return [
            FaceNote(step, note, photo, Place(Box(*edges), seconds))
            for step, note, photo, seconds, *edges in self._db.rows(sql)
        ]
