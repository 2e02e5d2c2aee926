"""Files that show one picture: exact copies, and near-duplicates."""

from functools import lru_cache

import numpy as np
from PIL import Image
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from desktop_cbir.base.arrays import Ints, locate
from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.descriptors.copies import is_copy, likely_pairs
from desktop_cbir.media.decode import from_thumbnail
from desktop_cbir.media.formats import content_key

_THUMBNAILS_KEPT = 64
_VERDICTS = "copies-1"


class Duplicates:
    """The groups of photos in a library that are the same picture. Videos must be identical."""

    def __init__(self, catalogue: Catalogue, scope: Scope, task: Task = UNWATCHED) -> None:
        ids, pictures = catalogue.photos.pictures(scope)
        keys, places = np.unique(pictures[pictures >= 0], return_inverse=True)
        pairs = locate(_near_pairs(catalogue, keys, task).ravel(), keys).reshape(-1, 2)
        links = coo_array((np.ones(len(pairs)), pairs.T), shape=(len(keys) + 1,) * 2)
        self._apart = catalogue.kept_apart.steps
        self._ids = ids[pictures >= 0]
        self._leaders = np.r_[connected_components(links, directed=False)[1][places], 0]

    def groups(self, ids: Ints) -> Ints:
        """Return a number for each photo that it shares with its duplicates alone."""
        places = locate(ids, self._ids)
        groups, apart = np.where(places >= 0, self._leaders[places], -ids), self._apart()
        # A photo that is kept apart from another of its group leaves it, unless it is the first.
        said: dict[int, set[int]] = {}
        for at in sorted(np.flatnonzero(np.isin(ids, list(apart))), key=ids.__getitem__):
            steps, own = said.setdefault(int(groups[at]), set()), apart[int(ids[at])]
            groups[at] = -ids[at] if steps & own else groups[at]
            steps |= own
        return groups

    def among(self, ids: Ints) -> list[list[int]]:
        """Return the groups of two or more among these photos, in their order."""
        found: dict[int, list[int]] = {}
        for photo, group in zip(ids.tolist(), self.groups(ids).tolist(), strict=True):
            found.setdefault(group, []).append(photo)
        return [group for group in found.values() if group[1:]]


def _near_pairs(catalogue: Catalogue, pictures: Ints, task: Task) -> Ints:
    """Return (n, 2) keys of pictures that are copies of each other. Each verdict is kept."""

    @lru_cache(_THUMBNAILS_KEPT)
    def thumbnail(picture: int) -> Image.Image | None:
        jpeg = catalogue.cache.thumbnail(picture)
        return from_thumbnail(jpeg) if jpeg else None

    sketches = catalogue.identities.sketches(pictures.tolist())
    keys, pairs = list(sketches), []
    greys = np.frombuffer(b"".join(sketches.values()), np.uint8)
    for done, found in likely_pairs(greys.reshape(len(keys), -1)) if keys else ():
        asked = [(keys[left], keys[right], way) for left, right, way in found.tolist()]
        names = {content_key(repr(each).encode()): each for each in asked}
        verdicts, new = catalogue.cache.items(_VERDICTS, names), {}
        try:
            for name in (name for name in names if name not in verdicts):
                task.report("Looking for duplicates", done, len(keys))
                one, other = map(thumbnail, names[name][:2])
                if one and other:
                    new[name] = bytes([is_copy(one, other, names[name][2])])
        finally:
            catalogue.cache.add_items(_VERDICTS, new)
        pairs += [names[name][:2] for name, verdict in (verdicts | new).items() if any(verdict)]
        task.check()
    return np.array(pairs, np.int64).reshape(-1, 2)
