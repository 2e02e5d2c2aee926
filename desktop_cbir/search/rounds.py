"""One round of a search: a query in, an unchanging answer out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from desktop_cbir.base.arrays import NO_ROWS, Bools, Floats, Ints, best
from desktop_cbir.catalogue.query import Query
from desktop_cbir.catalogue.snapshots import Snapshot
from desktop_cbir.learning.feedback.cutoff import Outlook
from desktop_cbir.learning.feedback.lesson import Lesson
from desktop_cbir.learning.feedback.marks import Marks, Ranking
from desktop_cbir.learning.feedback.places import matched
from desktop_cbir.learning.feedback.plfsvm import learn
from desktop_cbir.learning.feedback.questions import most_informative, varied
from desktop_cbir.learning.feedback.space import View
from desktop_cbir.learning.feedback.witnessed import Witnessed
from desktop_cbir.records import Box, Remaining
from desktop_cbir.search.evidence import Judged
from desktop_cbir.search.wording import Wording

# Where the witnesses count for less than this, it is the whole photo that matches.
_SHARE_THAT_POINTS = 0.4
_FEWEST_TO_DOUBT = 5
_LEAST_MEMBERSHIP = 0.02


@dataclass(frozen=True, slots=True)
class Guess:
    """A pseudo-label by photo id, with Yap and Wu's equations 7, 8 and 9."""

    photo: int
    relevant: bool
    cluster_agreement: float
    svm_agreement: float
    membership: float


@dataclass(frozen=True, eq=False)
class Standing:
    """What the search box settles: the photos that can match, unless all can, and those that do."""

    wording: Wording
    allowed: Ints | None
    sure: Ints


class Moment(NamedTuple):
    """The frame that stands for a video in a round, and the picture that it is stored as."""

    seconds: float
    picture: int


@dataclass(frozen=True, eq=False)
class Round:
    """It holds only arrays that never change, so any thread may read it.

    `judged` are those of the `known` photos that the results list. `candidates` are the unmarked
    rows that pass the filter, and `unranked` the ids of such photos that have no vector. Neither
    includes those that match by their `standing`, the `sure` ones, or are `barred` by it.
    """

    query: Query
    snapshot: Snapshot
    lesson: Lesson
    ranking: Ranking
    known: Judged
    standing: Standing
    judged: Judged
    candidates: Bools
    unranked: Ints = field(default_factory=lambda: NO_ROWS)
    sure: Ints = field(default_factory=lambda: NO_ROWS)
    barred: Ints = field(default_factory=lambda: NO_ROWS)

    @property
    def view(self) -> View:
        """Return the photos as the method saw them."""
        return self.lesson.prepared[0]

    @property
    def marks(self) -> Marks:
        """Return the marks as the method saw them."""
        return self.lesson.prepared[1]

    @cached_property
    def leading(self) -> Ints:
        """Return the photos that are known to match."""
        return np.concatenate([self.judged.relevant, self.sure])

    def results(self, limit: int | None = None) -> tuple[Ints, Floats]:
        """Return ids and scores: known matches, open photos, barred ones, then irrelevant ones."""
        rows = self._best_rows(None if limit is None else max(0, limit - len(self.leading)))
        top, bottom = self._extremes
        is_reached = limit is None or limit > len(self.leading) + len(rows)
        barred = self._barred_in_order if is_reached else NO_ROWS
        ids = [self.judged.relevant, self.sure, self.snapshot.ids[rows], self.unranked]
        scores: list[Floats | float] = [top + 1, top + 0.5, self.ranking.scores[rows], bottom - 1]
        ids += [barred, self.judged.irrelevant]
        scores += [bottom - 1.5, bottom - 2]
        spread = [
            np.broadcast_to(score, len(part)) for score, part in zip(scores, ids, strict=True)
        ]
        return np.concatenate(ids)[:limit], np.concatenate(spread)[:limit]

    def is_open(self, photo: int) -> bool:
        """Return whether it is left to the learner to say if a photo matches."""
        return bool(self.candidates[self.snapshot.known_rows([photo])].any())

    def scores(self, photos: Ints) -> Floats:
        """Return the method's score for each photo. One without a vector has the lowest."""
        rows, scores = self.snapshot.rows(photos), np.full(len(photos), self._extremes[1] - 1)
        scores[rows >= 0] = self.ranking.scores[rows[rows >= 0]]
        return scores

    def moments(self, photos: Sequence[int] | Ints) -> dict[int, Moment]:
        """Return the frame that stands for each video among some photos."""
        if (seconds := self.snapshot.seconds) is None:
            return {}
        rows = self.snapshot.known_rows(photos)
        rows = rows[~np.isnan(seconds[rows])]
        found = map(Moment, seconds[rows].tolist(), self.snapshot.pictures[rows].tolist())
        return dict(zip(self.snapshot.ids[rows].tolist(), found, strict=True))

    @property
    def points(self) -> bool:
        """Return whether photos match by their parts, rather than as wholes."""
        view = self.lesson.joined[0]
        return isinstance(view, Witnessed) and view.share >= _SHARE_THAT_POINTS

    def seen(self, photos: Sequence[int] | Ints) -> list[Box | None]:
        """Return where each photo matched, or None where it did as a whole."""
        view, parts = self.lesson.joined[0], self.snapshot.parts
        if not (self.points and parts and isinstance(view, Witnessed)):
            return [None] * len(photos)
        rows = self.snapshot.known_rows(photos)
        boxes = matched(parts, rows, view.witnesses.values(parts.of_bags(rows)))
        found = dict(zip(self.snapshot.ids[rows].tolist(), boxes, strict=True))
        return [found.get(photo) for photo in np.asarray(photos).tolist()]

    def boxes(self, photos: Sequence[int] | Ints) -> list[Box | None]:
        """Return the same, but with the user's own box where they drew one."""
        drawn = {photo: mark.box for photo, mark in self.query.marks.items() if mark.box}
        return list(map(drawn.get, np.asarray(photos).tolist(), self.seen(photos)))

    def questions(self, count: int, but: Ints = NO_ROWS) -> Ints:
        """Return the ids of the unmarked photos whose marks would teach the most, `but` some."""
        candidates = self.candidates.copy()
        candidates[self.snapshot.known_rows(but)] = False
        if self.query.method == "plfsvm" and candidates.any():
            rows = varied(self.view, self.marks, self.ranking, candidates, count)
        else:
            rows = most_informative(self.ranking, candidates, count)
        asked = self.snapshot.ids[rows]
        if len(asked) < count and len(self.sure) + len(self.barred):
            rest = np.concatenate([self.sure, self._barred_in_order])
            rest = rest[np.isin(rest, self.snapshot.ids[self.marks.unmarked]) & ~np.isin(rest, but)]
            asked = np.concatenate([asked, rest])[:count]
        return asked

    def match_count(self, cut: int | None) -> int:
        """Return how many of the leading results match: `cut`, or else as many as was learned."""
        if cut is None:
            return self._learned_count
        return min(cut, len(self.leading) + self._open_count + len(self.unranked))

    @cached_property
    def _learned_count(self) -> int:
        found = len(self.leading)
        if (outlook := self._outlook) is None:
            return found
        likely = self._calibrated > outlook.threshold()
        return found + int(np.count_nonzero(likely & self.candidates))

    def chances(self, photos: Sequence[int] | Ints) -> Floats:
        """Return the chance that each photo matches. The user's answers are certain."""
        rows, chances = self.snapshot.rows(photos), np.zeros(len(photos))
        if self._outlook:
            chances[rows >= 0] = self._outlook.chances(self._calibrated[rows[rows >= 0]])
        chances[np.isin(photos, np.concatenate([self.known.relevant, self.sure]))] = 1
        chances[np.isin(photos, np.concatenate([self.known.irrelevant, self.barred]))] = 0
        return chances

    def remaining(self, cut: int) -> Remaining | None:
        """Return how many matches probably lie after the first `cut` results, if anything tells."""
        if self._open_count == 0 and not self.query.is_blank:
            return Remaining(0, 0, len(self.unranked))
        if self._outlook is None:
            return None
        below = self.candidates.copy()
        below[self._best_rows(max(0, cut - len(self.leading)))] = False
        return self._outlook.matches_among(self._calibrated[below])

    def band(self, found: int, recall: Floats) -> Floats | None:
        """Return the lowest and highest likely precision at each recall, after `found` matches."""
        if self._outlook is None:
            return None
        return self._outlook.band(self._calibrated[self.candidates], found, recall)

    def doubted_marks(self) -> list[int]:
        """Return the ids of the marked photos that disagree with the rest, the oddest first."""
        held_out, marks = self._learned.held_out, self.marks
        if self._outlook is None or held_out is None or len(marks) < _FEWEST_TO_DOUBT:
            return []
        doubts = self._outlook.doubts(held_out, marks.relevant)
        odd = [at for at in best(doubts) if doubts[at] > 0 and marks.rows[at] >= 0]
        return [p for p in self.snapshot.ids[marks.rows[odd]].tolist() if p in self.query.marks]

    @cached_property
    def pseudo_labels(self) -> list[Guess]:
        """Return the photos that the method labelled itself, less those that weigh nothing."""
        labels = self.ranking.pseudo_labels
        columns = self.snapshot.ids[labels.rows], labels.relevant, labels.cluster_agreement
        rest = labels.svm_agreement, labels.membership
        weighty = labels.membership >= _LEAST_MEMBERSHIP
        return list(map(Guess, *(column[weighty].tolist() for column in (*columns, *rest))))

    def resembles(self, photo: int, count: int = 3) -> list[int]:
        """Return the ids of the marked photos that are most like one, the closest first."""
        row, marks = self.snapshot.rows([photo]), self.marks
        others = (marks.rows >= 0) & (marks.rows != row[0])
        if row[0] < 0 or not others.any():
            return []
        likeness = marks.vectors[others] @ self.view.take(row)[0]
        return [int(i) for i in self.snapshot.ids[marks.rows[others][best(likeness, count)]]]

    @cached_property
    def _barred_in_order(self) -> Ints:
        known = np.isin(self.barred, self.known.relevant)
        return self.barred[best(np.where(known, np.inf, self.scores(self.barred)))]

    def _best_rows(self, count: int | None) -> Ints:
        return best(self._open_scores, count)[: self._open_count]

    @cached_property
    def _learned(self) -> Ranking:
        """The default method's ranking. Only its scores are calibrated, so it sizes every set."""
        if self.ranking.calibration is not None or self._open_count == 0:
            return self.ranking
        return learn(self.view, self.marks)

    @cached_property
    def _outlook(self) -> Outlook | None:
        if (weights := self._learned.calibration) is None:
            return None
        clustered = self.snapshot.descriptor.model is not None and self.marks.word_curve is None
        found = max(len(self.judged.relevant), int(self.marks.relevant.sum()))
        return Outlook(self._learned.scores[self.marks.unmarked], weights, found, clustered)

    @cached_property
    def _calibrated(self) -> Floats:
        """Each row's learned score. In another ranking, that of the row which has its place."""
        if self._learned is self.ranking:
            return self.ranking.scores
        scores, rows = self._learned.scores.copy(), np.flatnonzero(self.marks.unmarked)
        scores[rows[best(self.ranking.scores[rows])]] = -np.sort(-scores[rows])
        return scores

    @cached_property
    def _open_count(self) -> int:
        return int(np.count_nonzero(self.candidates))

    @cached_property
    def _open_scores(self) -> Floats:
        return np.where(self.candidates, self.ranking.scores, -np.inf)

    @cached_property
    def _extremes(self) -> tuple[float, float]:
        scores = self.ranking.scores
        return float(scores.max(initial=0)), float(scores.min(initial=0))
