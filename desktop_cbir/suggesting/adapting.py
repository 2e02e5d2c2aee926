"""A trained tagger that goes on learning from each decision without being trained again."""

from collections.abc import Iterator, Mapping

import numpy as np

from desktop_cbir.annotation.correction import Correction, logit, most_surprising
from desktop_cbir.arrays import Floats, Ints, sigmoid
from desktop_cbir.catalogue.labels import Evidence
from desktop_cbir.suggesting.gallery import Gallery
from desktop_cbir.suggesting.lessons import NOTHING
from desktop_cbir.suggesting.taggers import Tagger, chunks
from desktop_cbir.tasks import Task

_MOST_CELLS_KEPT = 50_000_000


def same(left: Evidence, right: Evidence) -> bool:
    """Return whether two pieces of evidence list the same photos."""
    return np.array_equal(left.having, right.having) and np.array_equal(left.denied, right.denied)


class Adapted:
    """`examples` are what the tagger was trained on. Any other decision becomes a correction."""

    def __init__(self, gallery: Gallery, tagger: Tagger, examples: Mapping[str, Evidence]) -> None:
        self.gallery, self.tagger, self.examples = gallery, tagger, examples
        self.columns = {tag: column for column, tag in enumerate(tagger.tags)}
        self._corrections: dict[str, tuple[Evidence, Correction | None]] = {}
        # Confidences are kept as they are computed, for as many tags together as memory allows.
        self._width = max(1, _MOST_CELLS_KEPT // max(1, len(gallery)))
        self._kept = range(0)
        self._table, self._scored = np.empty((0, 0), np.float32), np.empty(0, bool)

    def first_opinion(self, tag: str, rows: Ints, task: Task) -> Floats:
        """Return a tag's confidence for rows of the gallery, before any correction."""
        column = self.columns[tag]
        if column not in self._kept:
            first = column - column % self._width
            self._kept = range(first, min(first + self._width, len(self.columns)))
            self._table = np.empty((len(self._kept), len(self.gallery)), np.float32)
            self._scored = np.zeros(len(self.gallery), bool)
        new = rows[~self._scored[rows]]
        pieces = chunks(len(new), len(self.columns))
        for piece in task.track("Looking for tags", pieces, len(pieces)) if pieces[1:] else pieces:
            confidences = self.tagger.scores(self.gallery.ids[new[piece]], task)[1]
            self._table[:, new[piece]] = confidences[:, self._kept.start : self._kept.stop].T
            self._scored[new[piece]] = True
        found: Floats = self._table[column - self._kept.start, rows]
        return found

    def correction(self, tag: str, known: Evidence, task: Task) -> Correction | None:
        """Return what the decisions beyond the examples teach about a tag, if there are any."""
        if tag not in self._corrections or not same(self._corrections[tag][0], known):
            self._corrections[tag] = known, self._fit(tag, known, task)
        return self._corrections[tag][1]

    def scores(
        self, rows: Ints, evidence: Mapping[str, Evidence], task: Task
    ) -> tuple[Floats, Floats]:
        """Return the tagger's (rows, tags) order and confidences, corrected by `evidence`."""
        order, confidences = self.tagger.scores(self.gallery.ids[rows], task)
        vectors = self.gallery.plain(rows)
        for column, correction in self._all_corrections(evidence, task):
            before = confidences[:, column].clip(1e-12)
            after = sigmoid(logit(before) + correction.shift(vectors))
            order[:, column] += np.log(after / before)
            confidences[:, column] = after
        return order, confidences

    def _all_corrections(
        self, evidence: Mapping[str, Evidence], task: Task
    ) -> Iterator[tuple[int, Correction]]:
        for tag, column in self.columns.items():
            if tag in evidence and (correction := self.correction(tag, evidence[tag], task)):
                task.check()
                yield column, correction

    def _fit(self, tag: str, known: Evidence, task: Task) -> Correction | None:
        taught = self.examples.get(tag, NOTHING).having
        if not len(known.denied) and np.array_equal(known.having, taught):
            return None
        added = self.gallery.known_rows(np.setdiff1d(known.having, taught))
        rows = np.concatenate([added, self.gallery.known_rows(known.denied)])
        if not len(rows):
            return None
        confidences, accepted = (
            self.first_opinion(tag, rows, task),
            np.arange(len(rows)) < len(added),
        )
        kept = most_surprising(confidences, accepted)
        return Correction.fit(self.gallery.plain(rows[kept]), confidences[kept], accepted[kept])
