"""The two halves of the `auto` tagger: the user's own tags, and words that they have not used."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cache, partial
from typing import Protocol, Self, TypeVar

import numpy as np

from desktop_cbir import tuning
from desktop_cbir.base.arrays import Floats, Ints, locate, sigmoid
from desktop_cbir.base.tasks import Task
from desktop_cbir.base.text import leaf
from desktop_cbir.catalogue.labels import Evidence
from desktop_cbir.descriptors.neural.lexicon import as_phrase
from desktop_cbir.learning.annotation import prevalence
from desktop_cbir.learning.annotation.background import presumed_negatives
from desktop_cbir.learning.annotation.cooccurrence import Cooccurrence
from desktop_cbir.learning.annotation.correction import logit
from desktop_cbir.learning.annotation.detectors import (
    MOST_EXAMPLES,
    Detectors,
    Examples,
    LearnedDetectors,
    best_fits,
)
from desktop_cbir.learning.annotation.learner import Learner, Views, coherence
from desktop_cbir.learning.annotation.near_copies import representatives
from desktop_cbir.learning.annotation.ranking import priorities, rarity_bonus, reach_bonus
from desktop_cbir.learning.annotation.words import Words, blended, directions, lead, text_logits
from desktop_cbir.records import Box
from desktop_cbir.tagging.examples import table
from desktop_cbir.tagging.vectors import Scores, TaggerVectors
from desktop_cbir.tagging.vocabulary import kinds_of, shipped_keywords

_LIBRARY_SAMPLE, _UNTAGGED_SAMPLE, _TAGGED_SAMPLE = 2000, 800, 2000
_ONE_ORDINARY_WORD_IN = 12
# Below this tagged share of the library, confidence is checked against a sample of the rest.
_FEW_TAGGED, _CLASSIC_SAMPLE, _CLASSIC_PURITY = 0.05, 10_000, 0.72
_REACH_CELLS = 5_000_000
_CELLS_AT_ONCE, _ROWS_AT_ONCE = 500_000, 2048

AnyDetectors = TypeVar("AnyDetectors", bound=Detectors)


class Tagger(Protocol):
    """Anything that scores tags. Its `detectors`, if any, say where it saw them."""

    tags: list[str]
    detectors: Detectors | None

    def scores(self, ids: Ints, task: Task) -> tuple[Floats, Floats]:
        """Return (photos, tags) twice: logarithms that order a photo's tags, and confidences."""

    def following(self, vectors: TaggerVectors) -> Self:
        """Return the same tagger for other vectors, which follow those that it learned from."""


def chunks(count: int, tags: int) -> list[slice]:
    """Cut `count` photos into pieces that are quick to score."""
    step = int(np.clip(_CELLS_AT_ONCE // max(tags, 1), 1, _ROWS_AT_ONCE))
    return [slice(start, start + step) for start in range(0, count, step)]


def word_vectors(vectors: TaggerVectors, tags: Sequence[str], task: Task) -> Floats:
    """Return the text model's vector for each tag."""
    phrases = [as_phrase(leaf(tag), vectors.descriptor.text.prompt) for tag in tags]
    return vectors.encoder.phrases(vectors.descriptor, phrases, task)


def _directions(vectors: TaggerVectors, tags: Sequence[str], task: Task) -> Floats:
    ordinary = word_vectors(vectors, shipped_keywords()[::_ONE_ORDINARY_WORD_IN], task)
    return directions(
        word_vectors(vectors, tags, task), ordinary, vectors.descriptor.text.temperature
    )


def _spread(rows: Ints, most: int) -> Ints:
    return rows[:: len(rows) // most + 1]


def _reach(tagger: Tagger, vectors: TaggerVectors, task: Task) -> Floats:
    sample = _spread(vectors.ids, min(_LIBRARY_SAMPLE, _REACH_CELLS // len(tagger.tags)))
    return reach_bonus(_all_confidences(tagger, sample, task))


def _all_confidences(tagger: Tagger, ids: Ints, task: Task) -> Floats:
    pieces = chunks(len(ids), len(tagger.tags))
    return np.concatenate([tagger.scores(ids[piece], task)[1] for piece in pieces])


def _reading(detectors: AnyDetectors | None, vectors: TaggerVectors) -> AnyDetectors | None:
    return replace(detectors, parts=vectors.parts) if detectors and vectors.parts else None


class Untaught:
    """The tagger of somebody who has tagged nothing."""

    def __init__(self) -> None:
        self.tags: list[str] = []
        self.detectors: Detectors | None = None

    def scores(self, ids: Ints, task: Task) -> tuple[Floats, Floats]:
        """Return tables without columns."""
        return np.empty((len(ids), 0), np.float32), np.empty((len(ids), 0), np.float32)

    def following(self, vectors: TaggerVectors) -> Self:
        """Return itself."""
        return self


class WordTagger:
    """Scores words by their text alone. `bonus` is added to their order.

    With `compete`, the words are a list that covers most photos, and the best of them stands out.
    """

    def __init__(
        self, vectors: TaggerVectors, tags: Sequence[str], bonus: float, compete: bool, task: Task
    ) -> None:
        self._vectors, self._compete, self.tags = vectors, compete, list(tags)
        self._directions = _directions(vectors, tags, task)
        self.detectors = (
            Detectors(parts, parts.codec.rotate(self._directions))
            if (parts := vectors.parts)
            else None
        )
        self._kinds = kinds_of(self.tags) if compete else {}
        self._bonus: Floats | float = bonus
        if not compete:
            self._bonus = bonus + _reach(self, vectors, task)

    def scores(self, ids: Ints, task: Task) -> tuple[Floats, Floats]:
        """Return the words' order and confidence for photos that have vectors."""
        task.check()
        return self._vectors.by_best_frame(ids, lambda rows, _: self._scores(rows))

    def following(self, vectors: TaggerVectors) -> Self:
        """Return the same tagger for other vectors."""
        other = copy(self)
        other._vectors, other.detectors = vectors, _reading(self.detectors, vectors)
        return other

    def direction(self, column: int) -> Floats:
        """Return the direction along which whole pictures fit a word."""
        return np.asarray(self._directions[column])

    def _scores(self, rows: Ints) -> Scores:
        detectors = self.detectors
        fits = blended(
            self._vectors.raw(rows) @ self._directions.T,
            detectors.fits(rows) if detectors else None,
        )
        logits = text_logits(fits, self._vectors.descriptor.text.tag_chance)
        confidences = sigmoid(logits + (lead(fits) if self._compete else 0))
        order = priorities(confidences, self._bonus)
        for general, kinds in self._kinds.items():  # A likely rose is as likely a flower.
            confidences[:, general] = confidences[:, kinds].max(1)
        return order, confidences


class LearnedTagger:
    """Scores the tags that have examples. Each tag in `evidence` must have one with a vector."""

    def __init__(
        self,
        vectors: TaggerVectors,
        evidence: Mapping[str, Evidence],
        sightings: Mapping[str, Mapping[int, Box]],
        task: Task,
    ) -> None:
        self._vectors, self.tags = vectors, list(evidence)
        labels = table(vectors, [known.having for known in evidence.values()])
        task.check()
        tagged = np.flatnonzero(np.diff(labels.indptr))
        originals = representatives(
            lambda rows: vectors.plain(tagged[rows]),
            labels[tagged],
            vectors.projections(tagged),
            task,
        )
        # For each row, the example that stands for it. For each photo, its row in `labels`.
        self._standing, self._labelled = np.arange(vectors.frame_count), np.arange(len(vectors))
        self._standing[tagged] = tagged[originals]
        distinct = np.unique(tagged[originals])
        self._tagged = len(distinct)
        self._examples = np.union1d(
            distinct, _background(vectors, tagged, distinct, len(self.tags))
        )
        task.check()
        words = None
        if vectors.descriptor.has_text:
            sample = vectors.raw(_spread(np.arange(len(vectors)), _LIBRARY_SAMPLE))
            words = Words.among(
                _directions(vectors, self.tags, task), sample, vectors.descriptor.text.tag_chance
            )
        self._words, self._detectors = words, None
        alike = np.zeros(len(self.tags), np.float32)
        if vectors.parts and words:
            examples = [
                self._placed(known.having, sightings.get(tag, {}))
                for tag, known in evidence.items()
            ]
            self._detectors = LearnedDetectors.learn(
                vectors.parts, vectors.parts.codec.rotate(words.directions), examples, task
            )
            library = vectors.plain(_spread(np.arange(len(vectors)), tuning.CLASS_SIZE))
            for tag, boxes in enumerate(examples):
                task.check()
                alike[tag] = coherence(vectors.plain(np.array([*boxes])), library)
        self.detectors: Detectors | None = self._detectors
        self._learner = Learner(
            lambda rows: self._views(self._examples[rows]),
            labels[self._examples],
            words,
            task,
            alike,
        )
        # A neural model already sees all that a photo's other tags could tell.
        self._labels, self._cooccurrence = (
            labels,
            None if vectors.knows_subjects else Cooccurrence(labels),
        )
        self._bonus = rarity_bonus(self._learner.counts, self._learner.counts.max())
        self._shifts = None
        is_checked = len(self._examples) > len(distinct) and len(tagged) < _FEW_TAGGED * len(
            vectors
        )
        most = _CLASSIC_SAMPLE if is_checked and not vectors.knows_subjects else _LIBRARY_SAMPLE
        rows = _spread(np.arange(len(vectors)), min(most, _REACH_CELLS // len(self.tags)))
        usual = _all_confidences(self, vectors.ids[rows], task)
        if is_checked:
            self._shifts = self._prevalence(tagged, usual[~np.isin(rows, tagged)], task)
            usual = sigmoid(logit(usual) + self._shifts)
        self._bonus = self._bonus + reach_bonus(usual)

    def scores(self, ids: Ints, task: Task) -> tuple[Floats, Floats]:
        """Return the tags' order and confidence for photos that have vectors."""
        return self._vectors.by_best_frame(ids, partial(self._scores, task))

    def following(self, vectors: TaggerVectors) -> Self:
        """Return the same tagger for other vectors. A new photo is no example, and has no tag."""
        other, then = copy(self), vectors.rows_in(self._vectors)
        other._vectors, other._standing = vectors, np.full(vectors.frame_count, -1)
        other._standing[: len(vectors)] = np.append(self._standing, -1)[then]
        other._labelled = np.append(self._labelled, -1)[then]
        other.detectors = other._detectors = _reading(self._detectors, vectors)
        return other

    def _scores(self, task: Task, rows: Ints, photos: Ints) -> Scores:
        views, places = self._views(rows), locate(self._standing[rows], self._examples)
        confidences = self._learner.confidences(views, places, task)
        if self._shifts is not None:
            confidences = sigmoid(logit(confidences) + self._shifts)
        if self._detectors and views.standing:
            confidences = self._detectors.with_boxes(confidences, views.standing())
        order = priorities(confidences, self._bonus)
        if self._cooccurrence:
            labelled = self._labelled[photos]
            own = self._labels[labelled].multiply((labelled >= 0)[:, None])
            order += self._cooccurrence.lift(own.tocsr())
        return order, confidences

    def text_fits(self, tag: str, raw: Floats) -> Floats | None:
        """Return how well raw vectors fit a tag's text, unless its photos do not bear that out."""
        if self._words is None or self._learner.trust[column := self.tags.index(tag)] < 1:
            return None
        fits: Floats = raw @ self._words.directions[column]
        return fits

    def _prevalence(self, tagged: Ints, untagged: Floats, task: Task) -> Floats:
        vectors = self._vectors
        own, labels = (
            _all_confidences(self, vectors.ids[tagged], task),
            self._labels[tagged].tocsc(),
        )
        held_out = [own[labels[:, [tag]].indices, tag] for tag in range(len(self.tags))]
        purity = 1 if vectors.knows_subjects else _CLASSIC_PURITY
        return prevalence.shifts(untagged, held_out, purity)

    def _views(self, rows: Ints) -> Views:
        views = Views(self._vectors.joined(rows, self._tagged), self._vectors.raw(rows))
        if (detectors := self._detectors) is None or (words := self._words) is None:
            return views
        standing = cache(lambda: detectors.standing(rows, self._standing[rows]))
        return views._replace(
            standing=standing,
            sighted=lambda: standing() * detectors.trust,
            by_words=lambda tags: best_fits(
                detectors.parts, rows, detectors.parts.codec.rotate(words.directions[tags])
            ),
        )

    def _placed(self, photos: Ints, boxes: Mapping[int, Box]) -> Examples:
        """Return a few different examples of a tag, those with a box first."""
        rows = self._vectors.rows(list(boxes))
        boxed = dict(zip(rows.tolist(), boxes.values(), strict=True))
        rows = np.unique(self._standing[self._vectors.known_rows(photos)]).tolist()
        rows.sort(key=lambda row: row not in boxed)
        return {row: boxed.get(row) for row in rows[:MOST_EXAMPLES]}


def _background(vectors: TaggerVectors, tagged: Ints, distinct: Ints, tags: int) -> Ints:
    """Return the rows of untagged photos that are like none of the `distinct` tagged ones."""
    untagged = np.delete(np.arange(len(vectors)), tagged)
    sample = _spread(untagged, _UNTAGGED_SAMPLE)
    plain = vectors.plain(_spread(distinct, _TAGGED_SAMPLE)), vectors.plain(sample)
    return sample[presumed_negatives(*plain, tags, len(tagged) / max(1, len(untagged)))]
