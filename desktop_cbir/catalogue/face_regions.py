"""The named faces that photos' files hold. Call the writes within a transaction."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import astuple
from typing import NamedTuple

from desktop_cbir.base.arrays import Ints
from desktop_cbir.catalogue.database import AMONG, Database, listed
from desktop_cbir.catalogue.scopes import GONE
from desktop_cbir.media.face_regions import FaceNames, FileRegion, Region
from desktop_cbir.media.shots import EDITED
from desktop_cbir.records import Box

_REGION = "name, box_left, box_top, box_right, box_bottom"
_NOWHERE, _INSIDE, _BESIDE = range(3)
# The step of a region that this program wrote, and the picture of one that fits none.
OURS, _UNFIT = -1, 0


class StoredRegion(NamedTuple):
    """A region that was first seen after the journal's `step`. It may no longer fit the picture."""

    region: Region
    step: int
    fits: bool
    is_beside: bool


class FaceRegions:
    """A region belongs to the picture on which it was first seen.

    Many programs crop or turn a photo and leave its regions as they were. Those could then lie on
    other faces, so they name none. To notice that, a region is remembered after it has gone.
    """

    def __init__(self, database: Database) -> None:
        self._db = database

    def of(self, photos: Iterable[int] | Ints | None) -> defaultdict[int, list[StoredRegion]]:
        """Return the regions that some photos' files hold now, or those of all."""
        only, ids = ("", []) if photos is None else (f"AND photo {AMONG}", [listed(photos)])
        sql = f"""SELECT photo, step, picture IS (SELECT picture FROM photos WHERE id = photo),
                  source = {_BESIDE}, {_REGION} FROM face_regions WHERE source {only}"""
        found = defaultdict(list)
        for photo, step, fits, is_beside, name, *edges in self._db.rows(sql, *ids):
            found[photo].append(StoredRegion(Region(name, Box(*edges)), step, fits, is_beside))
        return found

    def record(self, photo: int, regions: Sequence[FileRegion]) -> None:
        """Store the regions that were read from a photo's files."""
        read = {_row(each.region): each for each in regions}
        sql = f"SELECT {_REGION} FROM face_regions WHERE photo = ? AND source"
        is_changed = set(self._db.rows(sql, photo)) != read.keys()
        self._db.rows(f"UPDATE face_regions SET source = {_NOWHERE} WHERE photo = ?", photo)
        for row, (_, fits, is_beside) in read.items():
            step = self._db.value("SELECT coalesce(max(id), 0) FROM steps")
            picture = self._first_seen_on(photo, row) if fits else _UNFIT
            self._add(photo, row, picture, step, is_beside)
        if is_changed:
            sql = """UPDATE folders SET photo_revision = photo_revision + 1
                     WHERE id = (SELECT folder FROM photos WHERE id = ?)"""
            self._db.rows(sql, photo)

    def record_written(self, photo: int, faces: FaceNames, is_beside: bool) -> None:
        """Note what this program has just written into a photo's sidecars, or into its file."""
        sql = (
            f"UPDATE face_regions SET source = {_NOWHERE} WHERE (photo, {_REGION}) = (?{', ?' * 5})"
        )
        for each in self.of([photo])[photo]:
            if each.is_beside == is_beside and faces.drops(each.region):
                self._db.rows(sql, photo, *_row(each.region))
        for region in faces.own:
            self._add(photo, _row(region), self._picture(photo), OURS, is_beside)

    def hand_over(self, new: int, old: int) -> None:
        """Give a newcomer's regions to the older photo that its file has proved to be."""
        self._db.rows(f"UPDATE face_regions SET source = {_NOWHERE} WHERE photo = ?", old)
        sql = f"""INSERT INTO face_regions SELECT ?, {_REGION}, picture, step, source
                  FROM face_regions WHERE photo = ? AND source
                  ON CONFLICT DO UPDATE SET source = excluded.source"""
        self._db.rows(sql, old, new)
        self._db.rows("DELETE FROM face_regions WHERE photo = ?", new)

    def _add(
        self, photo: int, row: Sequence[object], picture: int | None, step: int, is_beside: bool
    ) -> None:
        sql = f"""INSERT INTO face_regions VALUES (?{", ?" * 8})
                  ON CONFLICT DO UPDATE SET source = excluded.source"""
        self._db.rows(sql, photo, *row, picture, step, _BESIDE if is_beside else _INSIDE)

    def _first_seen_on(self, photo: int, row: Sequence[object]) -> int | None:
        """Return a region's picture. It may have been copied from another photo into an edit.

        That other photo has the very same region, and is gone, or had it from this program, or was
        taken in the same second. A shot's unedited files, such as its RAW file, are no such case.
        """
        sql = f"""SELECT region.picture FROM face_regions AS region
                  JOIN photos AS other ON other.id = photo JOIN photos AS own ON own.id = ?
                  WHERE (region.{_REGION}) = (?, ?, ?, ?, ?) AND region.picture != {_UNFIT}
                  AND (other.state = {GONE} OR step = {OURS} OR other.taken = own.taken)
                  AND NOT (other.stack = own.stack AND other.state != {GONE}
                           AND {EDITED} NOT IN (other.role, own.role))"""
        earlier, now = [each for (each,) in self._db.rows(sql, photo, *row)], self._picture(photo)
        return earlier[0] if earlier and now not in earlier else now

    def _picture(self, photo: int) -> int | None:
        picture: int | None = self._db.value("SELECT picture FROM photos WHERE id = ?", photo)
        return picture


def _row(region: Region) -> tuple[object, ...]:
    return region.name, *(round(edge, 4) for edge in astuple(region.box))
