"""The stars that the user gave, beside those that the photos' files hold.

They are stored as a label with no name, so they follow a photo, and are undone, as its tags are.
"""

from collections.abc import Iterable, Mapping

from desktop_cbir.base.arrays import Ints
from desktop_cbir.catalogue.database import AMONG, Database, listed
from desktop_cbir.catalogue.labels import STARS, Change, Edit, Labels

# The label's state is a number or `_UNRATED`. It ends in `_CONTESTED` once another program has
# changed the files' rating before the user's was written to them.
_UNRATED, _CONTESTED = "unrated", "?"
_NUMBER = f"CAST(nullif(rtrim(state, '{_CONTESTED}'), '{_UNRATED}') AS INTEGER)"
_OWN = f"FROM labels WHERE labels.photo = photos.id AND tag = '{STARS}'"
# The rating that the library shows, in a query on `photos` and `facts`.
SHOWN_RATING = f"iif(EXISTS (SELECT 1 {_OWN}), (SELECT {_NUMBER} {_OWN}), rating)"
AT_LEAST = f"""SELECT photo FROM labels WHERE tag = '{STARS}' AND {_NUMBER} >= ? UNION
               SELECT photo FROM facts WHERE rating >= ?
               AND photo NOT IN (SELECT photo FROM labels WHERE tag = '{STARS}')"""


def _state(stars: int | None) -> str:
    return _UNRATED if stars is None else str(stars)


class Ratings:
    """Call the writes within a transaction."""

    def __init__(self, database: Database, labels: Labels) -> None:
        self._db, self._labels = database, labels

    def set(self, stars: Mapping[int, int]) -> Change:
        """Rate photos. What their files said is noted first, for an undo to go back to."""
        for photo in stars.keys() - self.own(stars).keys():
            self._labels.write([Edit(photo, STARS, None, _state(self.in_files(photo)[0]))])
        before = self._labels.states(stars)
        return self._labels.write(
            Edit(p, STARS, before[p][STARS], str(n)) for p, n in stars.items()
        )

    def own(self, photos: Iterable[int]) -> dict[int, int | None]:
        """Return the stars of those photos that the user has rated."""
        sql = f"SELECT photo, {_NUMBER} FROM labels WHERE photo {AMONG} AND +tag = '{STARS}'"
        return dict(self._db.rows(sql, listed(photos)))

    def in_files(self, photo: int) -> tuple[int | None, bool]:
        """Return what a photo's files said at the last scan, and whether that was a sidecar."""
        sql = "SELECT rating, is_rated_beside FROM facts WHERE photo = ?"
        return next(
            ((stars, bool(flag)) for stars, flag in self._db.rows(sql, photo)), (None, False)
        )

    def is_contested(self, photo: int) -> bool:
        """Return whether another program rated a photo while the user's stars were unwritten."""
        return self._labels.states([photo])[photo].get(STARS, "").endswith(_CONTESTED)

    def unwritten(self, inside: str) -> Ints:
        """Return the present photos whose files lack their stars. `inside` is SQL."""
        own = f"SELECT photo AS id, {_NUMBER} AS stars FROM labels WHERE tag = '{STARS}'"
        sql = f"""SELECT id FROM ({own}) CROSS JOIN photos USING (id) LEFT JOIN facts ON photo = id
                  WHERE coalesce(stars, 0) != coalesce(rating, 0) AND +state = 0 AND +{inside}"""
        return self._db.columns("id", sql)[0]

    def follow(self, photo: int, stars: int | None, is_beside: bool) -> None:
        """Take in what a photo's files say now, before that is stored.

        Another program's change stands if the files had the user's stars. A lost sidecar is none.
        """
        if stars is None or photo not in (own := self.own([photo])):
            return
        before, was_beside = self.in_files(photo)
        state = self._labels.states([photo])[photo][STARS]
        if stars == own[photo] or (stars != before and is_beside >= was_beside):
            is_taken = stars == own[photo] or (own[photo] or 0) == (before or 0)
            new = str(stars) if is_taken else _state(own[photo]) + _CONTESTED
            self._labels.write([Edit(photo, STARS, state, new)])

    def record_written(self, photo: int, stars: int) -> None:
        """Note that this program has put a photo's stars into its sidecar."""
        self._db.rows(
            """INSERT INTO facts (photo, rating, is_rated_beside) VALUES (?1, ?2, 1)
               ON CONFLICT DO UPDATE SET rating = ?2, is_rated_beside = 1""",
            *(photo, stars),
        )
        # A new sidecar that is lost before the next scan would leave that scan no change to see.
        sql = "UPDATE photos SET stages = json_remove(stages, '$.sidecars') WHERE id = ?"
        self._db.rows(sql, photo)
