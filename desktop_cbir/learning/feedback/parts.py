"""The parts of a library's photos as the learners see them: each photo is a bag of them."""

from functools import cached_property

import numpy as np

from desktop_cbir.base.arrays import Floats, Ints, runs, unit
from desktop_cbir.base.places import Places
from desktop_cbir.learning.feedback import packed_parts
from desktop_cbir.learning.feedback.space import Packed, inverse_covariance

_SAMPLE, _COVARIANCE_SAMPLE = 8192, 4096
_ROWS_AT_ONCE = 64


class Parts:
    """Bag r is `sizes[r]` rows of `store` from `starts[r]`. Parts are numbered bag by bag.

    Like a `Space`, it centres its vectors on the library and gives them unit length.
    """

    def __init__(
        self, store: Packed, starts: Ints, sizes: Ints, origin: "tuple[Parts, Ints] | None" = None
    ) -> None:
        self._origin = origin
        self._store, self._starts, self.sizes = store, starts, sizes
        self.firsts = np.cumsum(sizes) - sizes
        self.count = int(sizes.sum())
        self._fitted: tuple[bytes, Floats] | None = None

    @classmethod
    def of(cls, bags: list[Packed]) -> "Parts":
        """Return the parts of bags that are in memory."""
        sizes = np.array([len(bag) for bag in bags])
        return cls(np.vstack(bags), np.cumsum(sizes) - sizes, sizes)

    def __len__(self) -> int:
        return len(self.sizes)

    def of_rows(self, rows: Ints) -> "Parts":
        """Return some bags, whose parts lie where they do here."""
        return Parts(self._store, self._starts[rows], self.sizes[rows], (self, rows))

    def of_bags(self, rows: Ints) -> Ints:
        """Return the numbers of all the parts of some bags."""
        return runs(self.firsts[rows], self.sizes[rows])

    def places(self, parts: Ints) -> Places:
        """Return where parts lie in their photos."""
        return packed_parts.places(self._store, self._slots[parts])

    def raw(self, parts: Ints) -> Floats:
        """Return parts as the descriptor made them, but rotated."""
        return packed_parts.unpack(self._store[self._slots[parts]])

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

    def fits(self, direction: Floats) -> Floats:
        """Return every raw part's product with a rotated direction. The last answer is kept."""
        kept = self._fitted
        if kept is None or kept[0] != direction.tobytes():
            kept = self._fitted = direction.tobytes(), self._products(direction)
        return kept[1]

    def project(self, direction: Floats, parts: Ints | slice = slice(None)) -> Floats:
        """Return the product of some parts, or of all, with a direction among placed vectors."""
        products = self._products(direction, parts)
        products -= np.float32(self.mean @ direction)
        products *= self._inverse_lengths[parts]
        return products

    def best(self, values: Floats) -> Ints:
        """Return the part that has each bag's highest value, given one for every part."""
        highest = np.maximum.reduceat(values, self.firsts)
        leading = np.flatnonzero(values == np.repeat(highest, self.sizes))
        return leading[np.searchsorted(leading, self.firsts)]

    def spread(self, directions: Floats) -> Floats:
        """Return the standard deviation of the placed parts along each of (m, d) directions."""
        variances = np.einsum("ij,ij->i", directions @ self._covariance, directions)
        spreads: Floats = np.sqrt(variances.clip(1e-12))
        return spreads

    def whiten(self, vectors: Floats) -> Floats:
        """Return vectors with the parts' commonest ways of varying played down."""
        whitened: Floats = vectors @ self._inverse_covariance
        return whitened

    @cached_property
    def mean(self) -> Floats:
        """Return the average raw part."""
        if self._origin:
            return self._origin[0].mean
        mean: Floats = self.raw(self.sample(_SAMPLE)).mean(0)
        return mean

    def sample(self, count: int) -> Ints:
        """Return at most `count` parts that stand for all, the same ones each time."""
        total = len(self._slots)
        return np.sort(np.random.default_rng(0).choice(total, min(count, total), replace=False))

    @cached_property
    def _slots(self) -> Ints:
        return runs(self._starts, self.sizes)

    @cached_property
    def _inverse_lengths(self) -> Floats:
        if self._origin:
            parts, rows = self._origin
            return parts._inverse_lengths[parts.of_bags(rows)]
        squares = 1 - 2 * self._products(self.mean) + self.mean @ self.mean
        lengths: Floats = squares.clip(1e-3) ** np.float32(-0.5)
        return lengths

    @cached_property
    def _covariance(self) -> Floats:
        if self._origin:
            return self._origin[0]._covariance
        sample = self.take(self.sample(_COVARIANCE_SAMPLE))
        covariance: Floats = sample.T @ sample / np.float32(len(sample))
        return covariance

    @cached_property
    def _inverse_covariance(self) -> Floats:
        if self._origin:
            return self._origin[0]._inverse_covariance
        return inverse_covariance(self.take(self.sample(_COVARIANCE_SAMPLE)))

    def _products(self, direction: Floats, parts: Ints | slice = slice(None)) -> Floats:
        return packed_parts.products(self._store, self._slots[parts], direction)
