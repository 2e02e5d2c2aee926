"""Photos and their vectors at one moment, in a form that nothing can change."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain

import numpy as np

from desktop_cbir.base.arrays import NO_ROWS, Bools, Floats, Ints, locate
from desktop_cbir.catalogue.cache import Cache, frame_keys
from desktop_cbir.catalogue.coarse_index import coarse_index
from desktop_cbir.descriptors.descriptor import Descriptor
from desktop_cbir.learning.feedback.packed_parts import rotated
from desktop_cbir.learning.feedback.parts import Parts
from desktop_cbir.learning.feedback.space import Space


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Row r of `space`, and bag r of any `parts`, is photo `ids[r]`.

    Rows are in order of content, so that no result depends on a file's name or folder. A video's
    row is one of its `frames`, the one at `seconds`, which are NaN for a photo.
    """

    descriptor: Descriptor
    ids: Ints
    pictures: Ints
    space: Space
    without_vectors: Ints
    parts: Parts | None = None
    frames: "Frames | None" = None
    seconds: Floats | None = None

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

    def of_rows(self, rows: Ints) -> "Snapshot":
        """Return a snapshot of some rows."""
        return Snapshot(
            *(self.descriptor, self.ids[rows], self.pictures[rows], self.space.of_rows(rows)),
            *(self.without_vectors, self.parts and self.parts.of_rows(rows), None),
            None if self.seconds is None else self.seconds[rows],
        )


@dataclass(frozen=True, eq=False)
class Frames:
    """The videos' frames, as `rows` of a snapshot of `all` photos and frames.

    `firsts` are the rows there of the photos and of the videos' first frames. Each frame's owner
    is a place among those.
    """

    all: Snapshot
    firsts: Ints
    rows: Ints
    owners: Ints

    @property
    def seconds(self) -> Floats:
        """Return each frame's moment."""
        assert self.all.seconds is not None
        return self.all.seconds[self.rows]

    def best(self, scores: Floats) -> Ints:
        """Return the frame of each video that has its highest score. A tie goes to the earlier."""
        order = np.lexsort((-scores, self.owners))
        return order[np.unique(self.owners[order], return_index=True)[1]]

    def rows_at(self, chosen: Ints) -> Ints:
        """Return `firsts`, with a chosen frame for each video."""
        rows = self.firsts.copy()
        rows[self.owners[chosen]] = self.rows[chosen]
        return rows

    def at(self, chosen: Ints) -> Snapshot:
        """Return the library with a chosen frame for each video."""
        return replace(self.all.of_rows(self.rows_at(chosen)), frames=self)


def take_with_frames(cache: Cache, descriptor: Descriptor, ids: Ints, pictures: Ints) -> Snapshot:
    """Return the vectors of any photos, with those of every frame of the videos among them."""
    if not (moments := cache.moments(pictures)):
        return take_snapshot(cache, descriptor, ids, pictures)
    videos = np.flatnonzero(np.isin(pictures, list(moments)))
    times = [moments[key] for key in pictures[videos].tolist()]
    later = [frame_keys(key, len(moments[key]))[1:] for key in pictures[videos].tolist()]
    owners = np.concatenate([np.arange(len(ids)), np.repeat(videos, list(map(len, later)))])
    seconds = np.concatenate([np.full(len(ids), np.nan), *(each[1:] for each in times)])
    seconds[videos] = [each[0] for each in times]
    keys = np.concatenate([pictures, np.fromiter(chain(*later), np.int64)])
    every = take_snapshot(cache, descriptor, np.arange(len(keys)), keys)
    entries, lacking = every.ids, every.without_vectors
    firsts = np.flatnonzero(entries < len(ids))
    places = locate(owners[entries], entries[firsts])
    rows = np.flatnonzero(~np.isnan(seconds[entries]) & (places >= 0))
    rows = rows[np.argsort(entries[rows], kind="stable")]
    every = replace(
        every,
        ids=ids[owners[entries]],
        without_vectors=ids[lacking[lacking < len(ids)]],
        seconds=seconds[entries],
    )
    return (
        Frames(every, firsts, rows, places[rows]).at(NO_ROWS)
        if len(rows)
        else every.of_rows(firsts)
    )


def take_snapshot(cache: Cache, descriptor: Descriptor, ids: Ints, pictures: Ints) -> Snapshot:
    """Return the vectors of any photos. `pictures` are their keys, or -1."""
    order = np.argsort(pictures, kind="stable")
    store, slots = cache.vectors.open(descriptor.key, pictures[order])
    parts = None
    if descriptor.has_parts:
        bags = cache.vectors.open_bags(descriptor.parts_key, pictures[order])
        slots[bags.sizes == 0] = -1
        index = partial(coarse_index, cache, descriptor.parts_key, bags.file, bags.store)
        parts = Parts(bags.store, bags.starts[slots >= 0], bags.sizes[slots >= 0], index)
    has = order[slots >= 0]
    arrays = ids[has], pictures[has], ids[np.sort(order[slots < 0])]
    for array in arrays:
        array.flags.writeable = False
    space = Space(store, slots[slots >= 0], descriptor.features)
    return Snapshot(descriptor, *arrays[:2], space, arrays[2], parts or None)


def best_part_fits(
    cache: Cache, descriptor: Descriptor, pictures: Ints, direction: Floats
) -> Floats:
    """Return the product of each picture's best part with a direction, or NaN if it has none."""
    fits = np.full(len(pictures), np.nan)
    snapshot = take_snapshot(cache, descriptor, np.arange(len(pictures)), pictures)
    if (parts := snapshot.parts) is not None:
        fits[snapshot.ids] = parts.best(
            np.arange(len(parts)), partial(parts.fits, rotated(direction))
        )[1]
    return fits
