"""The coarse index over parts: each lies in a cell, and a search opens only the best cells.

The cells are the leaves of a tree of two levels of clusters, as in Exquisitor (Khan and others,
2020). Parts of a photo are seldom alike, so one short code for the photo could not stand for them.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from desktop_cbir.base.arrays import Floats, Ints, locate, runs
from desktop_cbir.base.tasks import Task
from desktop_cbir.learning.feedback import packed_parts
from desktop_cbir.learning.feedback.clustering import k_means
from desktop_cbir.learning.feedback.space import Packed, pack, packed_products, unpack

CellNumbers = NDArray[np.uint16]

_BRANCHES, _LEAVES = 64, 128
_SAMPLES_FOR_A_CELL, _STEPS = 32, 6
_CHUNK, _BAGS_AT_ONCE = 2048, 65_536


@dataclass(frozen=True, eq=False)
class Tree:
    """The packed centres of the branches, then of the cells, in `levels` of a stored part.

    Branch b has the cells from `ends[b - 1]` to `ends[b]`.
    """

    packed: Packed
    ends: Ints

    @classmethod
    def grown(cls, store: Packed, task: Task) -> "Tree":
        """Cluster a sample of some stored parts."""
        count = min(len(store), _BRANCHES * _LEAVES * _SAMPLES_FOR_A_CELL)
        random = np.random.default_rng(0)
        sample = random.permutation(store[np.sort(random.choice(len(store), count, replace=False))])
        branches = _centres(sample, _BRANCHES, 8 * _SAMPLES_FOR_A_CELL)
        used, chosen = np.unique(_nearest(sample, branches), return_inverse=True)
        cells = []
        for branch in range(len(used)):
            task.check()
            cells.append(_centres(sample[chosen == branch], _LEAVES, _SAMPLES_FOR_A_CELL))
        return cls(pack(np.vstack([branches[used], *cells])), np.cumsum(list(map(len, cells))))

    def fits(self, direction: Floats) -> Floats:
        """Return the product of each cell's average raw part with a rotated direction."""
        return packed_products(self.packed[len(self.ends) :], packed_parts.per_level(direction))

    def cells_of(self, rows: Packed) -> CellNumbers:
        """Return the cell of each stored part."""
        branches, cells = np.split(unpack(self.packed), [len(self.ends)])
        chosen, found = _nearest(rows, branches), np.empty(len(rows), np.uint16)
        for branch, (start, end) in enumerate(zip([0, *self.ends], self.ends, strict=False)):
            found[chosen == branch] = start + _nearest(rows[chosen == branch], cells[start:end])
        return found


def _centres(shuffled: Packed, most: int, samples_for_each: int) -> Floats:
    points = packed_parts.levels(shuffled[: most * samples_for_each])
    return k_means(points, points[: min(most, len(points) // 8 + 1)], _STEPS)


def _nearest(rows: Packed, centres: Floats) -> Ints:
    halves, found = np.einsum("ij,ij->i", centres, centres) / 2, np.empty(len(rows), np.int64)
    for start in range(0, len(rows), _CHUNK):
        products = packed_parts.levels(rows[start : start + _CHUNK]) @ centres.T
        found[start : start + _CHUNK] = (products - halves).argmax(1)
    return found


class Guesses(NamedTuple):
    """Some bags in order, each with its part that lies in the best cell, and that cell."""

    rows: Ints
    parts: Ints
    cells: Ints

    def places(self, rows: Ints) -> Ints:
        """Return where each of some bags stands here, or -1."""
        return locate(rows, self.rows, np.arange(len(self.rows)))


class Cells:
    """The parts of some bags, listed by cell. `numbers` has the cell of every stored part."""

    def __init__(self, tree: Tree, numbers: CellNumbers, starts: Ints, sizes: Ints) -> None:
        self.tree, self._starts = tree, starts
        # An entry holds a bag's row, and in its last bits a part's place in the bag.
        self._bits = int(sizes.max() - 1).bit_length()
        groups = [slice(at, at + _BAGS_AT_ONCE) for at in range(0, len(sizes), _BAGS_AT_ONCE)]
        held = [numbers[runs(starts[group], sizes[group])] for group in groups]
        counts = [np.bincount(cells, minlength=tree.ends[-1]) for cells in held]
        self._counts: Ints = np.sum(counts, 0)
        self._firsts = np.cumsum(self._counts) - self._counts
        self._entries = np.empty(sizes.sum(), np.min_scalar_type(len(sizes) << self._bits))
        rows, free = np.arange(len(sizes)), self._firsts.copy()
        for group, cells, count in zip(groups, held, counts, strict=True):
            entries = runs(rows[group] << self._bits, sizes[group])
            self._entries[runs(free, count)] = entries[np.argsort(cells, kind="stable")]
            free += count

    def open(self, worth: Floats, most_parts: int) -> Guesses:
        """Return the bags that have a part in the cells of most `worth`."""
        order = np.argsort(-worth)
        opened = order[: np.searchsorted(np.cumsum(self._counts[order]), most_parts) + 1][::-1]
        firsts, counts = self._firsts[opened], self._counts[opened]
        spans = zip(firsts.tolist(), (firsts + counts).tolist(), strict=True)
        entries = np.concatenate([self._entries[first:end] for first, end in spans])
        latest = np.zeros(len(self._starts), np.int32)
        np.maximum.at(latest, entries >> self._bits, np.arange(1, len(entries) + 1, dtype=np.int32))
        rows = np.flatnonzero(latest > 0)
        chosen = latest[rows] - 1
        within = entries[chosen] & ((1 << self._bits) - 1)
        return Guesses(rows, self._starts[rows] + within, opened.repeat(counts)[chosen])
