"""A trained tagger that goes on learning from each decision without being trained again."""

from collections.abc import Iterator, Mapping
from copy import copy

import numpy as np

from desktop_cbir.base.arrays import Bools, Floats, Ints, sigmoid
from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue.labels import Evidence
from desktop_cbir.learning.annotation.correction import Correction, logit, most_surprising
from desktop_cbir.records import Box
from desktop_cbir.tagging.examples import NOTHING
from desktop_cbir.tagging.taggers import Tagger, WordTagger, chunks
from desktop_cbir.tagging.vectors import TaggerVectors

_MOST_CELLS_KEPT = 50_000_000


def same(left: Evidence, right: Evidence) -> bool:
    """Return whether two pieces of evidence list the same photos."""
    pairs = (left.having, right.having), (left.denied, right.denied), (left.vouched, right.vouched)
    return all(np.array_equal(*pair) for pair in pairs)


class CorrectedTagger:
    """`examples` are what the tagger was trained on. Any other decision becomes a correction."""

    def __init__(
        self, vectors: TaggerVectors, tagger: Tagger, examples: Mapping[str, Evidence]
    ) -> None:
        self.vectors, self.tagger, self.examples = vectors, tagger, examples
        self.columns = {tag: column for column, tag in enumerate(tagger.tags)}
        self._corrections: dict[str, tuple[Evidence, Correction | None]] = {}
        # Confidences are kept as they are computed, for as many tags together as memory allows.
        # The table has a row for each of the kept columns, and row r of `vectors` has its place.
        self._kept = range(0)
        self._table, self._places = np.empty((0, 0), np.float32), np.full(len(vectors), -1)

    def following(self, vectors: TaggerVectors) -> "CorrectedTagger":
        """Return the same tagger for `vectors` that follow its own. It scores no photo again."""
        if vectors is self.vectors:
            return self
        other, then = copy(self), vectors.rows_in(self.vectors)
        other.vectors, other.tagger = vectors, self.tagger.following(vectors)
        other._corrections, other._places = {}, np.append(self._places, -1)[then]
        return other

    def first_opinion(self, tag: str, rows: Ints, task: Task) -> Floats:
        """Return a tag's confidence for rows of `vectors`, before any correction."""
        if (column := self.columns[tag]) not in self._kept:
            self._kept, self._places = range(len(self.columns)), np.full(len(self.vectors), -1)
            self._table = np.empty((len(self._kept), 0), np.float32)
        if len(new := rows[self._places[rows] < 0]):
            self._score(new, column, task)
        found: Floats = self._table[column - self._kept.start, self._places[rows]]
        return found

    def promising(self, tag: str, having: Ints, among: Bools, count: int) -> Ints:
        """Return the rows that the index finds most like the photos `having` a tag, or its word."""
        tagger, column = self.tagger, self.columns[tag]
        word = tagger.direction(column) if isinstance(tagger, WordTagger) else None
        part = tagger.detectors.directions[column] if tagger.detectors else None
        liked = self.vectors.known_rows(np.r_[having, self.examples.get(tag, NOTHING).having])
        return self.vectors.promising(among, count, liked, word, part)

    def _score(self, rows: Ints, column: int, task: Task) -> None:
        """Add rows to the table. It keeps fewer columns from `column` on, if it must."""
        old, known = self._kept, self._table.shape[1]
        width = max(1, _MOST_CELLS_KEPT // (known + len(rows)))
        first = max(old.start, min(column, old.stop - width))
        kept = range(first, min(first + width, old.stop))
        table = np.empty((len(kept), known + len(rows)), np.float32)
        table[:, :known] = self._table[first - old.start :][: len(kept)]
        pieces = chunks(len(rows), len(self.columns))
        for piece in task.track("Looking for tags", pieces, len(pieces)) if pieces[1:] else pieces:
            confidences = self.tagger.scores(self.vectors.ids[rows[piece]], task)[1]
            table[:, known:][:, piece] = confidences[:, kept.start : kept.stop].T
        self._kept, self._table = kept, table
        self._places[rows] = known + np.arange(len(rows))

    def correction(self, tag: str, known: Evidence, task: Task) -> Correction | None:
        """Return what the decisions beyond the examples teach about a tag, if there are any."""
        if tag not in self._corrections or not same(self._corrections[tag][0], known):
            self._corrections[tag] = known, self._fit(tag, known, task)
        return self._corrections[tag][1]

    def scores(
        self, rows: Ints, evidence: Mapping[str, Evidence], task: Task
    ) -> tuple[Floats, Floats]:
        """Return the tagger's (rows, tags) order and confidences, corrected by `evidence`."""
        order, confidences = self.tagger.scores(self.vectors.ids[rows], task)
        plain = self.vectors.plain(rows)
        for column, correction in self._all_corrections(evidence, task):
            before = confidences[:, column].clip(1e-12)
            after = sigmoid(logit(before) + correction.shift(plain))
            order[:, column] += np.log(after / before)
            confidences[:, column] = after
        return order, confidences

    def boxes(self, rows: Ints, columns: Ints) -> list[Box | None]:
        """Return where each row seems to show the tag beside it. A video may do so at any time."""
        if (detectors := self.tagger.detectors) is None:
            return [None] * len(rows)
        pairs = zip(
            detectors.boxes(rows, columns), self.vectors.has_later_frames(rows), strict=True
        )
        return [None if is_video else box for box, is_video in pairs]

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
        added = self.vectors.known_rows(np.setdiff1d(known.having, taught))
        rows = np.concatenate([added, self.vectors.known_rows(known.denied)])
        if not len(rows):
            return None
        confidences, accepted = (
            self.first_opinion(tag, rows, task),
            np.arange(len(rows)) < len(added),
        )
        kept = most_surprising(confidences, accepted)
        return Correction.fit(self.vectors.plain(rows[kept]), confidences[kept], accepted[kept])
