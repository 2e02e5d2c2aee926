"""Stored vectors as the learners see them: centred on the library, balanced, of unit length."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from typing import Protocol

import numpy as np
import simsimd
from numpy.typing import NDArray

from desktop_cbir.base.arrays import Floats, Ints, unit
from desktop_cbir.base.threads import in_chunks

# A packed row is a vector rounded to signed bytes, then the float32 that scales them back.
Packed = NDArray[np.int8]
SCALE_BYTES = 4

Features = Sequence[tuple[int, float]]

DENSE_ROWS = 16_384
# Above this many rows, each has a short code: its place along the main ways in which they vary.
CODED_ROWS, _CODE_LENGTH = 50_000, 128
_SAMPLE = 8192
_COVARIANCE_SAMPLE = 2048
_CHUNK, _STREAM = 1024, 65_536
# A code's bytes reach this many standard deviations.
_CODE_REACH = 8
EVERY_ROW = slice(None)


class View(Protocol):
    """What a learner needs of a library: a unit vector for each row. `dense` may hold them all."""

    dense: Floats | None

    def __len__(self) -> int: ...

    def take(self, rows: Ints) -> Floats:
        """Return rows as unit vectors."""

    def project(self, direction: Floats) -> Floats:
        """Return every row's dot product with one direction."""

    def whiten(self, vectors: Floats) -> Floats:
        """Return vectors with the library's commonest ways of varying played down."""


def pack(vectors: Floats) -> Packed:
    """Return (n, d) vectors as (n, d + 4) packed rows."""
    scales = (np.abs(vectors).max(1, keepdims=True) / 127).clip(1e-12).astype("<f4")
    return np.hstack([np.rint(vectors / scales).astype(np.int8), scales.view(np.int8)])


def unpack(rows: Packed) -> Floats:
    """Return the vectors of packed rows."""
    vectors = rows[:, :-SCALE_BYTES].astype(np.float32)
    vectors *= _scales(rows)
    return vectors


def _scales(rows: Packed) -> Floats:
    return np.ascontiguousarray(rows[:, -SCALE_BYTES:]).view("<f4")


def byte_products(rows: Packed, query: Packed) -> Floats:
    """Return the dot products of (n, d) bytes with (d,) bytes."""
    if not len(rows):
        return np.empty(0, np.float32)
    return np.asarray(simsimd.cdist(rows, query[None], "dot", out_dtype="float32")).ravel()


def packed_products(rows: Packed, direction: Floats) -> Floats:
    """Return the dot products of packed rows with a direction, without unpacking them."""
    query = pack(direction[None])
    scales: Floats = _scales(rows)[:, 0] * _scales(query)[0, 0]
    query[0, -SCALE_BYTES:] = 0
    return byte_products(rows, query[0]) * scales


def balance(deviations: Floats, features: Features) -> Floats:
    """Return a weight for each value, so that each feature has its share of the total variance.

    Within a feature the spreads are evened out halfway: all the way would amplify noise.
    """
    weights, start = np.ones_like(deviations), 0
    for length, share in features:
        spread = deviations[start : start + length] + 1e-3
        evened = (spread + 0.1 * spread.mean()) ** -0.5
        weights[start : start + length] = evened * np.sqrt(share) / np.linalg.norm(evened * spread)
        start += length
    return weights


def inverse_covariance(sample: Floats) -> Floats:
    """Return the (d, d) matrix that plays down the commonest ways in which unit vectors vary."""
    ridge = 2 * len(sample) / min(sample.shape)
    scatter = sample.T @ sample + ridge * np.eye(sample.shape[1], dtype=np.float32)
    inverse: Floats = np.linalg.inv(scatter / np.float32(ridge))
    return inverse


def _own_rows(store: Packed, slots: Ints) -> tuple[Packed, Ints]:
    """Leave out most rows that are not `slots`, so that no pass pays for other folders."""
    if len(slots) <= DENSE_ROWS:  # These make no pass over the store.
        return store, slots
    first, last = slots.min(), slots.max()
    if last - first < 2 * len(slots):
        return store[first : last + 1], slots - first
    return store[slots], np.arange(len(slots))


class Space:
    """The rows `slots` of `store`, numbered from 0. A small space is also held as float32."""

    _origin: "Space | None" = None
    _codes: Packed | None = None

    def __init__(self, store: Packed, slots: Ints, features: Features = ()) -> None:
        store, slots = self._store, self._slots = _own_rows(store, slots)
        sample = unpack(store[slots[:: len(slots) // _SAMPLE + 1]])
        self._mean = sample.mean(0) if len(sample) > 1 else np.zeros(sample.shape[1], np.float32)
        self._weights = balance(sample.std(0), features) if len(sample) > 1 else self._mean + 1
        self.dense = self.place(unpack(store[slots])) if len(slots) <= DENSE_ROWS else None
        if self.dense is None:
            self._measure(self.place(sample) if len(slots) > CODED_ROWS else None)

    @classmethod
    def of(cls, vectors: Floats, features: Features = ()) -> "Space":
        """Return the space of vectors that are in memory."""
        return cls(pack(vectors), np.arange(len(vectors)), features)

    def __len__(self) -> int:
        return len(self._slots)

    def of_rows(self, rows: Ints) -> "Space":
        """Return some rows, which lie where they do here."""
        some = copy(self)
        some._slots, some._origin = self._slots[rows], self._origin or self
        if self.dense is None:
            some._scales, some._inverse_lengths = self._scales[rows], self._inverse_lengths[rows]
            some._codes = None if self._codes is None else self._codes[rows]
        else:
            some.dense = self.dense[rows]
        return some

    def place(self, raw: Floats) -> Floats:
        """Return where a descriptor's own vectors lie in this space."""
        return unit(self._centred(raw))

    def raw(self, rows: Ints) -> Floats:
        """Return rows as the descriptor made them."""
        return unpack(self._store[self._slots[rows]])

    def take(self, rows: Ints) -> Floats:
        """Return rows as unit vectors."""
        if self.dense is not None:
            return self.dense[rows]
        vectors = self.raw(rows)
        vectors -= self._mean
        vectors *= self._weights
        vectors *= self._inverse_lengths[rows, None]
        return vectors

    def project(self, direction: Floats, rows: Ints | slice = EVERY_ROW) -> Floats:
        """Return the dot product of some rows, or of all in one pass, with one direction."""
        products: Floats
        if self.dense is not None:
            products = self.dense[rows] @ direction.astype(np.float32)
        else:
            rounded = unpack(query := pack((direction * self._weights)[None]))[0]
            products = self._pass(query, rows)
            products -= self._mean @ rounded
            products *= self._inverse_lengths[rows]
        return products

    @property
    def is_coded(self) -> bool:
        """Return whether `estimate` is quicker than `project`, and less exact."""
        return self._codes is not None

    def estimate(self, direction: Floats) -> Floats:
        """Return every row's product with a direction, as far as its short code tells."""
        if self._codes is None:
            return self.project(direction)
        query = pack((direction @ self._decoding)[None])
        weights, scale = query[0, :-SCALE_BYTES], _scales(query)[0, 0]
        return in_chunks(lambda codes: byte_products(codes, weights) * scale, self._codes, _STREAM)

    def refine(self, direction: Floats, rows: Ints) -> Floats:
        """Return what `estimate` comes near, for some rows."""
        return self.project(direction, rows)

    def project_raw(self, direction: Floats) -> Floats:
        """Return every row's dot product with a direction among the descriptor's own vectors."""
        if self.dense is None:
            return self._pass(pack(direction[None]))
        products: Floats = self.raw(np.arange(len(self))) @ direction.astype(np.float32)
        return products

    def whiten(self, vectors: Floats) -> Floats:
        """Return vectors with the library's commonest ways of varying played down."""
        whitened: Floats = vectors @ (self._origin or self)._inverse_covariance
        return whitened

    @cached_property
    def _inverse_covariance(self) -> Floats:
        rows = np.arange(0, len(self), len(self) // _COVARIANCE_SAMPLE + 1)
        return inverse_covariance(self.take(rows))

    def _centred(self, raw: Floats) -> Floats:
        centred: Floats = raw - self._mean
        centred *= self._weights
        return centred

    def _measure(self, sample: Floats | None) -> None:
        """Read each row once, for its scale, its length and, given a sample, its short code."""
        self._scales, self._inverse_lengths = np.empty((2, len(self)), np.float32)
        if sample is not None:
            variances, axes = np.linalg.eigh(sample.T @ sample / np.float32(len(sample)))
            axes = axes[:, -_CODE_LENGTH:]
            steps = np.sqrt(variances[-_CODE_LENGTH:].clip(1e-12)) * np.float32(_CODE_REACH / 127)
            coding, self._decoding = axes / steps, axes * steps
            self._codes = np.empty((len(self), len(steps)), np.int8)
        order = np.argsort(self._slots)
        for start in range(0, len(order), _CHUNK):
            packed = self._store[self._slots[rows := order[start : start + _CHUNK]]]
            centred = self._centred(unpack(packed))
            inverse = 1 / np.sqrt(np.einsum("ij,ij->i", centred, centred)).clip(1e-9)
            self._scales[rows], self._inverse_lengths[rows] = _scales(packed)[:, 0], inverse
            if self._codes is not None:
                self._codes[rows] = np.rint(centred @ coding * inverse[:, None]).clip(-127, 127)

    def _pass(self, query: Packed, rows: Ints | slice = EVERY_ROW) -> Floats:
        """Multiply the mapped bytes of some rows by a packed query."""
        bare, store, slots = query[0].copy(), self._store, self._slots[rows]
        bare[-SCALE_BYTES:] = 0
        if 4 * len(slots) > len(store):
            products = in_chunks(lambda some: byte_products(some, bare), store, _STREAM)[slots]
        else:
            products = in_chunks(
                lambda some: byte_products(store.take(some, 0), bare), slots, _CHUNK
            )
        products *= self._scales[rows]
        products *= _scales(query)[0, 0]
        return products
