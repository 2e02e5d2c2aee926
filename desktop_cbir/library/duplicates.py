"""Files that show one picture: exact copies, and near-duplicates."""

from functools import cache, partial

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from desktop_cbir.base.arrays import NO_ROWS, Floats, Ints, locate, unit
from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.folders import Scope
from desktop_cbir.catalogue.snapshots import take_snapshot
from desktop_cbir.descriptors.descriptor import CLASSIC
from desktop_cbir.learning.feedback.space import Space

# Colour and texture tell frames apart that a neural model, which sees the subject, would join.
_NEAR_COSINE, _NEAR_CORRELATION = 0.85, 0.85
_AXES, _NEIGHBOURS, _CHUNK = 10, 6, 512


class Duplicates:
    """The groups of photos in a folder that are the same picture, or nearly."""

    def __init__(self, catalogue: Catalogue, scope: Scope, task: Task = UNWATCHED) -> None:
        snapshot = take_snapshot(catalogue.cache, CLASSIC, *catalogue.photos.pictures(scope.root))
        same = np.flatnonzero(snapshot.pictures[1:] == snapshot.pictures[:-1])
        left, right = _near_pairs(snapshot.space, task)
        outline = cache(partial(_outline, catalogue))
        candidates = zip(
            snapshot.pictures[left].tolist(), snapshot.pictures[right].tolist(), strict=True
        )
        alike = np.array(
            [
                outline(one) @ outline(other) >= _NEAR_CORRELATION
                for one, other in task.track("Comparing duplicates", candidates, len(left))
            ],
            bool,
        )
        pairs = np.r_[same, left[alike]], np.r_[same + 1, right[alike]]
        links = coo_array((np.ones(len(pairs[0])), pairs), shape=(len(snapshot.ids),) * 2)
        self._ids = snapshot.ids
        self._leaders = np.r_[connected_components(links, directed=False)[1], 0]

    def groups(self, ids: Ints) -> Ints:
        """Return a number for each photo that it shares with its duplicates alone."""
        places = locate(ids, self._ids)
        return np.where(places >= 0, self._leaders[places], -ids)

    def among(self, ids: Ints) -> list[list[int]]:
        """Return the groups of two or more among these photos, in their order."""
        found: dict[int, list[int]] = {}
        for photo, group in zip(ids.tolist(), self.groups(ids).tolist(), strict=True):
            found.setdefault(group, []).append(photo)
        return [group for group in found.values() if group[1:]]


def _outline(catalogue: Catalogue, picture: int) -> Floats:
    """Return where a picture is light and dark. Two lawns share a texture, but not this."""
    from desktop_cbir.media.decode import from_thumbnail

    jpeg = catalogue.cache.thumbnail(picture)
    small = from_thumbnail(jpeg).convert("L").resize((16, 16)) if jpeg else np.zeros(256)
    grey = np.asarray(small, np.float32).ravel()
    return unit(grey - grey.mean())


def _near_pairs(space: Space, task: Task) -> tuple[Ints, Ints]:
    """Find neighbours along the few main axes, and keep those that are close in all."""
    if len(space) < 2:
        return NO_ROWS, NO_ROWS
    rows = np.arange(len(space))
    axes = np.linalg.svd(space.take(rows[:: len(rows) // 500 + 1]), full_matrices=False)[2][:_AXES]
    points = np.stack([space.project(axis) for axis in axes], axis=1)
    tree, left, right = KDTree(points), [], []
    for start in range(0, len(rows), _CHUNK):
        task.report("Looking for duplicates", start, len(rows))
        some = rows[start : start + _CHUNK]
        near = tree.query(points[some], _NEIGHBOURS, distance_upper_bound=0.3)[1]
        at, rank = np.nonzero((near < len(rows)) & (near != some[:, None]))
        one, other = some[at], near[at, rank]
        close = (space.take(one) * space.take(other)).sum(1) >= _NEAR_COSINE
        left.append(one[close])
        right.append(other[close])
    return np.concatenate(left), np.concatenate(right)
