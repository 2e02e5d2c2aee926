"""Array types, and the few operations on them that every numerical layer shares."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Pixels = NDArray[np.uint8]
Arrays = list[NDArray[Any]]
# It works out some arrays. It may start from the outdated ones that it is given, if any.
Make = Callable[[Arrays], Arrays]
# Given a name, it returns what `Make` would, from disk if they were made before.
Keep = Callable[[str, Make], Arrays]

NO_ROWS: Ints = np.empty(0, np.int64)


def afresh(_: str, make: Make) -> Arrays:
    """Make some arrays, and store nothing."""
    return make([])


def unit(vectors: Floats) -> Floats:
    """Scale the last axis to length 1. A zero vector stays zero."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    scaled: Floats = vectors / np.maximum(lengths, 1e-9)
    return scaled


def best(scores: Floats, count: int | None = None) -> Ints:
    """Return the positions of the `count` highest scores, best first; ties go to the earlier."""
    if count is None or count >= len(scores):
        return np.argsort(-scores, kind="stable")
    return best_where(scores, np.ones(len(scores), bool), count)


def best_where(scores: Floats, mask: Bools, count: int | None) -> Ints:
    """Return the positions of the `count` highest scores within a mask, best first."""
    if count == 0:
        return NO_ROWS
    if count is not None:
        # The count-th best of a thinned sample is a floor for the true one, and far cheaper.
        step = max(1, int(np.sqrt(len(scores) / count)))
        mask = mask & (scores >= _nth_best(scores[::step][mask[::step]], count))
    positions = np.flatnonzero(mask)
    if count is not None:
        positions = positions[(values := scores[positions]) >= _nth_best(values, count)]
    return positions[np.argsort(-scores[positions], kind="stable")[:count]]


def best_values(scores: Floats, count: int) -> Floats:
    """Return the `count` highest scores."""
    return scores[best(scores, count)]


def _nth_best(scores: Floats, count: int) -> float:
    return np.partition(scores, -count)[-count] if count <= len(scores) else -np.inf


def locate(wanted: Ints, among: Ints, order: Ints | None = None) -> Ints:
    """Return where each wanted value stands in `among`, or -1. `order` is its argsort, if known."""
    if len(among) == 0:
        return np.full(len(wanted), -1)
    order = np.argsort(among, kind="stable") if order is None else order
    places = order[np.searchsorted(among, wanted, sorter=order).clip(max=len(among) - 1)]
    return np.where(among[places] == wanted, places, -1)


def runs(starts: Ints, sizes: Ints) -> Ints:
    """Return `sizes[i]` consecutive numbers from each `starts[i]`, run after run."""
    numbers: Ints = np.repeat((starts - (np.cumsum(sizes) - sizes)).astype(starts.dtype), sizes)
    numbers += np.arange(len(numbers), dtype=starts.dtype)
    return numbers


def squared_distances(left: Floats, right: Floats) -> Floats:
    """Return all squared Euclidean distances between the rows of (n, d) and (m, d): (n, m)."""
    distances: Floats = left @ right.T
    distances *= -2
    distances += np.einsum("ij,ij->i", left, left)[:, None]
    distances += np.einsum("ij,ij->i", right, right)
    return np.maximum(distances, 0, out=distances)


def rbf(left: Floats, right: Floats, gamma: float) -> Floats:
    """Return exp(-gamma * |a - b|^2) between rows of unit length: (n, m)."""
    kernel: Floats = left @ right.T
    kernel -= 1
    kernel *= 2 * gamma
    return np.exp(kernel, out=kernel)


def sigmoid(values: Floats) -> Floats:
    """Return 1 / (1 + exp(-values)), without overflow."""
    squashed: Floats = 1 / (1 + np.exp(-np.clip(values, -60, 60)))
    return squashed


def without(values: Ints, others: Ints) -> Ints:
    """Return the values that are not among `others`, in their own order."""
    return values[~np.isin(values, others)]


@lru_cache(maxsize=64)
def sampled(total: int, count: int) -> Ints:
    """Return at most `count` random numbers below `total`, in order, and the same each time."""
    numbers = np.sort(np.random.default_rng(0).choice(total, min(count, total), replace=False))
    numbers.flags.writeable = False
    return numbers


def k_means(points: Floats, centres: Floats) -> Floats:
    """Return the centres at which Lloyd's algorithm ends. One that loses all its points goes."""
    for _ in points:
        nearest = squared_distances(points, centres).argmin(1)
        members = (np.unique(nearest)[:, None] == nearest).astype(points.dtype)
        before, centres = centres, members @ points / members.sum(1, keepdims=True)
        if np.array_equal(before, centres):
            break
    return centres
