"""A library in which each photo is its whole vector joined to its witness, the part that counts."""

import math
from functools import cached_property

import numpy as np

from desktop_cbir.base.arrays import Floats, Ints
from desktop_cbir.base.threads import in_chunks
from desktop_cbir.learning.feedback.cells import Guesses
from desktop_cbir.learning.feedback.parts import Parts
from desktop_cbir.learning.feedback.space import EVERY_ROW, Space

_DENSE_ROWS, _CHUNK = 2048, 128
# The coarse index opens this many parts, or one for so many photos if that is more.
_FEWEST_OPENED, _PHOTOS_FOR_AN_OPENED = 50_000, 4
_UNGUESSED_SAMPLE = 64


class Witnesses:
    """Values parts by their fit to a `phrase`, over its `spread`, plus their place along a `pull`.

    A bag is read when its witness, the part of most value, is first asked for.
    """

    def __init__(
        self, parts: Parts, phrase: Floats | None, spread: float, pull: Floats | None
    ) -> None:
        self.parts, self._phrase, self._spread, self._pull = parts, phrase, spread, pull
        self._chosen = np.zeros(len(parts), np.int64)  # A part's number plus 1, once it is known.

    def values(self, parts: Ints) -> Floats:
        """Return the values of some parts."""
        values = np.zeros(len(parts), np.float32)
        if self._phrase is not None:
            values += self.parts.fits(self._phrase, parts) / np.float32(self._spread)
        if self._pull is not None:
            values += self.parts.project(self._pull, parts)
        return values

    def of(self, rows: Ints) -> Ints:
        """Return the witnesses of some bags."""
        if len(new := rows[self._chosen[rows] == 0]):
            self._chosen[new] = self.parts.best(new, self.values)[0] + 1
        return self._chosen[rows] - 1

    @cached_property
    def guesses(self) -> Guesses:
        """Return the likely witnesses of the bags that have a part of much value, reading none."""
        parts, terms = self.parts, []
        if self._phrase is not None:
            terms.append(parts.cell_fits(self._phrase) / np.float32(self._spread))
        if self._pull is not None:
            terms.append(parts.project_cells(self._pull))
        worth = np.sum(terms, 0)
        return parts.guesses(worth, max(_FEWEST_OPENED, len(parts) // _PHOTOS_FOR_AN_OPENED))


class Witnessed:
    """A `View` in which a cosine is `share` of the witnesses' and the rest of the wholes'."""

    def __init__(self, space: Space, witnesses: Witnesses, share: float) -> None:
        self._space, self._parts = space, witnesses.parts
        self.witnesses, self.share = witnesses, share
        self._weights = np.float32(math.sqrt(1 - share)), np.float32(math.sqrt(share))
        self.dense: Floats | None = None
        if len(space) <= _DENSE_ROWS:
            self.dense = self.take(np.arange(len(space)))

    def __len__(self) -> int:
        return len(self._space)

    def joined(self, wholes: Floats, witnesses: Floats) -> Floats:
        """Return where pictures lie, given where their wholes and their witnesses do."""
        joined = np.empty((len(wholes), 2, wholes.shape[1]), np.float32)
        np.multiply(wholes, self._weights[0], joined[:, 0])
        np.multiply(witnesses, self._weights[1], joined[:, 1])
        return joined.reshape(len(wholes), 2 * wholes.shape[1])

    def take(self, rows: Ints) -> Floats:
        """Return rows as unit vectors."""
        if self.dense is not None:
            return self.dense[rows]
        return in_chunks(self._take, np.column_stack([rows, self.witnesses.of(rows)]), _CHUNK)

    def project(self, direction: Floats, rows: Ints | slice = EVERY_ROW) -> Floats:
        """Return the dot product of some rows, or of all, with one direction."""
        products: Floats
        if self.dense is not None:
            products = self.dense[rows] @ direction.astype(np.float32)
        else:
            on_wholes, on_parts = self._halves(direction)
            witnesses = self.witnesses.of(np.arange(len(self)) if isinstance(rows, slice) else rows)
            products = self._space.project(on_wholes, rows)
            products += self._parts.project(on_parts, witnesses)
        return products

    def estimate(self, direction: Floats) -> Floats:
        """Return every row's product with a direction, with its cell in place of its witness."""
        (on_wholes, on_parts), guesses = self._halves(direction), self.witnesses.guesses
        usual = self._usual(on_parts)
        products = self._space.estimate(on_wholes)
        products += usual
        gains = (self._parts.project_cells(on_parts) - usual).clip(0)
        products[guesses.rows] += gains[guesses.cells]
        return products

    def refine(self, direction: Floats, rows: Ints) -> Floats:
        """Return some rows' products with a direction, with their likely witnesses."""
        (on_wholes, on_parts), guesses = self._halves(direction), self.witnesses.guesses
        places = guesses.places(rows)
        of_parts = np.full(len(rows), self._usual(on_parts))
        of_parts[places >= 0] = self._parts.project(on_parts, guesses.parts[places[places >= 0]])
        products: Floats = self._space.project(on_wholes, rows) + of_parts
        return products

    def whiten(self, vectors: Floats) -> Floats:
        """Return vectors with the commonest ways in which wholes and parts vary played down."""
        wholes, witnesses = np.split(vectors, 2, axis=-1)
        return np.hstack([self._space.whiten(wholes), self._parts.whiten(witnesses)])

    def _take(self, pairs: Ints) -> Floats:
        return self.joined(self._space.take(pairs[:, 0]), self._parts.take(pairs[:, 1]))

    def _halves(self, direction: Floats) -> tuple[Floats, Floats]:
        half = len(direction) // 2
        return self._weights[0] * direction[:half], self._weights[1] * direction[half:]

    def _usual(self, on_parts: Floats) -> np.float32:
        """Return what the witness of a photo adds that has no part in an opened cell."""
        return np.float32(self._unguessed @ on_parts)

    @cached_property
    def _unguessed(self) -> Floats:
        rows = self._parts.some_rows(_UNGUESSED_SAMPLE)
        others = rows[self.witnesses.guesses.places(rows) < 0]
        mean: Floats = self._parts.take(self.witnesses.of(others if len(others) else rows)).mean(0)
        return mean
