"""Picking the photos that are worth reading. Only this step depends on the library's size."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from desktop_cbir import tuning
from desktop_cbir.base.arrays import NO_ROWS, Bools, Floats, Ints, best, best_where
from desktop_cbir.learning.feedback.features import Features
from desktop_cbir.vectors.index import Estimator, Index, refined_count


class LastScan:
    """A search's last rough scan of a large library, which each round may use or replace.

    It has the `estimates` of all rows, and a `shortlist` of the marked ones and then the best.
    """

    estimates: Floats = np.empty(0, np.float32)
    shortlist: Ints = NO_ROWS


def best_among(masks: Sequence[Bools], scores: Floats, count: int) -> Ints:
    """Return the `count` best rows within each of some masks, all together and in order of row."""
    return np.unique(np.concatenate([best_where(scores, mask, count) for mask in masks]))


@dataclass(frozen=True, eq=False)
class Candidates:
    """The photos that a method ranks, and the way to find the best of them.

    `unmarked` are the rows that it may label itself. The best of the `listed` ones, which pass the
    user's filters, are always read too. `word_scores` is what any words add to each row's score,
    at the share `word_trust` of their full weight. `prior_chances` are the chances by the words
    alone, or by a recogniser of faces.
    """

    features: Features
    indexes: Sequence[Index]
    unmarked: Bools
    listed: Bools
    word_scores: Floats | None = None
    word_trust: float = 1.0
    prior_chances: Floats | None = None
    last: LastScan = field(default_factory=LastScan)

    def scan(self, direction: Floats, with_words: bool = True) -> Floats:
        """Return every row's dot product with a direction. A poor one may be an estimate."""
        if self._read_count >= len(self.features):
            return self.features.products(direction, np.arange(len(self.features)))
        scores = self._estimate(direction, None)
        merits = self._with_words(scores) if with_words else scores
        rows = best_among(self._masks, merits, self._read_count)
        scores[rows] = self.features.products(direction, rows)
        return scores

    def rough_scan(self, direction: Floats) -> Floats:
        """Return the same, where only the best rows matter.

        Ten more marks turn the direction little, so the best are still on the last shortlist. That
        is trusted if nearly all of them lie in its better half. Other rows keep old estimates.
        """
        if self._read_count >= len(self.features):
            return self.scan(direction)
        last, words, count = self.last, self.added_by_words, self._read_count
        scores, rows = last.estimates.copy(), last.shortlist[self.unmarked[last.shortlist]]
        scores[rows] = self._estimate(direction, rows)
        places = best(scores[rows] + words[rows], count)
        if len(rows) and np.mean(places[: tuning.SHORTLIST] < len(rows) / 2) >= tuning.CONFIDENCE:
            rows = rows[places]
        else:
            scores = self._estimate(direction, None)
            rows = best_where(self._with_words(scores), self.unmarked, tuning.REFINE_FACTOR * count)
            # An undo may clear the marks, so their rows are kept too.
            last.shortlist = np.r_[np.flatnonzero(~self.unmarked), rows]
            last.estimates = scores.copy()
        rows = np.sort(rows[:count])
        scores[rows] = self.features.products(direction, rows)
        return scores

    def shortlist(self, scores: Floats, count: int) -> Ints:
        """Return the best unmarked rows by these scores and the words, as far as they are read."""
        return best_among(self._masks, self._with_words(scores), min(count, self._read_count))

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

    def _with_words(self, scores: Floats) -> Floats:
        return scores if self.word_scores is None else scores + self.word_scores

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
        return {at: witnesses[at].estimator(self.indexes[at], count) for at in self.features.used}
