"""Everything that can be rebuilt, keyed by content."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from desktop_cbir.base.arrays import Ints
from desktop_cbir.catalogue import schema
from desktop_cbir.catalogue.database import AMONG, Database, listed
from desktop_cbir.catalogue.vectors import Vectors


class Cache:
    """Thumbnails and vectors by picture, and other items by kind and key."""

    def __init__(self, folder: Path) -> None:
        self.database = self._db = Database(folder / "cache.sqlite", schema.CACHE, precious=False)
        self.vectors = Vectors(self._db)

    def close(self) -> None:
        """Release the files."""
        self._db.close()

    def thumbnail(self, picture: int) -> bytes | None:
        """Return a picture's small JPEG."""
        jpeg: bytes | None = self._db.value(
            "SELECT jpeg FROM thumbnails WHERE picture = ?", picture
        )
        return jpeg

    def add_thumbnails(self, thumbnails: Mapping[int, bytes]) -> None:
        """Store small JPEGs by picture."""
        with self._db.transaction():
            self._db.many("INSERT OR IGNORE INTO thumbnails VALUES (?, ?)", thumbnails.items())

    def keys(self, kind: str) -> Ints:
        """Return the keys under which items of one kind are stored."""
        return self._db.columns("key", "SELECT key FROM items WHERE kind = ?", kind)[0]

    def items(self, kind: str, keys: Iterable[int] | Ints) -> dict[int, bytes]:
        """Return those of the items that are stored."""
        sql = f"SELECT key, content FROM items WHERE kind = ? AND key {AMONG}"
        return dict(self._db.stream(sql, kind, listed(keys)))

    def add_items(self, kind: str, items: Mapping[int, bytes]) -> None:
        """Store items by key."""
        with self._db.transaction():
            rows = ((kind, key, content) for key, content in items.items())
            self._db.many("INSERT OR REPLACE INTO items VALUES (?, ?, ?)", rows)

    def clear(self, pictures: Ints | None = None) -> None:
        """Forget these pictures, or everything, and give the space back."""
        # One transaction, because a picture that has a vector is taken to have a thumbnail.
        with self._db.transaction():
            [stored] = self._db.columns("picture", "SELECT DISTINCT picture FROM slots")
            self.vectors.keep_only(np.setdiff1d(stored, stored if pictures is None else pictures))
            for table, column in ("thumbnails", "picture"), ("items", "key"):
                if pictures is None:
                    self._db.rows(f"DELETE FROM {table}")
                else:
                    self._db.rows(f"DELETE FROM {table} WHERE {column} {AMONG}", listed(pictures))
        self.vectors.delete_unused_files()
        self._db.shrink()
