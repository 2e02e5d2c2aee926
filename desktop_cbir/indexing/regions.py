"""The regions of photos: computed from their thumbnails on demand, and kept in the cache."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from desktop_cbir.base.arrays import Ints
from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.descriptors import regions
from desktop_cbir.indexing.thumbnails import run_on_thumbnails

if TYPE_CHECKING:
    from PIL.Image import Image

Ids = Sequence[int] | Ints

_AT_ONCE = 256


def pictures_of(catalogue: Catalogue, ids: Ids) -> Ints:
    """Return each photo's picture key, or -1 if it cannot be shown."""
    keys = np.full(len(ids), -1, np.int64)
    for start in range(0, len(ids), _AT_ONCE):
        some = ids[start : start + _AT_ONCE]
        rows = catalogue.photos.rows(some)
        for place, row in enumerate(map(rows.get, some), start):
            if row and row.picture is not None:
                keys[place] = row.picture
    return keys


def lacks_regions(catalogue: Catalogue, ids: Ids) -> bool:
    """Return whether `compute_regions` has anything to do for these photos."""
    missing = _missing(catalogue, pictures_of(catalogue, ids))
    return any(map(catalogue.cache.thumbnail, missing))


def compute_regions(catalogue: Catalogue, ids: Ids, task: Task = UNWATCHED) -> None:
    """Compute and keep the regions that these photos lack, on all cores."""
    compute_for_pictures(catalogue, pictures_of(catalogue, ids), task)


def compute_for_pictures(catalogue: Catalogue, pictures: Ints, task: Task) -> None:
    """Do the same by picture key."""
    store, missing = partial(catalogue.cache.add_items, regions.KEY), _missing(catalogue, pictures)
    run_on_thumbnails(catalogue.cache, "Finding regions", _describe, store, missing, task)


def stored(catalogue: Catalogue, pictures: Ints, task: Task) -> Iterator[tuple[Ints, list[bytes]]]:
    """Yield, a few at a time, the positions of the pictures with regions, and the regions."""
    for start in range(0, len(pictures), _AT_ONCE):
        task.check()
        some = pictures[start : start + _AT_ONCE].tolist()
        items = catalogue.cache.items(regions.KEY, some)
        if places := [place for place, key in enumerate(some) if items.get(key)]:
            yield start + np.array(places), [items[some[place]] for place in places]


def _missing(catalogue: Catalogue, pictures: Ints) -> list[int]:
    cache, wanted = catalogue.cache, np.setdiff1d(pictures, [-1])
    few = len(wanted) <= _AT_ONCE  # Then asking for each is cheaper than listing them all.
    known = list(cache.items(regions.KEY, wanted)) if few else cache.keys(regions.KEY)
    missing: list[int] = np.setdiff1d(wanted, np.asarray(known, np.int64)).tolist()
    return missing


def _describe(image: "Image") -> bytes:
    return regions.describe(image).to_bytes()
