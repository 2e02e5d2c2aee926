"""One tag across the open folder: the photos that lack it, and those that should not have it."""

from collections.abc import Mapping

import numpy as np

from desktop_cbir.base.arrays import Floats, Ints, best, sigmoid
from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue.labels import Evidence
from desktop_cbir.learning.annotation.correction import logit
from desktop_cbir.learning.annotation.mislabelled import COMPARED, mislabelled, strangers
from desktop_cbir.tagging.corrected import CorrectedTagger
from desktop_cbir.tagging.taggers import LearnedTagger

_SHORTLIST = 1000
_SURE, _VERY_SURE = 0.8, 0.9


def undecided(model: CorrectedTagger, tag: str, known: Evidence, task: Task) -> tuple[Ints, Floats]:
    """Return the folder's photos that neither have the tag nor were denied it, with confidences.

    Recent decisions correct only the likeliest, so that the next batch comes at once.
    """
    vectors = model.vectors
    is_open = vectors.listed.copy()
    is_open[vectors.known_rows(np.concatenate([known.having, known.denied]))] = False
    rows = np.flatnonzero(is_open)
    confidences = model.first_opinion(tag, rows, task)
    if correction := model.correction(tag, known, task):
        head = best(confidences, _SHORTLIST)
        shifts = correction.shift(vectors.plain(rows[head]))
        confidences[head] = sigmoid(logit(confidences[head]) + shifts)
    return vectors.ids[rows], confidences


def sure_subjects(likely: Mapping[str, tuple[Ints, Floats]]) -> dict[str, Ints]:
    """Return the words that a library surely holds, commonest first, of their `likely` photos.

    A flower that the list lacks takes the name of the nearest one in it. So a word that only
    narrows down commoner words must be very sure of half of its photos, and any other of one.
    """
    sure, covered = {}, set[int]()
    for word, (photos, confidences) in sorted(likely.items(), key=lambda pair: -len(pair[1][0])):
        narrows = len(covered.intersection(photos.tolist())) > len(photos) / 2
        if np.median(confidences) >= _VERY_SURE if narrows else confidences.max() >= _SURE:
            sure[word] = photos
            covered.update(photos.tolist())
    return sure


def doubtful(model: CorrectedTagger, tag: str, known: Evidence, task: Task) -> tuple[Ints, Floats]:
    """Return the folder's photos that have the tag although the others speak against it."""
    rows = model.vectors.known_rows(known.having)
    confidences = model.first_opinion(tag, rows, task)
    wrong = mislabelled(confidences)
    # Colour and texture would set too many right photos apart.
    if model.vectors.knows_subjects and len(rows) in COMPARED:
        raw, tagger = model.vectors.raw(rows), model.tagger
        fits = tagger.text_fits(tag, raw) if isinstance(tagger, LearnedTagger) else None
        wrong |= strangers(model.vectors.plain(rows), confidences, fits)
    odd = np.flatnonzero(model.vectors.listed[rows] & wrong)
    odd = odd[~np.isin(model.vectors.ids[rows[odd]], known.vouched)]
    odd = odd[best(-confidences[odd])]
    return model.vectors.ids[rows[odd]], confidences[odd]
