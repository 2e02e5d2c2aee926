"""From a query's photo ids, pictures, words and tag to the arrays that a learner takes."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from desktop_cbir.base.arrays import Floats, Ints
from desktop_cbir.base.tasks import Task
from desktop_cbir.base.text import leaf, tidy_tag
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.labels import WITHDRAWN, is_tag
from desktop_cbir.catalogue.query import Query
from desktop_cbir.catalogue.snapshots import Snapshot, take_snapshot
from desktop_cbir.descriptors.encoder import Encoder
from desktop_cbir.errors import InputError
from desktop_cbir.learning.feedback.marks import Marks
from desktop_cbir.learning.feedback.words import word_scores

# A tag may be on thousands of photos. More than this many of a class slow a round for little gain.
MOST_OF_A_CLASS = 300


@dataclass(frozen=True)
class Judged:
    """The ids of the photos whose relevance is known, the examples first."""

    relevant: Ints
    irrelevant: Ints


def judged_photos(catalogue: Catalogue, query: Query) -> Judged:
    """Return the examples, the marks and the tag's photos. A mark overrules the other two."""
    tag = tidy_tag(query.tag)
    labels = catalogue.labels.branch(tag) if tag else []
    having = {photo for photo, _, state in labels if is_tag(state)}
    denied = {photo for photo, name, state in labels if name == tag and state != WITHDRAWN} - having
    liked = dict.fromkeys([*query.examples, *sorted(query.relevant | having)])
    return Judged(
        np.array([photo for photo in liked if photo not in query.irrelevant], np.int64),
        np.array(list(query.irrelevant | (denied - liked.keys())), np.int64),
    )


def gather_marks(
    catalogue: Catalogue,
    encoder: Encoder,
    snapshot: Snapshot,
    query: Query,
    judged: Judged,
    task: Task,
) -> Marks:
    """Return what the learner is told. Judged photos of other folders teach it too."""
    space, descriptor = snapshot.space, snapshot.descriptor
    phrase = _phrase_vector(encoder, snapshot, query, task)
    unmarked = np.ones(len(space), bool)
    if len(space) == 0:
        return Marks(np.empty((0, 1), np.float32), unmarked, snapshot.ids, unmarked)
    by_hand = snapshot.known_rows([*query.examples, *query.relevant, *query.irrelevant])
    vectors, relevant, rows = [], [], []
    for photos, liked in (judged.relevant, True), (judged.irrelevant, False):
        places = snapshot.rows(photos)
        inside = np.sort(places[places >= 0])
        unmarked[inside] = False
        inside = _thinned(inside, by_hand)
        outside = _vectors_elsewhere(catalogue, snapshot, photos[places < 0])
        if liked:
            outside += [encoder.picture(descriptor, jpeg) for jpeg in query.pictures]
        vectors += [space.take(inside), *(space.place(raw[None]) for raw in outside)]
        rows += [*inside, *[-1] * len(outside)]
        relevant += [liked] * (len(inside) + len(outside))
    words = None if phrase is None else word_scores(space, phrase)
    volunteered = ~np.isin(rows, snapshot.known_rows([*query.relevant, *query.irrelevant]))
    classes, places = np.array(relevant, bool), np.array(rows, np.int64)
    taught = np.vstack(vectors)
    for row, part in _marked_parts(catalogue, encoder, snapshot, query, task):
        taught[places == row] = space.place(part[None])
    return Marks(taught, classes, places, unmarked, words, volunteered)


def _marked_parts(
    catalogue: Catalogue, encoder: Encoder, snapshot: Snapshot, query: Query, task: Task
) -> Iterator[tuple[int, Floats]]:
    """Yield the row and vector of each mark on a box. Out of reach, the whole photo stands in."""
    boxes = {photo: mark.box for photo, mark in query.marks.items() if mark.box}
    for photo in catalogue.photos.rows(boxes).values() if boxes else ():
        task.check()
        if (row := int(snapshot.rows([photo.id])[0])) >= 0 and photo.picture is not None:
            with suppress(InputError):
                box = boxes[photo.id]
                yield row, encoder.part(snapshot.descriptor, photo.path, photo.picture, box)


def _thinned(rows: Ints, first: Ints) -> Ints:
    """Keep at most `MOST_OF_A_CLASS` rows. They are in order of content, so in no real order."""
    order = np.argsort(~np.isin(rows, first), kind="stable")
    return np.sort(rows[order[:MOST_OF_A_CLASS]])


def _vectors_elsewhere(catalogue: Catalogue, snapshot: Snapshot, photos: Ints) -> list[Floats]:
    photos = photos[~np.isin(photos, snapshot.without_vectors)]
    if len(photos) == 0:
        return []
    found = catalogue.photos.rows(photos).values()
    pictures = np.unique([row.picture for row in found if row.picture is not None])
    pictures = pictures[:MOST_OF_A_CLASS].astype(np.int64)
    other = take_snapshot(catalogue.cache, snapshot.descriptor, pictures, pictures).space
    return list(other.raw(np.arange(len(other))))


def _phrase_vector(encoder: Encoder, snapshot: Snapshot, query: Query, task: Task) -> Floats | None:
    descriptor, text = snapshot.descriptor, query.text.strip()
    if text and not descriptor.has_text:
        raise InputError(
            f"The {descriptor.name} descriptor cannot search by words. Choose siglip, which can."
        )
    text = text or leaf(tidy_tag(query.tag))
    if not (text and descriptor.has_text):
        return None
    vector: Floats = encoder.phrases(descriptor, [text], task)[0]
    return vector
