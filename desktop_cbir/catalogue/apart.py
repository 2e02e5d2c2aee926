"""The photos that look like copies, and that the user has said are not."""

from collections import defaultdict
from collections.abc import Iterable

from desktop_cbir.catalogue.database import Database


class KeptApart:
    """The photos of one step in the journal differ from each other, unless it is undone."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def add(self, step: int, photos: Iterable[int]) -> None:
        """Keep photos apart, within the step's transaction."""
        self._db.many("INSERT OR IGNORE INTO kept_apart VALUES (?, ?)", ((step, p) for p in photos))

    def steps(self) -> defaultdict[int, set[int]]:
        """Return the steps that name each photo."""
        sql = """SELECT photo, step FROM kept_apart LEFT JOIN steps ON steps.id = step
                 WHERE coalesce(steps.state, 'done') = 'done'"""
        found = defaultdict[int, set[int]](set)
        for photo, step in self._db.stream(sql):
            found[photo].add(step)
        return found
