"""Vectors on disk: one file for each descriptor version, a byte for each value, mapped to read."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from desktop_cbir.base.arrays import NO_ROWS, Floats, Ints, locate
from desktop_cbir.catalogue.database import AMONG, Database, listed
from desktop_cbir.learning.feedback.space import SCALE_BYTES, Packed, pack

_CHUNK = 16_384


class Vectors:
    """Rows are appended and synced before the database names them, so a crash leaves no hole."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def state(self, descriptor: str) -> tuple[str, int, int] | None:
        """Return (file, length, count), which changes whenever the vectors do."""
        sql = "SELECT file, length, count FROM vector_files WHERE descriptor = ?"
        for file, length, count in self._db.rows(sql, descriptor):
            with suppress(OSError):  # A cleaning program may have removed or cut the file.
                if self._path(file).stat().st_size >= count * (length + SCALE_BYTES):
                    return file, length, count
        return None

    def pictures(self, descriptor: str) -> Ints:
        """Return the keys of the pictures that have a vector."""
        sql = "SELECT picture FROM slots WHERE descriptor = ?"
        return (
            self._db.columns("picture", sql, descriptor)[0] if self.state(descriptor) else NO_ROWS
        )

    def open(self, descriptor: str, pictures: Ints) -> tuple[Packed, Ints]:
        """Return all the rows, read-only, and each picture's row among them or -1."""
        sql = "SELECT picture, slot FROM slots WHERE descriptor = ? ORDER BY picture"
        keys, slots = self._db.columns("picture slot", sql, descriptor)
        state = self.state(descriptor)
        if state is None or len(keys) == 0:
            return np.zeros((0, 1 + SCALE_BYTES), np.int8), np.full(len(pictures), -1)
        file, length, count = state
        rows = np.memmap(self._path(file), np.int8, "r", shape=(count, length + SCALE_BYTES))
        places = locate(pictures, keys)
        return np.asarray(rows), np.where(places >= 0, slots[places], -1)

    def add(self, descriptor: str, vectors: Mapping[int, Floats]) -> None:
        """Store the vectors of the pictures that have none yet."""
        with self._db.transaction():
            length = len(next(iter(vectors.values())))
            state = self.state(descriptor)  # A file that has no rows does not know their length.
            file, _, count = (
                state if state and state[1] == length else self._start(descriptor, length)
            )
            sql = f"SELECT picture FROM slots WHERE descriptor = ? AND picture {AMONG}"
            stored = {key for (key,) in self._db.rows(sql, descriptor, listed(vectors))}
            if new := [picture for picture in vectors if picture not in stored]:
                rows = pack(np.stack([vectors[picture] for picture in new]))
                self._append(descriptor, file, count, new, rows)

    def keep_only(self, pictures: Ints) -> None:
        """Drop all other pictures' vectors, by copying these into new files."""
        with self._db.transaction():
            for (descriptor,) in self._db.rows("SELECT descriptor FROM vector_files"):
                rows, slots = self.open(descriptor, pictures)
                kept, slots = pictures[slots >= 0], slots[slots >= 0]
                file, _, _ = self._start(descriptor, rows.shape[1] - SCALE_BYTES)
                for at in range(0, len(kept), _CHUNK):
                    part = slice(at, at + _CHUNK)
                    self._append(descriptor, file, at, kept[part].tolist(), rows[slots[part]])
                del rows

    def delete_unused_files(self) -> None:
        """Remove the files that the database no longer names. Call it outside a transaction."""
        with self._db.transaction():
            current = {file for (file,) in self._db.rows("SELECT file FROM vector_files")}
            for path in self._db.path.parent.glob("*.vectors"):
                with suppress(PermissionError):  # Windows holds on to a file that is mapped.
                    if path.name not in current:
                        path.unlink()

    def _path(self, file: str) -> Path:
        return self._db.path.with_name(file)

    def _start(self, descriptor: str, length: int) -> tuple[str, int, int]:
        file = f"{descriptor}.{os.urandom(4).hex()}.vectors"
        self._path(file).touch()
        self._db.rows("DELETE FROM slots WHERE descriptor = ?", descriptor)
        self._db.rows("REPLACE INTO vector_files VALUES (?, ?, ?, 0)", descriptor, file, length)
        return file, length, 0

    def _append(self, descriptor: str, file: str, at: int, keys: list[int], rows: Packed) -> None:
        with self._path(file).open("r+b") as stream:
            stream.seek(at * rows.shape[1])
            stream.write(rows.tobytes())
            stream.flush()
            os.fsync(stream.fileno())
        slots = ((descriptor, picture, slot) for slot, picture in enumerate(keys, at))
        self._db.many("INSERT INTO slots VALUES (?, ?, ?)", slots)
        sql = "UPDATE vector_files SET count = ? WHERE descriptor = ?"
        self._db.rows(sql, at + len(keys), descriptor)
