"""A video is a bag of frames. Each round lets the frame that fits the search stand for it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from desktop_cbir.base.arrays import Ints
from desktop_cbir.catalogue.query import Query
from desktop_cbir.catalogue.snapshots import Snapshot
from desktop_cbir.learning.feedback.baselines import rocchio
from desktop_cbir.learning.feedback.lesson import Lesson
from desktop_cbir.search.evidence import Judged

_REPULSION = 0.25


def at_best_moments(
    snapshot: Snapshot, query: Query, judged: Judged, teach: Callable[[Snapshot, Judged], Lesson]
) -> Snapshot:
    """Return the snapshot with each video at the moment of its mark, or else at its best one.

    A video that was judged as a whole has a say in the choice only if nothing else does.
    """
    if (frames := snapshot.frames) is None:
        return snapshot
    owners = snapshot.ids[frames.owners]
    marked = {
        photo: mark.seconds for photo, mark in query.marks.items() if mark.seconds is not None
    }
    off = np.zeros(len(owners))
    for photo, seconds in marked.items():
        off[owners == photo] = np.abs(frames.seconds[owners == photo] - seconds)
    pinned = frames.best(-off)
    vague = np.setdiff1d(owners, list(marked))
    told = Judged(_without(judged.relevant, vague), _without(judged.irrelevant, vague))
    if not (len(told.relevant) or query.text or query.pictures):
        told = replace(told, relevant=judged.relevant)
    rows = snapshot.known_rows(np.concatenate([told.relevant, told.irrelevant]))
    trial = frames.all.of_rows(np.concatenate([frames.rows_at(pinned)[rows], frames.rows]))
    trial = replace(trial, ids=np.concatenate([snapshot.ids[rows], -1 - np.arange(len(owners))]))
    scores = rocchio(*teach(trial, told).prepared, _REPULSION).scores[len(rows) :]
    return frames.at(frames.best(np.where(np.isin(owners, list(marked)), -off, scores)))


def _without(photos: Ints, others: Ints) -> Ints:
    return photos[~np.isin(photos, others)]
