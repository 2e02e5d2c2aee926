"""Everything that can be rebuilt, keyed by content. What fails its checksum counts as absent."""

import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from desktop_cbir.base.arrays import Floats, Ints
from desktop_cbir.catalogue.cache_file import CacheFile, healing
from desktop_cbir.catalogue.database import AMONG, listed
from desktop_cbir.catalogue.ocr import OcrTexts
from desktop_cbir.catalogue.vectors import Vectors
from desktop_cbir.media.formats import content_key

_MOMENTS = "moments"


def frame_keys(picture: int, count: int) -> list[int]:
    """Return the pictures that a video's frames are stored as. The first is the video's own."""
    return [picture, *(content_key(b"%d frame %d" % (picture, n)) for n in range(1, count))]


def close_up_kind(channel: str, box: object = "") -> str:
    """Return the kind of item that holds a channel's vectors of one close-up of a picture."""
    return f"{channel} in {box}"


def _is_sound(content: object, checksum: int | None) -> bool:
    """Format 1 stored no checksum."""
    return isinstance(content, bytes) and checksum in (None, zlib.crc32(content))


class Cache:
    """Thumbnails and vectors by picture, and other items by kind and key."""

    def __init__(self, folder: Path, note_damage: Callable[[str], None]) -> None:
        self.file = CacheFile(folder / "cache.sqlite", note_damage)
        self.vectors = Vectors(self.file)
        self.ocr = OcrTexts(self.file)

    def close(self) -> None:
        """Release the files."""
        self.file.close()

    @healing
    def thumbnail(self, picture: int) -> bytes | None:
        """Return a picture's small JPEG."""
        sql = """SELECT jpeg, checksum FROM thumbnail_versions LEFT JOIN thumbnails USING (picture)
                 WHERE picture = ?"""
        for jpeg, checksum in self.file.db.rows(sql, picture):
            if _is_sound(jpeg, checksum):
                return bytes(jpeg)
            self.file.db.rows("DELETE FROM thumbnail_versions WHERE picture = ?", picture)
        return None

    @healing
    def thumbnailed(self, version: int) -> Ints:
        """Return the pictures that have a thumbnail of this version."""
        sql = "SELECT picture FROM thumbnail_versions WHERE version = ?"
        return self.file.db.columns("picture", sql, version)[0]

    @healing
    def add_thumbnails(self, thumbnails: Mapping[int, bytes], version: int) -> None:
        """Store small JPEGs by picture."""
        db = self.file.db
        with db.transaction():
            db.many("REPLACE INTO thumbnails VALUES (?, ?)", thumbnails.items())
            rows = ((picture, version, zlib.crc32(jpeg)) for picture, jpeg in thumbnails.items())
            db.many("REPLACE INTO thumbnail_versions VALUES (?, ?, ?)", rows)

    @healing
    def keys(self, kind: str) -> Ints:
        """Return the keys under which items of one kind are stored."""
        return self.file.db.columns("key", "SELECT key FROM items WHERE kind = ?", kind)[0]

    def items(self, kind: str, keys: Iterable[int] | Ints) -> dict[int, bytes]:
        """Return those of the items that are stored."""
        return self._items(kind, listed(keys))

    @healing
    def add_items(self, kind: str, items: Mapping[int, bytes]) -> None:
        """Store items by key."""
        with self.file.db.transaction():
            rows = ((kind, key, content, zlib.crc32(content)) for key, content in items.items())
            self.file.db.many("REPLACE INTO items VALUES (?, ?, ?, ?)", rows)

    def moments(self, pictures: Ints) -> dict[int, Floats]:
        """Return the seconds of the stored frames of the videos among some pictures."""
        videos = self.keys(_MOMENTS)
        stored = self.items(_MOMENTS, videos[np.isin(videos, pictures)]) if len(videos) else {}
        return {picture: np.frombuffer(content, "<f8") for picture, content in stored.items()}

    def add_moments(self, moments: Mapping[int, Sequence[float]]) -> None:
        """Store the seconds of videos' frames."""
        self.add_items(_MOMENTS, {p: np.array(at, "<f8").tobytes() for p, at in moments.items()})

    @healing
    def clear(self, pictures: Ints | None = None) -> None:
        """Forget these pictures, or everything, and give the space back."""
        db = self.file.db
        pictures = None if pictures is None else self._with_frames(pictures)
        with db.transaction():
            self.vectors.drop(pictures)
            keys = {"thumbnails": "picture", "thumbnail_versions": "picture", "items": "key"}
            keys |= {"writing": "rowid", "writing_versions": "picture"}
            for table, column in keys.items():
                if pictures is None:
                    db.rows(f"DELETE FROM {table}")
                else:
                    db.rows(f"DELETE FROM {table} WHERE {column} {AMONG}", listed(pictures))
        self.vectors.delete_unused_files()
        db.shrink()

    @healing
    def drop_model(self, name: str, but: Ints) -> None:
        """Forget what any build of a model made of all pictures `but` these, and free the space."""
        db, kept = self.file.db, self._with_frames(but)
        sql = "SELECT descriptor FROM vector_files WHERE descriptor GLOB ? || '-*'"
        for (key,) in db.rows(sql, name):
            self.vectors.drop(np.setdiff1d(self.vectors.described(key), kept), [key])
        with db.connection():
            db.rows("PRAGMA secure_delete = ON")  # Some of these items show faces.
            sql = f"DELETE FROM items WHERE (kind GLOB ? OR kind GLOB ?) AND key NOT {AMONG}"
            db.rows(sql, close_up_kind(f"{name}-*", "*"), f"bags {name}-*", listed(kept))
        self.vectors.delete_unused_files()
        db.shrink()

    def _with_frames(self, pictures: Ints) -> Ints:
        frames = (frame_keys(key, len(at)) for key, at in self.moments(pictures).items())
        return np.concatenate([pictures, *frames])

    @healing
    def _items(self, kind: str, keys: str) -> dict[int, bytes]:
        sql = f"SELECT key, content, checksum FROM items WHERE kind = ? AND key {AMONG}"
        rows = self.file.db.rows(sql, kind, keys)
        sound = {key: content for key, content, checksum in rows if _is_sound(content, checksum)}
        if damaged := [key for key, _, _ in rows if key not in sound]:
            self.file.db.rows(
                f"DELETE FROM items WHERE kind = ? AND key {AMONG}", kind, listed(damaged)
            )
        return sound
