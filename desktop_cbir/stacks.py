"""Files that show one photo: a RAW file and its JPEG, exact copies, and near-duplicates."""

from collections import Counter
from functools import cache, partial

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from desktop_cbir.base.arrays import NO_ROWS, Floats, Ints, locate, unit
from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.descriptors.descriptor import CLASSIC
from desktop_cbir.learning.feedback.space import Space
from desktop_cbir.workspace import Workspace

# Colour and texture tell frames apart that a neural model, which sees the subject, would join.
_NEAR_COSINE, _NEAR_CORRELATION = 0.85, 0.85
_AXES, _NEIGHBOURS, _CHUNK = 10, 6, 512


def with_companions(workspace: Workspace, ids: Ints) -> Ints:
    """Return the photos, and the other files of each RAW and JPEG pair among them."""
    raws, covers = workspace.catalogue.photos.stacks(workspace.root)
    touched = np.isin(covers, covers[np.isin(raws, ids) | np.isin(covers, ids)])
    return np.concatenate([ids, np.setdiff1d(np.r_[raws[touched], covers[touched]], ids)])


def fold_stacks(workspace: Workspace, ids: Ints) -> Ints:
    """Return each photo's stand-in: a RAW file's JPEG if that is listed too, else itself."""
    raws, covers = workspace.catalogue.photos.stacks(workspace.root)
    listed = np.isin(covers, ids)
    places = locate(ids, raws[listed])
    return np.where(places >= 0, np.r_[covers[listed], 0][places], ids)


def stack_tag_counts(workspace: Workspace, ids: Ints) -> dict[str, int]:
    """Return how many of the photos have each tag, on their own file or on its RAW file."""
    labels, (raws, covers) = (
        workspace.catalogue.labels,
        workspace.catalogue.photos.stacks(workspace.root),
    )
    counts, behind = Counter(labels.counts(ids)), np.isin(covers, ids) & ~np.isin(raws, ids)
    tags = labels.tags(np.r_[raws[behind], covers[behind]])
    pairs = zip(raws[behind].tolist(), covers[behind].tolist(), strict=True)
    extra = {(cover, tag) for raw, cover in pairs for tag in tags[raw] if tag not in tags[cover]}
    return dict(sorted((counts + Counter(tag for _, tag in extra)).items()))


class Duplicates:
    """The groups of photos in a folder that are the same picture, or nearly."""

    def __init__(self, workspace: Workspace, task: Task = UNWATCHED) -> None:
        snapshot = workspace.snapshot_of(
            CLASSIC, *workspace.catalogue.photos.pictures(workspace.root)
        )
        same = np.flatnonzero(snapshot.pictures[1:] == snapshot.pictures[:-1])
        left, right = _near_pairs(snapshot.space, task)
        outline = cache(partial(_outline, workspace))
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


def _outline(workspace: Workspace, picture: int) -> Floats:
    """Return where a picture is light and dark. Two lawns share a texture, but not this."""
    from desktop_cbir.media.decode import from_thumbnail

    jpeg = workspace.catalogue.cache.thumbnail(picture)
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
