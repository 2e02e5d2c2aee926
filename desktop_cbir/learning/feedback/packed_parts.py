"""A part as it is stored: half a byte a value, then its place, four spare bytes and its scale.

A fixed rotation first spreads every vector evenly over its values, so one step size suits them all.
Learners stay in the rotated basis, where lengths and products are what they were.
"""

from functools import cache
from hashlib import shake_128

import numpy as np

from desktop_cbir.base.arrays import Floats, Ints, unit
from desktop_cbir.base.parts import PartLocations
from desktop_cbir.base.threads import in_chunks
from desktop_cbir.learning.feedback.space import Packed, byte_products

_PLACE, _SCALE = slice(-15, -8), slice(-4, None)
_TAIL = 15
# The step, in standard deviations, with which 16 even levels fit a normal distribution best.
_STEP = 0.3352
# A multiple of the models' grids, so that their boxes are stored exactly.
_BOX_STEPS = 252
_CHUNK = 4096


@cache
def _rotation(length: int) -> Floats:
    """Return random signs followed by a cosine transform. No library's generator decides it."""
    signs = np.frombuffer(shake_128(b"rotation").digest(length), np.uint8) % 2 * 2.0 - 1
    at = np.arange(length) + 0.5
    cosines = np.sqrt(2 / length) * np.cos(np.pi / length * np.outer(at, at))
    return np.asarray(signs[:, None] * cosines, np.float32)


def rotated(vectors: Floats) -> Floats:
    """Return a descriptor's vectors in the basis of the stored ones."""
    turned: Floats = vectors.astype(np.float32) @ _rotation(vectors.shape[-1])
    return turned


def pack(vectors: Floats, places: PartLocations) -> Packed:
    """Return (k, d) vectors with their places as rows of d / 2 + 15 bytes."""
    steps = rotated(unit(vectors)) * np.sqrt(vectors.shape[1]) / _STEP
    levels = np.floor(steps).clip(-8, 7)
    high, low = np.split(levels.astype(np.int8), 2, axis=1)
    floats = np.stack([np.zeros(len(vectors)), 1 / np.linalg.norm(levels + 0.5, axis=1)], 1).astype(
        "<f4"
    )
    where = np.rint(np.column_stack(places) * _BOX_STEPS).astype(np.uint8)
    return np.hstack([16 * high + (low + 8), where.view(np.int8), floats.view(np.int8)])


def levels(rows: Packed, out: Floats | None = None) -> Floats:
    """Return the rotated vectors of rows in steps, which differ from `unpack` only in length."""
    half = rows.shape[1] - _TAIL
    out = np.empty((len(rows), 2 * half), np.float32) if out is None else out
    out[:, :half] = (rows >> 4)[:, :half]
    out[:, half:] = ((rows & 15) - 8)[:, :half]
    out += 0.5
    return out


def unpack(rows: Packed, out: Floats | None = None) -> Floats:
    """Return the rotated unit vectors of rows."""
    vectors = levels(rows, out)
    vectors *= _floats(rows, _SCALE)[:, None]
    return vectors


def per_level(direction: Floats) -> Floats:
    """Return the direction that gives averages of `levels` nearly the products of `unpack`."""
    return direction * np.float32(_STEP / np.sqrt(len(direction)))


def places(store: Packed, slots: Ints) -> PartLocations:
    """Return where some rows lie in their pictures."""
    where = store[slots, _PLACE].view(np.uint8) / _BOX_STEPS
    return PartLocations(where[:, :4], where[:, 4:6], where[:, 6])


def products(store: Packed, slots: Ints, direction: Floats) -> Floats:
    """Return the dot products of some rows with a rotated direction, without unpacking them.

    A byte is 16 * high + low, so two passes in int8 do: one over the bytes, one over their lows.
    """
    half = len(direction) // 2
    weights = np.zeros((2, half + _TAIL), np.float32)
    weights[0, :half] = direction[:half] / 16
    weights[1, :half] = direction[half:] - direction[:half] / 16
    steps = np.abs(weights).max(1).clip(1e-12) / 127
    queries = np.rint(weights / steps[:, None]).astype(np.int8)
    on_bytes, on_lows = queries.sum(1) * steps
    offset = np.float32(on_bytes / 2 - 7.5 * on_lows)

    def multiply(some: Ints) -> Floats:
        rows = store.take(some, 0)
        scales, sums = _floats(rows, _SCALE), byte_products(rows, queries[0]) * steps[0]
        rows &= 15
        scaled: Floats = (sums + byte_products(rows, queries[1]) * steps[1] + offset) * scales
        return scaled

    return in_chunks(multiply, slots, _CHUNK)


def _floats(rows: Packed, field: slice) -> Floats:
    return np.ascontiguousarray(rows[:, field]).view("<f4")[:, 0]
