"""The approximate indexes of a large library, which estimate every photo's score cheaply.

Whole pictures get short codes. A photo's parts are too unlike each other for one code to stand for
them, so parts are listed by cluster instead, in an inverted file.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from desktop_cbir import tuning
from desktop_cbir.base.arrays import Arrays, Floats, Ints, k_means, runs, sampled, squared_distances
from desktop_cbir.base.tasks import Task
from desktop_cbir.base.threads import in_chunks
from desktop_cbir.vectors.channel import Channel
from desktop_cbir.vectors.codecs import (
    LARGEST_BYTE,
    Bytes,
    HalfBytes,
    Packed,
    byte_multiplier,
    pack,
)

CellNumbers = NDArray[np.uint16]
# Given a direction, it estimates its product with the witness of some rows or, for None, of all.
Estimator = Callable[[Floats, Ints | None], Floats]
# It returns some random rows, and their centred witnesses.
Usual = Callable[[], tuple[Ints, Floats]]

_CHUNK, _LONG_CHUNK = 1024, 32_768


def is_large(photos: int) -> bool:
    """Return whether a library has too many photos to read them all in each round."""
    return photos > tuning.LARGE_LIBRARY


def refined_count(photos: int) -> int:
    """Return how many of a library's photos a scan reads in full: all, unless it is large."""
    return round(tuning.REFINE_FACTOR * math.sqrt(photos)) if is_large(photos) else photos


class ShortCodes:
    """Each vector's coordinates along the library's first principal components, a byte each."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    def estimator(self, *_: object) -> Estimator:
        """Return the estimator, which is the same for any witnesses."""
        return self.estimate

    def estimate(self, direction: Floats, rows: Ints | None = None) -> Floats:
        """Estimate a direction's product with the best vector of some rows, or of all."""
        channel, (axes, codes, *_) = self._channel, self._coded
        multiply = byte_multiplier(direction @ axes / LARGEST_BYTE)
        if rows is None:
            products, sizes = in_chunks(multiply, codes, _LONG_CHUNK), channel.sizes
        else:
            products, sizes = multiply(codes.take(channel.members(rows), 0)), channel.sizes[rows]
        if channel.has_one_each:
            return products
        highest, is_filled = np.zeros(len(sizes), np.float32), sizes > 0
        highest[is_filled] = np.maximum.reduceat(products, (np.cumsum(sizes) - sizes)[is_filled])
        return highest

    def prepare(self) -> None:
        """Do now what the first estimate would."""
        _ = self._coded, self._channel.covariance

    @cached_property
    def _coded(self) -> Arrays:
        return self._channel.keep("short-codes", self._encode)

    def _encode(self, old: Arrays) -> Arrays:
        """Return the axes, the codes, their slots, and how many there were at first.

        The `old` axes and codes serve until the number of vectors has doubled.
        """
        channel, known = self._channel, np.full(len(self._channel.slots), -1)
        if old and len(channel.slots) < 2 * old[-1]:
            axes, codes, slots, trained = old
            places = np.full(max(len(channel.store), slots.max(initial=0) + 1), -1)
            places[slots] = np.arange(len(slots))
            codes = codes[known := places[channel.slots]]
        else:
            axes = np.linalg.eigh(channel.covariance)[1][:, -tuning.CODE_LENGTH :]
            codes, trained = np.empty((len(known), axes.shape[1]), np.int8), np.array(len(known))

        def encode(some: Ints) -> Packed:
            return np.rint(channel.centred(some) @ axes * LARGEST_BYTE).astype(np.int8)

        codes[known < 0] = in_chunks(encode, np.flatnonzero(known < 0), _CHUNK)
        return [axes, codes, channel.slots, trained]


@dataclass(frozen=True, eq=False)
class Quantiser:
    """A tree of two levels of clusters, as in Exquisitor (Khan and others, 2020).

    Its leaves are called cells. `centres` has the packed centres of the branches, then those of
    the cells. Branch b has the cells from `ends[b - 1]` to `ends[b]`.
    """

    centres: Packed
    ends: Ints

    @classmethod
    def train(cls, store: Packed, task: Task) -> "Quantiser":
        """Cluster a sample of some stored parts."""
        sample = store[sampled(len(store), tuning.BRANCHES * tuning.SAMPLE)]
        branches = _cluster(sample)
        used, chosen = np.unique(_nearest(sample, branches), return_inverse=True)
        cells = []
        for branch in range(len(used)):
            task.check()
            cells.append(_cluster(sample[chosen == branch]))
        return cls(pack(np.vstack([branches[used], *cells])), np.cumsum(list(map(len, cells))))

    def cells_of(self, rows: Packed) -> CellNumbers:
        """Return the cell of each stored part."""
        branches, cells = np.split(Bytes.unpack(self.centres), [len(self.ends)])
        chosen, found = _nearest(rows, branches), np.empty(len(rows), np.uint16)
        for branch, (start, end) in enumerate(zip([0, *self.ends], self.ends, strict=False)):
            found[chosen == branch] = start + _nearest(rows[chosen == branch], cells[start:end])
        return found


def _cluster(rows: Packed) -> Floats:
    points = HalfBytes.unpack(rows[sampled(len(rows), tuning.SAMPLE)])
    return k_means(points, points[sampled(len(points), tuning.BRANCHES)])


def _nearest(rows: Packed, centres: Floats) -> Ints:
    def nearest(some: Packed) -> Ints:
        return np.asarray(squared_distances(HalfBytes.unpack(some), centres).argmin(1))

    return in_chunks(nearest, rows, _CHUNK)


class InvertedFile:
    """The rows that have a part in each cell. A cell's centre stands for all its parts.

    `load` returns the quantiser and the cell of each stored part. It is called on first use.
    """

    def __init__(self, channel: Channel, load: Callable[[], tuple[Quantiser, CellNumbers]]) -> None:
        self._channel, self._load = channel, load

    def estimator(self, witness_direction: Floats, rows_to_read: int, usual: Usual) -> Estimator:
        """Return the estimator for witnesses that are chosen along a direction.

        It opens the best cells, until they hold as many parts as `rows_to_read` photos have. The
        best opened cell with one of a row's parts stands for its witness. Any other row is taken
        to have the average witness.
        """
        channel, (centres, owners, counts) = self._channel, self._lists
        order = np.argsort(-Bytes.multiplier(witness_direction)(centres))
        enough = np.searchsorted(np.cumsum(counts[order]), rows_to_read * channel.sizes.mean())
        opened = order[: enough + 1]
        listed = owners[runs((np.cumsum(counts) - counts)[opened], counts[opened])]
        ranks = np.full(len(channel), len(opened), np.int32)
        np.minimum.at(ranks, listed, np.arange(len(opened), dtype=np.int32).repeat(counts[opened]))
        rows, witnesses = usual()
        is_poor = (ranks[rows] >= np.median(ranks[rows])) & (channel.sizes[rows] > 0)
        average, best_centres = is_poor @ witnesses / max(is_poor.sum(), 1), centres[opened]

        def estimate(direction: Floats, rows: Ints | None) -> Floats:
            least = np.float32(average @ direction)
            by_rank = np.append(Bytes.multiplier(direction)(best_centres), least).clip(least)
            return np.asarray(by_rank.take(ranks if rows is None else ranks[rows]))

        return estimate

    def prepare(self) -> None:
        """Do now what the first estimate would."""
        _ = self._lists, self._channel.covariance

    @cached_property
    def _lists(self) -> Arrays:
        return self._channel.keep("lists", self._sort)

    def _sort(self, _: Arrays) -> Arrays:
        """Return the cells' centred centres, each part's owner in order of cell, and the counts."""
        channel, (quantiser, cell_of_slot) = self._channel, self._load()
        cells = cell_of_slot[channel.slots]
        rows = np.arange(len(channel), dtype=np.int32).repeat(channel.sizes)
        raw = Bytes.unpack(quantiser.centres[len(quantiser.ends) :])
        # A centre is shorter than its parts, so it is scaled as they are and not to unit length.
        lengths = np.sqrt((1 + channel.mean @ channel.mean - 2 * raw @ channel.mean).clip(1e-6))
        centres = pack((raw - channel.mean) / lengths[:, None])
        counts = np.bincount(cells, minlength=len(centres))
        return [centres, rows[np.argsort(cells, kind="stable")], counts]


Index = ShortCodes | InvertedFile
