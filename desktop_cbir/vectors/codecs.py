"""How vectors are stored: a byte a value for wholes and faces, and half a byte for parts."""

from collections.abc import Callable
from functools import cache
from hashlib import shake_128

import numpy as np
import simsimd
from numpy.typing import NDArray

from desktop_cbir.base.arrays import Floats, Ints, unit
from desktop_cbir.base.parts import PartLocations

# A stored row of either kind ends in the float32 that scales it back.
Packed = NDArray[np.int8]
SCALE_BYTES = 4
LARGEST_BYTE = 127

# A part's values are followed by seven bytes for its location, four spare ones, and its scale.
_TAIL, _LOCATION = 15, slice(-15, -8)
# The step, in standard deviations, with which 16 even levels fit a normal distribution best.
_STEP = 0.3352
# A multiple of the models' grids, so that their boxes are stored exactly.
_BOX_STEPS = 252
# A face's box has two bytes for each edge, since a face in a crowd is small.
_FACE_STEPS, _FACE_BOX_BYTES = 10_000, 8


def pack(
    vectors: Floats, locations: PartLocations | None = None, boxes: Floats | None = None
) -> Packed:
    """Return (k, d) vectors as stored rows. Parts come with locations, and faces with boxes."""
    if locations is None:
        largest = np.abs(vectors).max(1, keepdims=True)
        scales = (largest / LARGEST_BYTE).clip(1e-12).astype("<f4")
        edges = [] if boxes is None else [np.rint(boxes * _FACE_STEPS).astype("<u2").view(np.int8)]
        return np.hstack([np.rint(vectors / scales).astype(np.int8), *edges, scales.view(np.int8)])
    steps = HalfBytes.rotate(unit(vectors)) * np.sqrt(vectors.shape[1]) / _STEP
    levels = np.floor(steps).clip(-8, 7)
    high, low = np.split(levels.astype(np.int8), 2, axis=1)
    floats = np.zeros((len(vectors), 2), "<f4")
    floats[:, 1] = 1 / np.linalg.norm(levels + 0.5, axis=1)
    where = np.rint(np.column_stack(locations) * _BOX_STEPS).astype(np.uint8)
    return np.hstack([16 * high + (low + 8), where.view(np.int8), floats.view(np.int8)])


class Bytes:
    """Reads rows that hold a signed byte for each value."""

    tail = SCALE_BYTES

    @staticmethod
    def rotate(vectors: Floats) -> Floats:
        """Return a model's vectors in the basis of the stored ones, which here is their own."""
        return vectors

    @classmethod
    def unpack(cls, rows: Packed) -> Floats:
        """Return the vectors of stored rows."""
        vectors = rows[:, : -cls.tail].astype(np.float32)
        vectors *= _scales(rows)[:, None]
        return vectors

    @classmethod
    def multiplier(cls, direction: Floats) -> Callable[[Packed], Floats]:
        """Return a function that gives rows' dot products with a direction, without unpacking."""
        multiply = byte_multiplier(np.append(direction, np.zeros(cls.tail)))
        return lambda rows: multiply(rows) * _scales(rows)


class BoxedBytes(Bytes):
    """Reads rows of bytes that also hold a box."""

    tail = _FACE_BOX_BYTES + SCALE_BYTES

    @classmethod
    def boxes(cls, rows: Packed) -> Floats:
        """Return the (k, 4) edges of stored rows."""
        return np.asarray(rows[:, -cls.tail : -SCALE_BYTES].copy().view("<u2") / _FACE_STEPS)


class HalfBytes:
    """Reads rows of unit vectors that hold two values in each byte.

    A fixed rotation first spreads each vector evenly over its values, so that one step suits all.
    Vectors are not rotated back, since that would change no length and no product.
    """

    @staticmethod
    def rotate(vectors: Floats) -> Floats:
        """Return a model's vectors in the basis of the stored ones."""
        turned: Floats = vectors.astype(np.float32) @ _rotation(vectors.shape[-1])
        return turned

    @staticmethod
    def unpack(rows: Packed) -> Floats:
        """Return the rotated unit vectors of stored rows."""
        half = rows.shape[1] - _TAIL
        vectors = np.empty((len(rows), 2 * half), np.float32)
        vectors[:, :half] = (rows >> 4)[:, :half]
        vectors[:, half:] = ((rows & 15) - 8)[:, :half]
        vectors += 0.5
        vectors *= _scales(rows)[:, None]
        return vectors

    @staticmethod
    def multiplier(direction: Floats) -> Callable[[Packed], Floats]:
        """Return a function that gives rows' dot products with a rotated direction.

        A byte is 16 * high + low, so two products do: one with the bytes, and one with their lows.
        The function overwrites the rows that it is given.
        """
        (high, low), tail = np.split(direction, 2), np.zeros(_TAIL)
        on_bytes, byte_step = _rounded(np.append(high / 16, tail))
        on_lows, low_step = _rounded(np.append(low - high / 16, tail))
        offset = np.float32(on_bytes.sum() * byte_step / 2 - 7.5 * on_lows.sum() * low_step)

        def multiply(rows: Packed) -> Floats:
            scales, sums = _scales(rows), _byte_products(rows, on_bytes) * byte_step
            rows &= 15
            products: Floats = (sums + _byte_products(rows, on_lows) * low_step + offset) * scales
            return products

        return multiply


Codec = type[Bytes] | type[HalfBytes]


def byte_multiplier(direction: Floats) -> Callable[[Packed], Floats]:
    """Return a function that gives the dot products of rows of plain bytes with a direction."""
    query, step = _rounded(direction)
    return lambda rows: _byte_products(rows, query) * step


def locations(store: Packed, slots: Ints) -> PartLocations:
    """Return where some stored parts lie in their pictures."""
    where = store[slots, _LOCATION].view(np.uint8) / _BOX_STEPS
    return PartLocations(where[..., :4], where[..., 4:6], where[..., 6])


@cache
def _rotation(length: int) -> Floats:
    """Return random signs followed by a cosine transform. No library's generator decides it."""
    signs = np.frombuffer(shake_128(b"rotation").digest(length), np.uint8) % 2 * 2.0 - 1
    at = np.arange(length) + 0.5
    cosines = np.sqrt(2 / length) * np.cos(np.pi / length * np.outer(at, at))
    return np.asarray(signs[:, None] * cosines, np.float32)


def _scales(rows: Packed) -> Floats:
    return rows[:, -SCALE_BYTES:].view("<f4")[:, 0].copy()


def _rounded(direction: Floats) -> tuple[Packed, np.float32]:
    step = np.float32(max(np.abs(direction).max() / LARGEST_BYTE, 1e-12))
    return np.rint(direction / step).astype(np.int8), step


def _byte_products(rows: Packed, query: Packed) -> Floats:
    if not len(rows):
        return np.empty(0, np.float32)
    return np.asarray(simsimd.cdist(rows, query[None], "dot", out_dtype="float32")).ravel()
