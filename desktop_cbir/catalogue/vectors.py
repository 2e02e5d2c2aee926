"""Vectors on disk: one file for each channel of each model's version, mapped to read.

A picture has a bag of consecutive rows in a file. There may be any number of them, or none.
"""

import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from functools import cache, partial
from hashlib import shake_128
from pathlib import Path
from typing import NamedTuple

import numpy as np
import simsimd

from desktop_cbir import tuning
from desktop_cbir.base.arrays import NO_ROWS, Arrays, Bools, Ints, Keep, locate, runs
from desktop_cbir.base.threads import in_chunks
from desktop_cbir.catalogue import array_files
from desktop_cbir.catalogue.cache_file import CacheFile, healing
from desktop_cbir.catalogue.database import AMONG, listed
from desktop_cbir.errors import DamageError
from desktop_cbir.media.formats import content_key
from desktop_cbir.vectors.codecs import SCALE_BYTES, Packed
from desktop_cbir.vectors.index import is_large

_CHUNK, _CHECKED_AT_ONCE = 16_384, 4096
# Format 1 stored no checksum.
_UNCHECKED = -1
_COLUMNS = "picture start size checksum"
_BAGS = f"""SELECT picture, start, size, coalesce(checksum, {_UNCHECKED}) AS checksum FROM bags
            WHERE descriptor = ? {{}} ORDER BY picture"""


class DamagedVectorsError(DamageError):
    """Vectors proved damaged as they were read. They have been dropped, so a new try can work."""


class VectorFile(NamedTuple):
    """A row is `length` bytes and a scale. The file may hold more than its committed `rows`.

    Its `revision` rises with each change to its bags.
    """

    name: str
    length: int
    rows: int
    revision: int = 0


class Bags(NamedTuple):
    """Where some pictures' bags lie in `store`, which is all the rows of a `file`."""

    file: str
    store: Packed
    pictures: Ints
    starts: Ints
    sizes: Ints
    checksums: Ints

    @property
    def seem_sound(self) -> bool:
        """Return whether each has a checksum, and a place within the store."""
        least = min(column.min(initial=0) for column in self[3:])
        return bool(least >= 0 and (self.starts + self.sizes).max(initial=0) <= len(self.store))

    def take(self, some: Ints | Bools) -> "Bags":
        """Return some of the bags."""
        return Bags(self.file, self.store, *(column[some] for column in self[2:]))

    def of(self, pictures: Ints) -> "Bags":
        """Return these pictures' bags. One that is not here starts at -1."""
        places, columns = locate(pictures, self.pictures), zip(self[3:], (-1, 0, 0), strict=True)
        return Bags(self.file, self.store, pictures, *(np.r_[c, no][places] for c, no in columns))


_NO_BAGS = Bags("", np.zeros((0, 1 + SCALE_BYTES), np.int8), *[NO_ROWS] * 4)


class Vectors:
    """Rows are appended and synced before the database names them, so a crash leaves no hole.

    A bag is checked before it is used. A damaged one is dropped, and indexing makes it again.
    """

    def __init__(self, file: CacheFile) -> None:
        self.file = file

    @healing
    def state(self, channel: str) -> VectorFile | None:
        """Return a channel's file, if it has one that is whole."""
        sql = "SELECT file, length, count, revision FROM vector_files WHERE descriptor = ?"
        for name, length, count, revision in self.file.db.rows(sql, channel):
            with suppress(OSError, TypeError, ValueError):
                if self._path(name).stat().st_size >= count * (length + SCALE_BYTES):
                    return VectorFile(name, length, count, revision)
            self.file.note_damage(f"The search index {name} is missing or cut short.")
        return None

    @healing
    def described(self, channel: str) -> Ints:
        """Return the pictures that have a bag, unchecked."""
        return self._stored(channel).pictures

    @healing
    def open_bags(self, channel: str, pictures: Ints, checked: bool = True) -> Bags:
        """Return these pictures' bags, read-only. One that is not stored starts at -1.

        Unless they are `checked` now, pass each to `require_sound` before reading it.
        """
        bags = self._stored(channel, pictures)
        if checked or not bags.seem_sound:
            bags = self._sound(channel, bags.take(locate(bags.pictures, pictures) >= 0))
        return bags.of(pictures)

    @healing
    def require_sound(self, channel: str, bags: Bags) -> None:
        """Raise `DamagedVectorsError` if one of these is damaged, once all such are dropped."""
        if (_checksums(bags.store, bags.starts, bags.sizes) != bags.checksums).any():
            self._sound(channel, self._stored(channel))
            raise DamagedVectorsError(
                "Some stored vectors were damaged. Indexing rebuilds them; no tag is lost."
            )

    def keeper(self, file: str, library: int, *layout: Ints) -> Keep:
        """Return where to keep what a library works out from a file, while `layout` stays."""
        key = content_key(*(each.tobytes() for each in layout))
        return lambda name, make: array_files.kept(self._path(file), key, f"{library}-{name}", make)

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

    def add_empty(self, channel: str, pictures: Collection[int]) -> None:
        """Note that some pictures have no vector in a channel."""
        if pictures:
            length = file.length if (file := self.state(channel)) else 1
            self.add(channel, dict.fromkeys(pictures, np.zeros((0, length + SCALE_BYTES), np.int8)))

    def drop(self, pictures: Ints | None, channels: Iterable[str] | None = None) -> None:
        """Drop these pictures' bags, or all, in some channels or all. The rest get new files."""
        with self.file.db.transaction():
            known = [name for (name,) in self.file.db.rows("SELECT descriptor FROM vector_files")]
            for channel in known if channels is None else set(known).intersection(channels):
                stored = self.described(channel)
                kept = np.setdiff1d(stored, stored if pictures is None else pictures)
                bags = self.open_bags(channel, kept)
                _, store, keys, starts, sizes, _ = bags.take(bags.starts >= 0)
                file = self._start(channel, store.shape[1] - SCALE_BYTES)
                step = _CHUNK // int(sizes.max(initial=1))
                for at in range(0, len(keys), step):
                    part = slice(at, at + step)
                    some, rows = keys[part].tolist(), store[runs(starts[part], sizes[part])]
                    file = self._append(channel, file, some, sizes[part], rows)
                del store, bags

    @healing
    def delete_unused_files(self) -> None:
        """Remove the files that the database no longer names. Call it outside a transaction."""
        with self.file.db.transaction():
            current = {name for (name,) in self.file.db.rows("SELECT file FROM vector_files")}
            for path in self.file.path.parent.glob("*.vectors*"):
                with suppress(PermissionError):  # Windows holds on to a file that is mapped.
                    if not path.name.startswith(tuple(current)):
                        path.unlink(missing_ok=True)

    def _path(self, name: str) -> Path:
        return self.file.path.with_name(name)

    def _stored(self, channel: str, pictures: Ints | None = None) -> Bags:
        """Return a channel's bags in order of picture: all, or at least those of some pictures."""
        while before := self.state(channel):
            columns = self._columns(channel, before, pictures)
            # Another thread or process may add to the file, or replace it, at any moment.
            if (file := self.state(channel)) and file.name == before.name:
                shape = file.rows, file.length + SCALE_BYTES
                with suppress(FileNotFoundError, ValueError):
                    path = self._path(file.name)
                    store = np.memmap(path, np.int8, "r", shape=shape) if file.rows else None
                    rows = np.zeros(shape, np.int8) if store is None else np.asarray(store)
                    return Bags(file.name, rows, *columns)
        return _NO_BAGS

    def _columns(self, channel: str, file: VectorFile, pictures: Ints | None) -> Arrays:
        """SQLite takes seconds to list a million bags, so a long list is kept in a file."""
        db = self.file.db
        if pictures is not None and not is_large(len(pictures)):
            sql = _BAGS.format(f"AND picture {AMONG}")
            return db.columns(_COLUMNS, sql, channel, listed(pictures))
        read = partial(db.columns, _COLUMNS, _BAGS.format(""), channel)
        sql = "SELECT 1 FROM bags WHERE descriptor = ? LIMIT 1 OFFSET ?"
        if not db.rows(sql, channel, tuning.LARGE_LIBRARY):
            return read()
        key = content_key(repr(file).encode())
        return array_files.kept(self._path(file.name), key, "bags", lambda _: read())

    def _sound(self, channel: str, bags: Bags) -> Bags:
        """Return those of some bags that pass their checksums, and drop the others."""
        _, store, keys, starts, sizes, expected = bags
        sums, is_unchecked = _checksums(store, starts, sizes), expected == _UNCHECKED
        is_sound = (sums >= 0) & ((sums == expected) | is_unchecked)
        if not is_sound.all() or is_unchecked.any():
            self._settle(channel, keys[~is_sound], keys[is_unchecked], sums[is_unchecked])
        return bags._replace(checksums=sums).take(is_sound)

    def _settle(self, channel: str, damaged: Ints, unchecked: Ints, sums: Ints) -> None:
        db = self.file.db
        with db.transaction():
            sql = "UPDATE bags SET checksum = ?2 WHERE picture = ?1 AND descriptor = ?3"
            pairs = zip(unchecked.tolist(), sums.tolist(), strict=True)
            db.many(sql, ((*pair, channel) for pair in pairs))
            sql = f"DELETE FROM bags WHERE descriptor = ? AND picture {AMONG}"
            db.rows(sql, channel, listed(damaged))
            db.rows("UPDATE vector_files SET revision = revision + 1 WHERE descriptor = ?", channel)
        if len(damaged):
            self.file.note_damage(f"{len(damaged):,} vectors of {channel} are damaged.")

    def _start(self, channel: str, length: int) -> VectorFile:
        name = f"{channel}.{os.urandom(4).hex()}.vectors"
        self._path(name).touch()
        self.file.db.rows("DELETE FROM bags WHERE descriptor = ?", channel)
        self.file.db.rows("REPLACE INTO vector_files VALUES (?, ?, ?, 0, 0)", channel, name, length)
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
        sql = "UPDATE vector_files SET count = ?, revision = revision + 1 WHERE descriptor = ?"
        self.file.db.rows(sql, file.rows + len(rows), channel)
        return file._replace(rows=file.rows + len(rows))


@cache
def _probes(width: int) -> Packed:
    """Return two fixed rows of small odd numbers, so that any one changed byte shows."""
    noise = np.frombuffer(shake_128(b"checksum").digest(2 * width), np.int8)
    return ((noise >> 1) | 1).reshape(2, width)


def _checksums(store: Packed, starts: Ints, sizes: Ints) -> Ints:
    """Return a number for each bag, from its rows' products with the probes: fast, and exact.

    One that lies outside the store gets -2.
    """
    probes = _probes(store.shape[1])

    def of_bags(bags: Ints) -> Ints:
        some = sizes[bags]
        rows = store.take(runs(starts[bags], some), 0)
        products = simsimd.cdist(rows, probes, "dot") if len(rows) else np.empty((0, 2))
        of_rows = np.asarray(products).astype(np.int64) @ [2**26, 1]
        return np.diff(np.append(0, np.cumsum(of_rows))[np.cumsum(some)], prepend=0) % 2**62

    sums = np.full(len(sizes), -2)
    inside = np.flatnonzero((starts >= 0) & (sizes >= 0) & (starts + sizes <= len(store)))
    if len(order := inside[np.argsort(starts[inside])]):
        at_once = max(1, _CHECKED_AT_ONCE // int(sizes[order].max(initial=1)))
        sums[order] = in_chunks(of_bags, order, at_once)
    return sums
