"""Grouping faces by average linkage, in a time that grows only with their number.

Many faces are split into blocks of alike ones, and each block is clustered alone. That is done
several times, with other splits, so that the groups of one person meet in some block.
"""

import numpy as np
from scipy import sparse

from desktop_cbir.base.arrays import Floats, Ints, sampled
from desktop_cbir.base.tasks import Task

_BLOCK = 2000
# What is added to the recogniser's threshold in each pass. A block may lack a face's best partner,
# so the first passes join only sure ones.
_MARGINS = 0.15, 0.08, 0.02, -0.05, -0.05, -0.05, -0.05
# The mean cosine between small groups says less, so two lone faces need this much more.
_DOUBT = 0.08


def group_faces(vectors: Floats, photos: Ints, same_person_above: float, task: Task) -> Ints:
    """Return a number for each face, equal within a group. No group has two faces of one photo."""
    groups, random = np.arange(len(vectors)), np.random.default_rng(0)
    shown_in = _incidence(np.unique(photos, return_inverse=True)[1]).T.tocsr()
    for margin in task.track("Grouping faces", _MARGINS, len(_MARGINS)) if len(vectors) else ():
        members = _incidence(groups)
        sums, sizes, in_photos = members @ vectors, members.sum(1), members @ shown_in
        merged, is_last = np.arange(len(sums)), len(sums) <= _BLOCK
        threshold = same_person_above + (_MARGINS[-1] if is_last else margin)
        for block in _blocks(sums, merged.copy(), random):
            task.check()
            merged[block] = block[_link(sums[block], sizes[block], in_photos[block], threshold)]
        groups = np.unique(merged, return_inverse=True)[1][groups]
        if is_last:
            break
    return groups


def _incidence(groups: Ints) -> sparse.csr_array:
    """Return (groups, members), with a 1 where a group has the member."""
    count = len(groups)
    shape = groups.max(initial=0) + 1, count
    return sparse.csr_array((np.ones(count, np.float32), (groups, np.arange(count))), shape)


def _blocks(points: Floats, rows: Ints, random: np.random.Generator) -> list[Ints]:
    """Halve some rows, across a direction in which they differ much, until each part is small."""
    if len(rows) <= _BLOCK:
        return [rows]
    sample = points[rows[sampled(len(rows), _BLOCK)]]
    sample = sample - sample.mean(0)
    direction = sample.T @ (sample @ random.standard_normal(points.shape[1], np.float32))
    halves = np.array_split(rows[np.argsort(points[rows] @ direction)], 2)
    return [block for half in halves for block in _blocks(points, half, random)]


def _link(sums: Floats, sizes: Floats, photos: sparse.csr_array, threshold: float) -> Ints:
    """Merge groups that are each other's nearest, until none is near. Return where each went."""
    ends, active = np.arange(len(sums)), np.arange(len(sums))
    is_apart = (photos @ photos.T).toarray() > 0
    while len(active) > 1:
        means, doubts = sums[active] / sizes[active, None], _DOUBT / 2 / sizes[active]
        likeness = means @ means.T
        likeness -= doubts + doubts[:, None]
        likeness[is_apart[np.ix_(active, active)]] = -1
        nearest, own = likeness.argmax(1), np.arange(len(active))
        is_near = likeness[own, nearest] > threshold
        pairs = np.flatnonzero(is_near & (nearest[nearest] == own) & (nearest > own))
        if not len(pairs):
            break
        kept, gone = active[pairs], active[nearest[pairs]]
        sums[kept] += sums[gone]
        sizes[kept] += sizes[gone]
        is_apart[kept] |= is_apart[gone]
        is_apart[:, kept] |= is_apart[:, gone]
        moves = np.arange(len(sums))
        moves[gone] = kept
        ends, active = moves[ends], np.setdiff1d(active[is_near], gone)
    return ends
