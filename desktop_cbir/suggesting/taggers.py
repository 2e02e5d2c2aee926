"""The two halves of the `auto` tagger: the user's own tags, and words that they have not used."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from desktop_cbir.annotation.background import strangers
from desktop_cbir.annotation.learner import Learner
from desktop_cbir.annotation.ranking import priorities, rarity_bonus
from desktop_cbir.annotation.words import Words, directions, lead, text_logits
from desktop_cbir.arrays import Floats, Ints, locate, sigmoid
from desktop_cbir.catalogue.labels import Evidence
from desktop_cbir.suggesting.gallery import Gallery
from desktop_cbir.suggesting.lessons import table
from desktop_cbir.suggesting.vocabulary import phrase, shipped_keywords
from desktop_cbir.tasks import Task

_LIBRARY_SAMPLE, _UNTAGGED_SAMPLE, _TAGGED_SAMPLE = 2000, 600, 2000
_ONE_ORDINARY_WORD_IN = 12


class Tagger(Protocol):
    """Anything that scores tags."""

    tags: list[str]

    def scores(self, ids: Ints, task: Task) -> tuple[Floats, Floats]:
        """Return (photos, tags) twice: logarithms that order a photo's tags, and confidences."""


def word_vectors(gallery: Gallery, tags: Sequence[str], task: Task) -> Floats:
    """Return the text model's vector for each tag."""
    return gallery.workspace.phrase_vectors(gallery.descriptor, list(map(phrase, tags)), task)


def _directions(gallery: Gallery, tags: Sequence[str], task: Task) -> Floats:
    ordinary = word_vectors(gallery, shipped_keywords()[::_ONE_ORDINARY_WORD_IN], task)
    return directions(word_vectors(gallery, tags, task), ordinary)


def _spread(rows: Ints, most: int) -> Ints:
    return rows[:: len(rows) // most + 1]


class Untaught:
    """The tagger of somebody who has tagged nothing."""

    def __init__(self) -> None:
        self.tags: list[str] = []

    def scores(self, ids: Ints, task: Task) -> tuple[Floats, Floats]:
        """Return tables without columns."""
        return np.empty((len(ids), 0), np.float32), np.empty((len(ids), 0), np.float32)


class WordTagger:
    """Scores words by their text alone. `bonus` is added to their order.

    With `compete`, the words are a list that covers most photos, and the best of them stands out.
    """

    def __init__(
        self, gallery: Gallery, tags: Sequence[str], bonus: float, compete: bool, task: Task
    ) -> None:
        self._gallery, self._bonus, self._compete, self.tags = gallery, bonus, compete, list(tags)
        self._directions = _directions(gallery, tags, task)

    def scores(self, ids: Ints, task: Task) -> tuple[Floats, Floats]:
        """Return the words' order and confidence for photos that have vectors."""
        fits = self._gallery.raw(self._gallery.rows(ids)) @ self._directions.T
        confidences = sigmoid(text_logits(fits) + (lead(fits) if self._compete else 0))
        return priorities(confidences, self._bonus), confidences


class LearnedTagger:
    """Scores the tags that have examples. Each tag in `evidence` must have one with a vector."""

    def __init__(self, gallery: Gallery, evidence: Mapping[str, Evidence], task: Task) -> None:
        self._gallery, self.tags = gallery, list(evidence)
        labels = table(gallery, [known.having for known in evidence.values()])
        self._examples = _with_background(gallery, np.diff(labels.indptr))
        words = None
        if gallery.descriptor.has_text:
            sample = gallery.raw(_spread(np.arange(len(gallery)), _LIBRARY_SAMPLE))
            words = Words.among(_directions(gallery, self.tags, task), sample)
        self._learner = Learner(
            lambda rows: gallery.views(self._examples[rows]), labels[self._examples], words, task
        )
        self._bonus = rarity_bonus(self._learner.counts, self._learner.counts.max())

    def scores(self, ids: Ints, task: Task) -> tuple[Floats, Floats]:
        """Return the tags' order and confidence for photos that have vectors."""
        rows = self._gallery.rows(ids)
        views, places = self._gallery.views(rows), locate(rows, self._examples)
        confidences = self._learner.confidences(views, places, task)
        return priorities(confidences, self._bonus), confidences


def _with_background(gallery: Gallery, tag_counts: Ints) -> Ints:
    """Return the rows of the tagged photos, and of untagged ones that are like none of them."""
    tagged = np.flatnonzero(tag_counts)
    untagged = _spread(np.flatnonzero(tag_counts == 0), _UNTAGGED_SAMPLE)
    far = strangers(gallery.plain(_spread(tagged, _TAGGED_SAMPLE)), gallery.plain(untagged))
    return np.union1d(tagged, untagged[far])
