"""A part as it is stored: half a byte a value, then its place, four spare bytes and its scale.

A fixed rotation first spreads every vector evenly over its values, so one step size suits them all.
Learners stay in the rotated basis, where lengths and products are what they were.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import cache
from hashlib import shake_128

import numpy as np
import simsimd

from desktop_cbir.base.arrays import Floats, Ints, unit
from desktop_cbir.base.places import Places
from desktop_cbir.base.processes import cores
from desktop_cbir.learning.feedback.space import Packed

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


def pack(vectors: Floats, places: Places) -> Packed:
    """Return (k, d) vectors with their places as rows of d / 2 + 15 bytes."""
    steps = rotated(unit(vectors)) * np.sqrt(vectors.shape[1]) / _STEP
    levels = np.floor(steps).clip(-8, 7)
    high, low = np.split(levels.astype(np.int8), 2, axis=1)
    floats = np.stack([np.zeros(len(vectors)), 1 / np.linalg.norm(levels + 0.5, axis=1)], 1).astype(
        "<f4"
    )
    where = np.rint(np.column_stack(places) * _BOX_STEPS).astype(np.uint8)
    return np.hstack([16 * high + (low + 8), where.view(np.int8), floats.view(np.int8)])


def unpack(rows: Packed) -> Floats:
    """Return the rotated unit vectors of rows."""
    pairs = rows[:, :-_TAIL]
    vectors = np.hstack([pairs >> 4, (pairs & 15) - 8]).astype(np.float32)
    vectors += 0.5
    vectors *= _floats(rows, _SCALE)[:, None]
    return vectors


def places(store: Packed, slots: Ints) -> Places:
    """Return where some rows lie in their pictures."""
    where = store[slots, _PLACE].view(np.uint8) / _BOX_STEPS
    return Places(where[:, :4], where[:, 4:6], where[:, 6])


def products(store: Packed, slots: Ints, direction: Floats) -> Floats:
    """Return the dot products of some rows with a rotated direction, without unpacking them.

    A byte is 16 * high + low, so two passes in int8 do: one over the bytes, one over their lows.
    """
    for_high, for_low = np.split(direction, 2)
    weights = np.stack([for_high / 16, for_low - for_high / 16])
    steps = np.abs(weights).max(1, keepdims=True).clip(1e-12) / 127
    queries = np.pad(np.rint(weights / steps).astype(np.int8), ((0, 0), (0, _TAIL)))
    on_bytes, on_lows = queries.sum(1) * steps[:, 0]
    offset = np.float32(on_bytes / 2 - 7.5 * on_lows)

    def multiply(some: Ints) -> Floats:
        rows = store.take(some, 0)
        sums = [
            np.asarray(simsimd.cdist(values, query[None], "dot", out_dtype="float32")).ravel()
            * np.float32(step)
            for values, query, step in zip((rows, rows & 15), queries, steps[:, 0], strict=True)
        ]
        scaled: Floats = (sums[0] + sums[1] + offset) * _floats(rows, _SCALE)
        return scaled

    chunks = np.split(slots, range(_CHUNK, len(slots), _CHUNK))
    with ThreadPoolExecutor(min(cores(), 8)) as threads:
        return np.concatenate(list(threads.map(multiply, chunks)))


def _floats(rows: Packed, field: slice) -> Floats:
    return np.ascontiguousarray(rows[:, field]).view("<f4")[:, 0]
