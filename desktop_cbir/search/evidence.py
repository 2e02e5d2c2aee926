"""From a query's photo ids, pictures, words and tag to the arrays that a learner takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from desktop_cbir.base.arrays import NO_ROWS, Floats, Ints
from desktop_cbir.base.tasks import Task
from desktop_cbir.base.text import leaf, tidy_tag
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.labels import DENIED, is_tag
from desktop_cbir.catalogue.query import Query
from desktop_cbir.catalogue.snapshots import Snapshot
from desktop_cbir.descriptors.encoder import Encoder
from desktop_cbir.errors import InputError
from desktop_cbir.learning.feedback.bags import Bags
from desktop_cbir.learning.feedback.lesson import Lesson
from desktop_cbir.learning.feedback.marks import Marks
from desktop_cbir.learning.feedback.packed_parts import rotated
from desktop_cbir.learning.feedback.words import (
    implied_phrase,
    implied_scores,
    is_private,
    word_scores,
)
from desktop_cbir.search.fitting import Fit
from desktop_cbir.search.samples import Sample, Samples

# A tag may be on thousands of photos. More than this many of a class slow a round for little gain.
MOST_OF_A_CLASS = 300
# What all the words in a photo's writing add to its fit, where 1 is the lead of the best photos.
_WRITTEN_WEIGHT = 0.6


@dataclass(frozen=True)
class Judged:
    """The ids of the photos whose relevance is known, the examples first."""

    relevant: Ints
    irrelevant: Ints


def judged_photos(
    catalogue: Catalogue, query: Query, named: Sequence[Sequence[str]] = ()
) -> Judged:
    """Return the examples, the marks and the tag's photos. A mark overrules the other two.

    For each name of a tag in the words, `named` has the tags that it may mean. The photos that
    have them all are meant or, if there is none, those that have any.
    """
    carriers: list[set[int]] = []
    denied: set[int] = set()
    for tags in [*named, [tidy_tag(query.tag)]] if query.tag else named:
        labels = [row for tag in tags for row in catalogue.labels.branch(tag)]
        carriers.append({photo for photo, _, state in labels if is_tag(state)})
        denied |= {photo for photo, name, state in labels if name in tags and state in DENIED}
    having = (set.intersection(*carriers) or set.union(*carriers)) if carriers else set()
    denied -= having
    liked = dict.fromkeys([*query.examples, *sorted(query.relevant | having)])
    return Judged(
        np.array([photo for photo in liked if photo not in query.irrelevant], np.int64),
        np.array(list(query.irrelevant | (denied - liked.keys())), np.int64),
    )


def gather_lesson(
    catalogue: Catalogue,
    encoder: Encoder,
    snapshot: Snapshot,
    query: Query,
    judged: Judged,
    task: Task,
    fit: Fit,
) -> Lesson:
    """Return what the learner is told. Judged photos of other folders teach it too."""
    space, parts, descriptor = snapshot.space, snapshot.parts, snapshot.descriptor
    phrase = _phrase_vector(encoder, snapshot, query, task)
    unmarked = np.ones(len(space), bool)
    if len(space) == 0:
        return Lesson(space, Marks(np.empty((0, 1), np.float32), unmarked, snapshot.ids, unmarked))
    by_hand = snapshot.known_rows([*query.examples, *query.relevant, *query.irrelevant])
    reader = Samples(catalogue, encoder, snapshot, bool(query.text), task)
    boxes = reader.boxes(query)
    samples: list[Sample] = []
    relevant, rows = [], []
    for photos, liked in (judged.relevant, True), (judged.irrelevant, False):
        places = snapshot.rows(photos)
        inside = np.sort(places[places >= 0])
        unmarked[inside] = False
        inside = _thinned(inside, by_hand)
        outside = reader.elsewhere(photos[places < 0], boxes, MOST_OF_A_CLASS)
        if liked:
            outside += map(reader.cutout, query.pictures)
        samples += [*reader.photos(snapshot, inside, boxes), *outside]
        rows += [*inside, *[-1] * len(outside)]
        relevant += [liked] * (len(inside) + len(outside))
    wholes = np.vstack([space.raw(NO_ROWS), *(sample.whole for sample in samples)])
    volunteered = ~np.isin(rows, snapshot.known_rows([*query.relevant, *query.irrelevant]))
    words, curve, bags = None, None, None
    if parts is not None:
        liked_parts = [s.parts for s in compress(samples, relevant) if len(s.parts)]
        if not query.text and phrase is not None and is_private(parts, phrase, liked_parts):
            phrase = None
        if phrase is None and (things := [bag[0] for bag in liked_parts if len(bag) == 1]):
            everyday = descriptor.lexicon.vectors - descriptor.lexicon.ordinary
            phrase = implied_phrase(everyday, parts, np.stack(things))
            words = implied_scores(word_scores(space, phrase, parts)[0], len(samples))
        direction = None if phrase is None else rotated(phrase)
        bags = Bags(parts, [sample.parts for sample in samples], direction)
    if words is None and phrase is not None:
        words, curve = word_scores(space, phrase, parts)
        saying = snapshot.rows(fit.written)
        words[saying[saying >= 0]] += _WRITTEN_WEIGHT * fit.shares[saying >= 0]
        # Once a tag has photos, they say what it means.
        curve = curve if query.text or not any(relevant) else None
    classes, places = np.array(relevant, bool), np.array(rows, np.int64)
    marks = Marks(space.place(wholes), classes, places, unmarked, words, volunteered, curve)
    return Lesson(space, marks, bags)


def _thinned(rows: Ints, first: Ints) -> Ints:
    """Keep at most `MOST_OF_A_CLASS` rows. They are in order of content, so in no real order."""
    order = np.argsort(~np.isin(rows, first), kind="stable")
    return np.sort(rows[order[:MOST_OF_A_CLASS]])


def _phrase_vector(encoder: Encoder, snapshot: Snapshot, query: Query, task: Task) -> Floats | None:
    descriptor, text = snapshot.descriptor, query.text.strip()
    if text and not descriptor.has_text:
        raise InputError(
            f"The {descriptor.name} descriptor cannot search by words. Choose siglip2, which can."
        )
    text = text or leaf(tidy_tag(query.tag))
    if not (text and descriptor.has_text):
        return None
    vector: Floats = encoder.phrases(descriptor, [text], task)[0]
    return vector - descriptor.lexicon.ordinary if descriptor.has_parts else vector
