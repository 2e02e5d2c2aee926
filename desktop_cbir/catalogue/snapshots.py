"""Photos and their vectors at one moment, in a form that nothing can change."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from desktop_cbir.base.arrays import Bools, Ints, locate
from desktop_cbir.catalogue.cache import Cache
from desktop_cbir.descriptors.descriptor import Descriptor
from desktop_cbir.learning.feedback.parts import Parts
from desktop_cbir.learning.feedback.space import Space


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Row r of `space`, and bag r of any `parts`, is photo `ids[r]`.

    Rows are in order of content, so that no result depends on a file's name or folder.
    """

    descriptor: Descriptor
    ids: Ints
    pictures: Ints
    space: Space
    without_vectors: Ints
    parts: Parts | None = None

    @cached_property
    def _order(self) -> Ints:
        return np.argsort(self.ids)

    def rows(self, ids: Sequence[int] | Ints) -> Ints:
        """Return each photo's row, or -1."""
        return locate(np.asarray(ids, np.int64), self.ids, self._order)

    def known_rows(self, ids: Sequence[int] | Ints) -> Ints:
        """Return the rows of those photos that have one, in order of row."""
        rows = self.rows(ids)
        return np.unique(rows[rows >= 0])

    def mask(self, ids: Sequence[int] | Ints) -> Bools:
        """Return, for each row, whether it is one of these photos."""
        return np.isin(self.ids, ids)


def take_snapshot(cache: Cache, descriptor: Descriptor, ids: Ints, pictures: Ints) -> Snapshot:
    """Return the vectors of any photos. `pictures` are their keys, or -1."""
    order = np.argsort(pictures, kind="stable")
    store, slots = cache.vectors.open(descriptor.key, pictures[order])
    parts = None
    if descriptor.has_parts:
        rows, starts, sizes = cache.vectors.open_bags(descriptor.parts_key, pictures[order])
        slots[sizes == 0] = -1
        parts = Parts(rows, starts[slots >= 0], sizes[slots >= 0])
    has = order[slots >= 0]
    arrays = ids[has], pictures[has], ids[np.sort(order[slots < 0])]
    for array in arrays:
        array.flags.writeable = False
    space = Space(store, slots[slots >= 0], descriptor.features)
    return Snapshot(descriptor, *arrays[:2], space, arrays[2], parts or None)
