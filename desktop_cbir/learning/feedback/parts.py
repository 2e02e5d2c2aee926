"""The parts of a library's photos as the learners see them: each photo is a bag of them."""

from collections.abc import Callable
from copy import copy
from functools import cached_property

import numpy as np

from desktop_cbir.base.arrays import Floats, Ints, runs, unit
from desktop_cbir.base.parts import PartLocations
from desktop_cbir.learning.feedback import packed_parts
from desktop_cbir.learning.feedback.cells import CellNumbers, Cells, Guesses, Tree
from desktop_cbir.learning.feedback.space import Packed, inverse_covariance

# With more photos than this, a round goes by the coarse index.
MOST_READ_WHOLE = 16_384
_SAMPLE, _COVARIANCE_SAMPLE, _TYPICAL_BAGS = 8192, 4096, 512
_ROWS_AT_ONCE, _BAGS_AT_ONCE = 64, 16_384

CoarseIndex = Callable[[], tuple[Tree, CellNumbers]]


class Parts:
    """Bag r is `sizes[r]` rows of `store` from `starts[r]`. A part's number is its row there.

    Like a `Space`, it centres its vectors on the library and gives them unit length.
    """

    def __init__(
        self, store: Packed, starts: Ints, sizes: Ints, index: CoarseIndex | None = None
    ) -> None:
        self._store, self.starts, self.sizes = store, starts, sizes
        self._all = _Library(store, starts, sizes, index)
        self._rows: Ints | None = None
        self._has_index = index is not None

    @classmethod
    def of(cls, bags: list[Packed]) -> "Parts":
        """Return the parts of bags that are in memory."""
        sizes = np.array([len(bag) for bag in bags])
        return cls(np.vstack(bags), np.cumsum(sizes) - sizes, sizes)

    def __len__(self) -> int:
        return len(self.sizes)

    def of_rows(self, rows: Ints) -> "Parts":
        """Return some bags, whose parts lie where they do here."""
        some = copy(self)
        some.starts, some.sizes = self.starts[rows], self.sizes[rows]
        some._rows = rows if self._rows is None else self._rows[rows]
        return some

    def of_bags(self, rows: Ints) -> Ints:
        """Return the numbers of all the parts of some bags."""
        return runs(self.starts[rows], self.sizes[rows])

    def places(self, parts: Ints) -> PartLocations:
        """Return where parts lie in their photos."""
        return packed_parts.places(self._store, parts)

    def raw(self, parts: Ints) -> Floats:
        """Return parts as the descriptor made them, but rotated."""
        return packed_parts.unpack(self._store.take(parts, 0))

    def place(self, raw: Floats) -> Floats:
        """Return where rotated vectors lie among these parts."""
        return unit(raw - self.mean)

    def take(self, parts: Ints) -> Floats:
        """Return parts as unit vectors."""
        return self.place(self.raw(parts))

    def bags(self, rows: Ints) -> list[Floats]:
        """Return the raw parts of each of some rows."""
        return np.split(self.raw(self.of_bags(rows)), np.cumsum(self.sizes[rows]))[:-1]

    def some_rows(self, count: int) -> Ints:
        """Return at most `count` rows that stand for all."""
        return np.linspace(0, len(self) - 1, min(count, len(self))).astype(np.int64)

    def some_bags(self, count: int) -> list[Floats]:
        """Return the placed parts of such rows."""
        return list(map(self.place, self.bags(self.some_rows(count))))

    @property
    def is_indexed(self) -> bool:
        """Return whether they are too many to read in each round, and `guesses` must choose."""
        return self._has_index and len(self) > MOST_READ_WHOLE

    @property
    def typical(self) -> Ints:
        """Return the rows on which to take statistics: all, unless they are too many."""
        is_large = len(self) > MOST_READ_WHOLE
        return self.some_rows(_TYPICAL_BAGS) if is_large else np.arange(len(self))

    def cell_fits(self, direction: Floats) -> Floats:
        """Return about what `fits` gives for the parts in each cell of the coarse index."""
        return self._all.cells.tree.fits(direction)

    def project_cells(self, direction: Floats) -> Floats:
        """Return about what `project` gives for the parts in each cell."""
        products: Floats = self.cell_fits(direction) - self.mean @ direction
        return products * self._all.inverse_cell_lengths

    def guesses(self, worth: Floats, most_parts: int) -> Guesses:
        """Return the bags that have a part in the cells of most `worth`."""
        found = self._all.cells.open(worth, most_parts)
        if self._rows is None:
            return found
        places = found.places(self._rows)
        rows = np.flatnonzero(places >= 0)
        return Guesses(rows, found.parts[places[rows]], found.cells[places[rows]])

    def best_fits(self, rows: Ints, directions: Floats) -> Floats:
        """Return the product of each row's best raw part with each of (k, d) rotated directions."""
        found = np.empty((len(rows), len(directions)), np.float32)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            sizes = self.sizes[some := rows[start : start + _ROWS_AT_ONCE]]
            products = self.raw(self.of_bags(some)) @ directions.T
            ends = np.cumsum(sizes).tolist()
            for at, (size, end) in enumerate(zip(sizes.tolist(), ends, strict=True), start):
                found[at] = products[end - size : end].max(0)
        return found

    def fits(self, direction: Floats, parts: Ints) -> Floats:
        """Return raw parts' products with a rotated direction. The last direction's are kept."""
        kept = self._all.fitted
        if kept is None or kept.direction.tobytes() != direction.tobytes():
            kept = self._all.fitted = _Products(self._store, direction)
        return kept.of(parts)

    def project(self, direction: Floats, parts: Ints) -> Floats:
        """Return the products of some parts with a direction among placed vectors."""
        products = packed_parts.products(self._store, parts, direction)
        products -= np.float32(self.mean @ direction)
        products *= _inverse_lengths(self._all.with_mean.of(parts), self.mean)
        return products

    def best(self, rows: Ints, values: Callable[[Ints], Floats]) -> tuple[Ints, Floats]:
        """Return the part of each bag to which a function gives the most, and how much."""
        chosen, highest = np.empty(len(rows), np.int64), np.empty(len(rows), np.float32)
        for start in range(0, len(rows), _BAGS_AT_ONCE):
            some = slice(start, start + _BAGS_AT_ONCE)
            sizes, parts = self.sizes[rows[some]], self.of_bags(rows[some])
            firsts, given = np.cumsum(sizes) - sizes, values(parts)
            highest[some] = np.maximum.reduceat(given, firsts)
            leading = np.flatnonzero(given == np.repeat(highest[some], sizes))
            chosen[some] = parts[leading[np.searchsorted(leading, firsts)]]
        return chosen, highest

    def spread(self, directions: Floats) -> Floats:
        """Return the standard deviation of the placed parts along each of (m, d) directions."""
        variances = np.einsum("ij,ij->i", directions @ self._all.covariances[0], directions)
        spreads: Floats = np.sqrt(variances.clip(1e-12))
        return spreads

    def whiten(self, vectors: Floats) -> Floats:
        """Return vectors with the parts' commonest ways of varying played down."""
        whitened: Floats = vectors @ self._all.covariances[1]
        return whitened

    @property
    def mean(self) -> Floats:
        """Return the average raw part."""
        return self._all.mean


def _inverse_lengths(with_mean: Floats, mean: Floats) -> Floats:
    """Return what scales centred parts to unit length, from their products with the mean."""
    lengths: Floats = 1 / np.sqrt((1 + mean @ mean - 2 * with_mean).clip(1e-3))
    return lengths


class _Products:
    """The stored parts' products with one direction, each computed when it is first asked for."""

    def __init__(self, store: Packed, direction: Floats) -> None:
        self._store, self.direction = store, direction
        self._known = np.zeros(len(store), np.float32)  # Only the pages in use take memory.

    def of(self, parts: Ints) -> Floats:
        values = self._known[parts]
        if len(new := np.flatnonzero(values == 0)):
            values[new] = packed_parts.products(self._store, parts[new], self.direction)
            self._known[parts[new]] = values[new]
        return values


class _Library:
    """What is learned once about a library's parts, and holds for any choice of its bags."""

    def __init__(self, store: Packed, starts: Ints, sizes: Ints, index: CoarseIndex | None) -> None:
        self._store, self._starts, self._sizes, self._index = store, starts, sizes, index
        self.fitted: _Products | None = None

    @cached_property
    def mean(self) -> Floats:
        mean: Floats = self._sample(_SAMPLE).mean(0)
        return mean

    @cached_property
    def with_mean(self) -> _Products:
        return _Products(self._store, self.mean)

    @cached_property
    def covariances(self) -> tuple[Floats, Floats]:
        """Return the covariance of the placed parts, and its inverse."""
        sample = unit(self._sample(_COVARIANCE_SAMPLE) - self.mean)
        return sample.T @ sample / np.float32(len(sample)), inverse_covariance(sample)

    @cached_property
    def cells(self) -> Cells:
        assert self._index
        return Cells(*self._index(), self._starts, self._sizes)

    @cached_property
    def inverse_cell_lengths(self) -> Floats:
        return _inverse_lengths(self.cells.tree.fits(self.mean), self.mean)

    def _sample(self, count: int) -> Floats:
        """Return at most `count` raw parts that stand for all, the same ones each time."""
        ends = np.cumsum(self._sizes)
        drawn = np.sort(np.random.default_rng(0).choice(ends[-1], min(count, ends[-1]), False))
        rows = np.searchsorted(ends, drawn, "right")
        parts = self._starts[rows] + self._sizes[rows] - (ends[rows] - drawn)
        return packed_parts.unpack(self._store[parts])
