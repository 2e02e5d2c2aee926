"""Picking the photos that are worth reading. Only this step depends on the library's size."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from desktop_cbir import tuning
from desktop_cbir.base.arrays import Bools, Floats, Ints, best, best_where
from desktop_cbir.learning.feedback.features import Features
from desktop_cbir.vectors.index import Estimator, Index, refined_count


class Scan(NamedTuple):
    """The `estimates` of all rows, and a `shortlist` of the marked ones and then the best."""

    estimates: Floats
    shortlist: Ints


def worth_reading(
    among: Sequence[Bools], count: int, estimate: Callable[[], Floats]
) -> tuple[Ints, Floats]:
    """Return the rows that a scan must read, and an estimate of every row's score.

    In a small library they are all the rows, and nothing is estimated. In a large one they are the
    `count` with the best estimates within each of the masks `among`.
    """
    if count >= (size := len(among[0])):
        return np.arange(size), np.zeros(size, np.float32)
    return best_among(among, estimates := estimate(), count), estimates


def best_among(masks: Sequence[Bools], scores: Floats, count: int) -> Ints:
    """Return the `count` best rows within each of some masks, all together and in order of row."""
    return np.unique(np.concatenate([best_where(scores, mask, count) for mask in masks]))


@dataclass(frozen=True, eq=False)
class Candidates:
    """The photos that a method ranks, and the way to find the best of them.

    `unmarked` are the rows that it may label itself. The best of the `listed` ones, which pass the
    user's filters, are always read too. `word_scores` is what any words add to each row's score,
    at the share `word_trust` of their full weight. `prior_chances` are the chances by the words
    alone, or by a recogniser of faces. `scans` has the search's last rough scan, and is updated.
    """

    features: Features
    indexes: Sequence[Index]
    unmarked: Bools
    listed: Bools
    word_scores: Floats | None = None
    word_trust: float = 1.0
    prior_chances: Floats | None = None
    scans: list[Scan] = field(default_factory=list)

    def scan(self, direction: Floats, with_words: bool = True) -> Floats:
        """Return every row's dot product with a direction. A poor one may be an estimate."""
        words = self.word_scores if with_words else None
        if self._read_count >= len(self.features):
            return self.features.products(direction, np.arange(len(self.features)))
        scores = self._estimate(direction, None)
        rows = best_among(
            self._masks, scores if words is None else scores + words, self._read_count
        )
        scores[rows] = self.features.products(direction, rows)
        return scores

    def rough_scan(self, direction: Floats) -> Floats:
        """Return the same, where only the best rows matter.

        Ten more marks turn the direction little, so the best are still on the last shortlist. That
        is trusted if nearly all of them lie in its better half. Other rows keep old estimates.
        """
        if self._read_count >= len(self.features):
            return self.scan(direction)
        for last in self.scans:
            rows = last.shortlist[self.unmarked[last.shortlist]]
            scores = last.estimates.copy()
            scores[rows] = self._estimate(direction, rows)
            places = best(scores[rows] + self.added_by_words[rows], self._read_count)
            if np.mean(places[: tuning.SHORTLIST] < len(rows) / 2) >= tuning.CONFIDENCE:
                rows = rows[places]
                break
        else:
            scores, count = self._estimate(direction, None), tuning.REFINE_FACTOR * self._read_count
            rows = best_where(scores + self.added_by_words, self.unmarked, count)
            # An undo may clear the marks, so their rows are kept too.
            self.scans[:] = [Scan(scores.copy(), np.r_[np.flatnonzero(~self.unmarked), rows])]
        rows = np.sort(rows[: self._read_count])
        scores[rows] = self.features.products(direction, rows)
        return scores

    def shortlist(self, scores: Floats, count: int) -> Ints:
        """Return the best unmarked rows by these scores and the words, as far as they are read."""
        return best_among(self._masks, scores + self.added_by_words, min(count, self._read_count))

    @cached_property
    def added_by_words(self) -> Floats:
        """Return `word_scores`, or zeros if there are no words."""
        words = self.word_scores
        return np.zeros(len(self.features), np.float32) if words is None else words

    def word_scores_of(self, rows: Ints) -> Floats:
        """Return what the words add for the marks' rows. A picture from outside gets none."""
        return np.where(rows >= 0, self.added_by_words[rows], 0)

    @cached_property
    def background(self) -> tuple[Ints, Floats]:
        """Return some random unmarked rows, which stand for the library, and their vectors."""
        witnesses = self.features.witnesses
        kept = self.unmarked[rows := witnesses[0].sample[0]]
        return rows[kept], self.features.join(lambda at: witnesses[at].sample[1][kept])

    def _estimate(self, direction: Floats, rows: Ints | None) -> Floats:
        first, *others = (
            self._estimators[at](d, rows) for at, d in self.features.split(direction).items()
        )
        for other in others:
            first += other
        return first

    @property
    def _read_count(self) -> int:
        return refined_count(len(self.features))

    @cached_property
    def _masks(self) -> list[Bools]:
        return [self.unmarked, self.listed][: 1 + bool((self.listed != self.unmarked).any())]

    @cached_property
    def _estimators(self) -> dict[int, Estimator]:
        witnesses, count = self.features.witnesses, self._read_count
        return {
            at: self.indexes[at].estimator(witnesses[at].direction, count)
            for at in self.features.used
        }
