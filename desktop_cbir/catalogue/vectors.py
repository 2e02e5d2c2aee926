"""Vectors on disk: one file for each channel of each model's version, mapped to read.

A picture has a bag of consecutive rows in a file. There may be any number of them, or none.
"""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from hashlib import shake_128
from pathlib import Path
from typing import NamedTuple

import numpy as np
import simsimd

from desktop_cbir.base.arrays import NO_ROWS, Ints, locate, runs
from desktop_cbir.base.threads import in_chunks
from desktop_cbir.catalogue.cache_file import CacheFile, healing
from desktop_cbir.catalogue.database import AMONG, listed
from desktop_cbir.vectors.codecs import SCALE_BYTES, Packed

_CHUNK, _CHECKED_AT_ONCE = 16_384, 4096
_MOST_ASKED_BY_KEY = 20_000


class VectorFile(NamedTuple):
    """A row is `length` bytes and a scale. The file may hold more than its committed `rows`."""

    name: str
    length: int
    rows: int


class Bags(NamedTuple):
    """Where some pictures' bags lie in `store`, which is all the rows of a `file`."""

    file: str
    store: Packed
    pictures: Ints
    starts: Ints
    sizes: Ints


class Vectors:
    """Rows are appended and synced before the database names them, so a crash leaves no hole.

    A bag is checked whenever it is opened or, if it has many rows, the first time. A damaged one is
    dropped, and indexing makes it again.
    """

    def __init__(self, file: CacheFile) -> None:
        self.file = file
        self._checked: dict[str, Ints] = {}

    @healing
    def state(self, channel: str) -> VectorFile | None:
        """Return a channel's file, if it has one that is whole."""
        sql = "SELECT file, length, count FROM vector_files WHERE descriptor = ?"
        for name, length, count in self.file.db.rows(sql, channel):
            with suppress(OSError, TypeError, ValueError):
                if self._path(name).stat().st_size >= count * (length + SCALE_BYTES):
                    return VectorFile(name, length, count)
            self.file.note_damage(f"The search index {name} is missing or cut short.")
        return None

    @healing
    def described(self, channel: str) -> Ints:
        """Return the pictures that have a bag, unchecked."""
        sql = "SELECT picture FROM bags WHERE descriptor = ?"
        return self.file.db.columns("picture", sql, channel)[0]

    @healing
    def open_bags(self, channel: str, pictures: Ints) -> Bags:
        """Return these pictures' bags, read-only. One that is not stored starts at -1."""
        bags = self._sound_bags(channel, pictures)
        places = locate(pictures, bags.pictures)
        starts, sizes = np.r_[bags.starts, -1][places], np.r_[bags.sizes, 0][places]
        return Bags(bags.file, bags.store, pictures, starts, sizes)

    @healing
    def add(self, channel: str, bags: Mapping[int, Packed]) -> None:
        """Store the bags of the pictures that have none yet."""
        db, length = self.file.db, next(iter(bags.values())).shape[1] - SCALE_BYTES
        with db.transaction():
            file = self.state(channel)
            if file is None or file.length != length:  # One with no rows does not know the length.
                file = self._start(channel, length)
            sql = f"SELECT picture FROM bags WHERE descriptor = ? AND picture {AMONG}"
            stored = {key for (key,) in db.rows(sql, channel, listed(bags))}
            if new := {picture: bag for picture, bag in bags.items() if picture not in stored}:
                sizes = np.array([len(bag) for bag in new.values()])
                self._append(channel, file, list(new), sizes, np.vstack(list(new.values())))

    def drop(self, pictures: Ints | None, channels: Iterable[str] | None = None) -> None:
        """Drop these pictures' bags, or all, in some channels or all. The rest get new files."""
        with self.file.db.transaction():
            known = [name for (name,) in self.file.db.rows("SELECT descriptor FROM vector_files")]
            for channel in known if channels is None else set(known).intersection(channels):
                stored = self.described(channel)
                kept = np.setdiff1d(stored, stored if pictures is None else pictures)
                _, store, keys, starts, sizes = self._sound_bags(channel, kept)
                file = self._start(channel, store.shape[1] - SCALE_BYTES)
                step = _CHUNK // int(sizes.max(initial=1))
                for at in range(0, len(keys), step):
                    part = slice(at, at + step)
                    some, rows = keys[part].tolist(), store[runs(starts[part], sizes[part])]
                    file = self._append(channel, file, some, sizes[part], rows)
                del store

    @healing
    def delete_unused_files(self) -> None:
        """Remove the files that the database no longer names. Call it outside a transaction."""
        with self.file.db.transaction():
            current = {name for (name,) in self.file.db.rows("SELECT file FROM vector_files")}
            for path in self.file.path.parent.glob("*.vectors"):
                with suppress(PermissionError):  # Windows holds on to a file that is mapped.
                    if path.name not in current:
                        path.unlink(missing_ok=True)

    def _path(self, name: str) -> Path:
        return self.file.path.with_name(name)

    def _sound_bags(self, channel: str, pictures: Ints) -> Bags:
        """Return the bags that pass their checksums. Format 1 stored none, read here as -1."""
        few = len(pictures) <= _MOST_ASKED_BY_KEY
        sql = f"""SELECT picture, start, size, coalesce(checksum, -1) AS checksum FROM bags
                  WHERE descriptor = ? {f"AND picture {AMONG}" * few} ORDER BY picture"""
        while True:  # Another thread or process may replace the file at any moment.
            before = self.state(channel)
            asked = [channel, listed(pictures)] if few else [channel]
            columns = self.file.db.columns("picture start size checksum", sql, *asked)
            file = self.state(channel)
            if file is None or not (file.rows and len(columns[0])):
                return Bags("", np.zeros((0, 1 + SCALE_BYTES), np.int8), NO_ROWS, NO_ROWS, NO_ROWS)
            with suppress(FileNotFoundError, ValueError):
                shape = file.rows, file.length + SCALE_BYTES
                store = np.asarray(np.memmap(self._path(file.name), np.int8, "r", shape=shape))
                if before and before.name == file.name:
                    break
        keys, starts, sizes, expected = np.stack(columns)[:, locate(columns[0], pictures) >= 0]
        inside = (starts >= 0) & (sizes >= 0) & (starts + sizes <= len(store))
        # A large bag that has passed is remembered by its start and its checksum together.
        checked = self._checked.get(file.name, NO_ROWS)
        known = (sizes > 1) & (locate(starts ^ expected, checked) >= 0)
        sums, fresh = np.where(known, expected, -2), inside & ~known
        sums[fresh] = _checksums(store, starts[fresh], sizes[fresh])
        sound = inside & ((sums == expected) | (expected == -1))
        self._checked[file.name] = np.r_[checked, (starts ^ expected)[fresh & sound & (sizes > 1)]]
        if not sound.all() or (expected == -1).any():
            self._settle(channel, keys[~sound], keys[expected == -1], sums[expected == -1])
        return Bags(file.name, store, keys[sound], starts[sound], sizes[sound])

    def _settle(self, channel: str, damaged: Ints, unchecked: Ints, sums: Ints) -> None:
        db = self.file.db
        with db.transaction():
            sql = "UPDATE bags SET checksum = ?2 WHERE picture = ?1 AND descriptor = ?3"
            pairs = zip(unchecked.tolist(), sums.tolist(), strict=True)
            db.many(sql, ((*pair, channel) for pair in pairs))
            sql = f"DELETE FROM bags WHERE descriptor = ? AND picture {AMONG}"
            db.rows(sql, channel, listed(damaged))
        if len(damaged):
            self.file.note_damage(f"{len(damaged):,} vectors of {channel} are damaged.")

    def _start(self, channel: str, length: int) -> VectorFile:
        name = f"{channel}.{os.urandom(4).hex()}.vectors"
        self._path(name).touch()
        self.file.db.rows("DELETE FROM bags WHERE descriptor = ?", channel)
        self.file.db.rows("REPLACE INTO vector_files VALUES (?, ?, ?, 0)", channel, name, length)
        return VectorFile(name, length, 0)

    def _append(
        self, channel: str, file: VectorFile, pictures: list[int], sizes: Ints, rows: Packed
    ) -> VectorFile:
        with self._path(file.name).open("r+b") as stream:
            stream.seek(file.rows * rows.shape[1])
            stream.write(rows.tobytes())
            stream.flush()
            os.fsync(stream.fileno())
        starts = np.cumsum(sizes) - sizes
        numbers = np.stack([file.rows + starts, sizes, _checksums(rows, starts, sizes)], 1).tolist()
        bags = ((channel, p, *n) for p, n in zip(pictures, numbers, strict=True))
        self.file.db.many("REPLACE INTO bags VALUES (?, ?, ?, ?, ?)", bags)
        sql = "UPDATE vector_files SET count = ? WHERE descriptor = ?"
        self.file.db.rows(sql, file.rows + len(rows), channel)
        return file._replace(rows=file.rows + len(rows))


@cache
def _probes(width: int) -> Packed:
    """Return two fixed rows of small odd numbers, so that any one changed byte shows."""
    noise = np.frombuffer(shake_128(b"checksum").digest(2 * width), np.int8)
    return ((noise >> 1) | 1).reshape(2, width)


def _checksums(store: Packed, starts: Ints, sizes: Ints) -> Ints:
    """Return a number for each bag, from its rows' products with the probes: fast, and exact."""
    probes = _probes(store.shape[1])

    def of_bags(bags: Ints) -> Ints:
        some = sizes[bags]
        rows = store.take(runs(starts[bags], some), 0)
        products = simsimd.cdist(rows, probes, "dot") if len(rows) else np.empty((0, 2))
        of_rows = np.asarray(products).astype(np.int64) @ [2**26, 1]
        return np.diff(np.append(0, np.cumsum(of_rows))[np.cumsum(some)], prepend=0) % 2**62

    sums = np.empty(len(sizes), np.int64)
    if len(order := np.argsort(starts)):
        sums[order] = in_chunks(
            of_bags, order, max(1, _CHECKED_AT_ONCE // int(sizes.max(initial=1)))
        )
    return sums
