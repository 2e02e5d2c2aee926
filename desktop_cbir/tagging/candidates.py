"""Which tags may be suggested, and the best of them for each photo."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from desktop_cbir.base.arrays import Floats, Ints
from desktop_cbir.base.tasks import Task
from desktop_cbir.base.text import checked_tag, folded, leaf
from desktop_cbir.catalogue.labels import Evidence
from desktop_cbir.learning.annotation.ranking import in_tiers, priorities
from desktop_cbir.records import Box, Suggestion
from desktop_cbir.tagging.corrected import CorrectedTagger
from desktop_cbir.tagging.examples import NOTHING, table
from desktop_cbir.tagging.people import PeopleTagger
from desktop_cbir.tagging.vectors import TaggerVectors


def meanings(vocabulary: Iterable[str], evidence: Mapping[str, Evidence]) -> dict[str, str]:
    """Return the tag that each word stands for, by word. A tag is meant by one word only.

    A word is the tag of that spelling, else that tag in another case, else the most used tag
    that ends in it: "heron" is "Birds|Heron". Any other word stands for itself.
    """
    by_use = sorted(evidence, key=lambda tag: len(evidence[tag].having))
    known = {folded(leaf(tag)): tag for tag in by_use} | {folded(tag): tag for tag in by_use}
    words: dict[str, str] = {}
    for word in vocabulary:
        tag = checked_tag(word)
        words.setdefault(tag if tag in evidence else known.get(folded(tag), tag), word)
    return {word: tag for tag, word in words.items()}


@dataclass(frozen=True)
class ByFaces:
    """Puts the people's tagger to the rows of `vectors`, as if it were a `CorrectedTagger`."""

    vectors: TaggerVectors
    people: PeopleTagger

    @property
    def columns(self) -> Mapping[str, int]:
        """Return each person's column by tag."""
        return self.people.columns

    def scores(self, rows: Ints, *_: object) -> tuple[Floats, Floats]:
        """Return the (rows, people) order and confidences. Without a face, nobody is suggested."""
        chances = self.people.confidences(self.vectors.ids[rows], sorted({*self.columns.values()}))
        return np.where(chances > 0, priorities(chances, 0), -np.inf), chances

    def boxes(self, rows: Ints, columns: Ints) -> list[Box | None]:
        """Return the face in each row that may be the person beside it."""
        photos, tags = self.vectors.ids[rows], {at: tag for tag, at in self.columns.items()}
        found = {
            at: self.people.boxes(tags[at], photos[columns == at]) for at in np.unique(columns)
        }
        return [found[at].get(photo) for photo, at in zip(photos.tolist(), columns, strict=True)]


@dataclass(frozen=True)
class Offer:
    """Some of a model's tags, by the name under which each is suggested.

    A tag comes before all those that reach fewer of their confidence `levels`.
    """

    model: CorrectedTagger | ByFaces
    tags: Mapping[str, str]
    levels: Sequence[float]


class CandidateTags:
    """The tags on offer, less those that a photo has or was denied."""

    def __init__(self, offers: Sequence[Offer], evidence: Mapping[str, Evidence]) -> None:
        self._offers, self._evidence = offers, evidence
        self._columns = [[o.model.columns[tag] for tag in o.tags.values()] for o in offers]
        self.names = [name for offer in offers for name in offer.tags]
        known = [evidence.get(tag, NOTHING) for offer in offers for tag in offer.tags.values()]
        decided = [np.concatenate([each.having, each.denied]) for each in known]
        self._decided = table(offers[0].model.vectors, decided)

    def best(self, rows: Ints, top: int, task: Task) -> list[list[Suggestion]]:
        """Return the `top` suggestions for each of some rows of `vectors`."""
        order, confidences = self._scores(rows, task)
        order[self._decided[rows].nonzero()] = -np.inf
        chosen = _leading(order, top)
        counts = np.isfinite(np.take_along_axis(order, chosen, 1)).sum(1).tolist()
        sure = np.take_along_axis(confidences, chosen, 1).tolist()
        names = np.array(self.names, object)[chosen].tolist()
        found = zip(names, sure, self._boxes(rows, chosen).tolist(), counts, strict=True)
        return [list(map(Suggestion, tags[:count], *rest)) for tags, *rest, count in found]

    def _boxes(self, rows: Ints, chosen: Ints) -> NDArray[np.object_]:
        """Return where each row shows each of its chosen tags."""
        boxes, first = np.full(chosen.shape, None), 0
        for offer, columns in zip(self._offers, self._columns, strict=True):
            cells = np.nonzero((chosen >= first) & (chosen < first + len(columns)))
            tags = np.array(columns, np.int64)[chosen[cells] - first]
            boxes[cells] = offer.model.boxes(rows[cells[0]], tags)
            first += len(columns)
        return boxes

    def _scores(self, rows: Ints, task: Task) -> tuple[Floats, Floats]:
        orders, confidences = [], []
        for offer, columns in zip(self._offers, self._columns, strict=True):
            order, confidence = offer.model.scores(rows, self._evidence, task)
            orders.append(in_tiers(order, confidence, offer.levels)[:, columns])
            confidences.append(confidence[:, columns])
        return np.hstack(orders), np.hstack(confidences)


def _leading(scores: Floats, count: int) -> Ints:
    """Return the columns of each row's `count` highest scores, best first."""
    if count >= scores.shape[1]:
        return np.argsort(-scores, axis=1, kind="stable")
    some = np.sort(np.argpartition(-scores, count, axis=1)[:, :count], axis=1)
    order = np.argsort(-np.take_along_axis(scores, some, 1), axis=1, kind="stable")
    return np.take_along_axis(some, order, 1)
