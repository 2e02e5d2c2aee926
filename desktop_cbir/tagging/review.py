"""One tag across the open folder: the photos that lack it, and those that should not have it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from desktop_cbir import tuning
from desktop_cbir.base.arrays import Bools, Floats, Ints, best, sampled, sigmoid, without
from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue.labels import Evidence
from desktop_cbir.learning.annotation.correction import logit
from desktop_cbir.learning.annotation.mislabelled import COMPARED, mislabelled, strangers
from desktop_cbir.records import SHOWN_CONFIDENCE, Subject
from desktop_cbir.tagging.corrected import CorrectedTagger
from desktop_cbir.tagging.taggers import LearnedTagger, WordTagger
from desktop_cbir.vectors.index import is_large

_CORRECTED = 1000
_SURE, _VERY_SURE = 0.8, 0.9
# In a large library, the photos that are read for each one that is wanted, and for each subject.
_READ_FOR_ONE, _READ_FOR_A_SUBJECT = 4, 6


class Undecided(NamedTuple):
    """Photos that may lack a tag, best first, and how many in the library probably do."""

    photos: Ints
    confidences: Floats
    missing: int


def undecided(
    model: CorrectedTagger, tag: str, known: Evidence, task: Task, wanted: int | None = None
) -> Undecided:
    """Return the folder's photos that neither have the tag nor were denied it.

    If only some are `wanted` of a large library, its index picks those that are read. Where most
    of those are likely, a random sample says how many more there are.
    """
    vectors, is_open = model.vectors, _open(model, known)
    if wanted is None or not is_large(len(vectors)):
        return _judged(model, tag, known, np.flatnonzero(is_open), task)
    count = max(tuning.SHORTLIST, _READ_FOR_ONE * wanted)
    rows = model.promising(tag, known.having, is_open, count)
    found = _judged(model, tag, known, rows, task)
    if found.missing <= len(rows) / 2:
        return found
    sample = without(np.flatnonzero(is_open & _sample(model, tuning.SHORTLIST)), rows)
    share = _judged(model, tag, known, sample, task).missing / max(len(sample), 1)
    return found._replace(missing=found.missing + round(share * (is_open.sum() - len(rows))))


def subjects(
    model: CorrectedTagger, words: Mapping[str, Evidence], task: Task
) -> dict[str, Subject]:
    """Return those of a tagger's words that the library surely holds, the commonest first.

    Of a large library it reads a random sample, and the few photos that promise most for each word.
    """
    vectors, is_read = model.vectors, np.ones(len(model.vectors), bool)
    assert isinstance(model.tagger, WordTagger)
    in_sample = _sample(model, tuning.SAMPLE) if is_large(len(vectors)) else is_read
    if is_large(len(vectors)):
        is_read = in_sample.copy()
        for word in task.track("Looking for subjects", words, len(words)):
            direction = model.tagger.direction(model.columns[word])
            is_read[vectors.best_by_codes(direction, _READ_FOR_A_SUBJECT)] = True
    read, scale = np.flatnonzero(is_read & vectors.listed), len(vectors) / max(in_sample.sum(), 1)
    likely = {}
    for word, known in words.items():
        task.check()
        rows = without(read, vectors.known_rows(np.r_[known.having, known.denied]))
        photos, confidences, count = _judged(model, word, known, rows, task)
        if count:
            about = max(count, round(scale * in_sample[vectors.rows(photos[:count])].sum()))
            likely[word] = Subject(photos[:count].tolist(), about), confidences[:count]
    return sure_subjects(likely)


def sure_subjects(likely: Mapping[str, tuple[Subject, Floats]]) -> dict[str, Subject]:
    """Return the words that a library surely holds, commonest first, by their confidences.

    A flower that the list lacks takes the name of the nearest one in it. So a word that only
    narrows down commoner words must be very sure of half of its photos, and any other of one.
    """
    sure, covered = {}, set[int]()
    for word, (subject, confidences) in sorted(likely.items(), key=lambda each: -each[1][0].about):
        narrows = len(covered.intersection(subject.photos)) > len(subject.photos) / 2
        if np.median(confidences) >= _VERY_SURE if narrows else confidences.max() >= _SURE:
            sure[word] = subject
            covered.update(subject.photos)
    return sure


def _open(model: CorrectedTagger, known: Evidence) -> Bools:
    is_open = model.vectors.listed.copy()
    is_open[model.vectors.known_rows(np.concatenate([known.having, known.denied]))] = False
    return is_open


def _sample(model: CorrectedTagger, count: int) -> Bools:
    chosen = np.zeros(len(model.vectors), bool)
    chosen[sampled(len(chosen), count)] = True
    return chosen


def _judged(model: CorrectedTagger, tag: str, known: Evidence, rows: Ints, task: Task) -> Undecided:
    """Recent decisions correct only the likeliest, so that the next batch comes at once."""
    vectors, confidences = model.vectors, model.first_opinion(tag, rows, task)
    if correction := model.correction(tag, known, task):
        head = best(confidences, _CORRECTED)
        shifts = correction.shift(vectors.plain(rows[head]))
        confidences[head] = sigmoid(logit(confidences[head]) + shifts)
    order, likely = best(confidences), np.count_nonzero(confidences >= SHOWN_CONFIDENCE)
    return Undecided(vectors.ids[rows[order]], confidences[order], int(likely))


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
