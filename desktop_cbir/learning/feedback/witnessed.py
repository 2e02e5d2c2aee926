"""A library in which each photo is its whole vector joined to its witness, the part that counts."""

import math

import numpy as np

from desktop_cbir.base.arrays import Floats, Ints
from desktop_cbir.learning.feedback.parts import Parts
from desktop_cbir.learning.feedback.space import Space

_DENSE_ROWS = 2048


class Witnessed:
    """A `View` whose witnesses are the parts with the highest `values`.

    A cosine between two rows is `share` of their witnesses' and the rest of their wholes'.
    """

    def __init__(self, space: Space, parts: Parts, values: Floats, share: float) -> None:
        self._space, self._parts, self.values, self.share = space, parts, values, share
        self.witnesses = parts.best(values)
        self._weights = np.float32(math.sqrt(1 - share)), np.float32(math.sqrt(share))
        self.dense: Floats | None = None
        if len(space) <= _DENSE_ROWS:
            self.dense = self.take(np.arange(len(space)))

    def __len__(self) -> int:
        return len(self._space)

    def joined(self, wholes: Floats, witnesses: Floats) -> Floats:
        """Return where pictures lie, given where their wholes and their witnesses do."""
        return np.hstack([self._weights[0] * wholes, self._weights[1] * witnesses])

    def take(self, rows: Ints) -> Floats:
        """Return rows as unit vectors."""
        if self.dense is not None:
            return self.dense[rows]
        return self.joined(self._space.take(rows), self._parts.take(self.witnesses[rows]))

    def project(self, direction: Floats) -> Floats:
        """Return every row's dot product with one direction."""
        products: Floats
        if self.dense is not None:
            products = self.dense @ direction.astype(np.float32)
        else:
            on_wholes, on_parts = np.split(direction, 2)
            products = self._weights[0] * self._space.project(on_wholes)
            products += self._weights[1] * self._parts.project(on_parts, self.witnesses)
        return products

    def whiten(self, vectors: Floats) -> Floats:
        """Return vectors with the commonest ways in which wholes and parts vary played down."""
        wholes, witnesses = np.split(vectors, 2, axis=-1)
        return np.hstack([self._space.whiten(wholes), self._parts.whiten(witnesses)])
