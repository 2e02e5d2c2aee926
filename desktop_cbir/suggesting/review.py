"""One tag across the open folder: the photos that lack it, and those that should not have it."""

import numpy as np

from desktop_cbir.annotation.correction import logit
from desktop_cbir.annotation.doubts import doubted
from desktop_cbir.arrays import Floats, Ints, best, sigmoid
from desktop_cbir.catalogue.labels import Evidence
from desktop_cbir.suggesting.adapting import Adapted
from desktop_cbir.tasks import Task

_SHORTLIST = 1000


def undecided(model: Adapted, tag: str, known: Evidence, task: Task) -> tuple[Ints, Floats]:
    """Return the folder's photos that neither have the tag nor were denied it, with confidences.

    Recent decisions correct only the likeliest, so that the next batch comes at once.
    """
    gallery = model.gallery
    is_open = gallery.inside.copy()
    is_open[gallery.known_rows(np.concatenate([known.having, known.denied]))] = False
    rows = np.flatnonzero(is_open)
    confidences = model.first_opinion(tag, rows, task)
    if correction := model.correction(tag, known, task):
        head = best(confidences, _SHORTLIST)
        shifts = correction.shift(gallery.plain(rows[head]))
        confidences[head] = sigmoid(logit(confidences[head]) + shifts)
    return gallery.ids[rows], confidences


def doubtful(model: Adapted, tag: str, known: Evidence, task: Task) -> tuple[Ints, Floats]:
    """Return the folder's photos that have the tag although the others speak against it."""
    rows = model.gallery.known_rows(known.having)
    confidences = model.first_opinion(tag, rows, task)
    odd = np.flatnonzero(model.gallery.inside[rows] & doubted(confidences))
    odd = odd[best(-confidences[odd])]
    return model.gallery.ids[rows[odd]], confidences[odd]
