"""One round of a search: the answer to a query, which never changes."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from desktop_cbir import tuning
from desktop_cbir.base.arrays import NO_ROWS, Floats, Ints, best, best_where, without
from desktop_cbir.base.boxes import Place
from desktop_cbir.catalogue.snapshots import Snapshot
from desktop_cbir.learning.feedback.calibration import Calibration
from desktop_cbir.learning.feedback.questions import varied
from desktop_cbir.query import Look, Query
from desktop_cbir.records import Box, Remaining
from desktop_cbir.search.constraints import Constraints
from desktop_cbir.search.learner import Learned
from desktop_cbir.search.locating import Locator, Locators, Moment
from desktop_cbir.search.parsing.parser import ParsedText
from desktop_cbir.search.words import WordFits

Photos = Sequence[int] | Ints


class PhotoPseudoLabel(NamedTuple):
    """A pseudo-label by photo id, with Yap and Wu's equations 9, 7 and 8."""

    photo: int
    relevant: bool
    membership: float
    cluster_agreement: float
    svm_agreement: float


@dataclass(frozen=True, eq=False)
class Round:
    """Photos are named by id, and any thread may read it. `learned` is None with no vectors."""

    query: Query
    text: ParsedText
    snapshot: Snapshot
    constraints: Constraints
    learned: Learned | None
    locators: Locators
    fits: WordFits

    def results(self, limit: int | None = None) -> tuple[Ints, Floats]:
        """Return ids and scores, in the order of the constraints' groups and best first in each."""
        groups, top, bottom = self.constraints, *self._score_range
        rows = self._best_rows(None if limit is None else max(0, limit - len(self.leading)))
        ids = [self.leading, self.snapshot.ids[rows]]
        above = np.repeat([top + 1, top + 0.5], [len(groups.confirmed), len(groups.certain)])
        scores = [above, self._scores[rows]]
        if limit is None or limit > len(self.leading) + len(rows):
            below = groups.unranked, self._excluded, self._by_score(groups.rejected)
            ids += below
            scores += [np.full(len(some), bottom - 1 - at / 2) for at, some in enumerate(below)]
        return np.concatenate(ids)[:limit], np.concatenate(scores)[:limit]

    @cached_property
    def leading(self) -> Ints:
        """Return the photos that are known to match, the examples first."""
        confirmed, certain = self.constraints.confirmed, self.constraints.certain
        examples = confirmed[np.isin(confirmed, self.query.examples)]
        return np.concatenate(
            [examples, *map(self._by_score, (without(confirmed, examples), certain))]
        )

    def match_count(self, cut: int | None) -> int:
        """Return how many of the leading results match: `cut`, or else as many as was learned."""
        undecided = self.constraints.undecided
        if cut is not None:
            return min(
                cut, len(self.leading) + int(undecided.sum()) + len(self.constraints.unranked)
            )
        likely = self._calibration.likely & undecided if self._calibration else NO_ROWS
        return len(self.leading) + int(np.count_nonzero(likely))

    def chances(self, photos: Photos) -> Floats:
        """Return the chance that each photo matches. What the constraints settle is certain."""
        rows, chances, groups = self.snapshot.rows(photos), np.zeros(len(photos)), self.constraints
        if self._calibration:
            chances[rows >= 0] = self._calibration.chances(rows[rows >= 0])
        chances[np.isin(photos, np.concatenate([groups.relevant, groups.certain]))] = 1
        chances[np.isin(photos, np.concatenate([groups.irrelevant, groups.excluded]))] = 0
        return chances

    def remaining(self, cut: int) -> Remaining | None:
        """Return how many matches probably lie after the first `cut` results, if anything tells."""
        if not (self.constraints.undecided.any() or self.query.is_blank):
            return Remaining(0, 0, len(self.constraints.unranked))
        below = self.constraints.undecided.copy()
        below[self._best_rows(max(0, cut - len(self.leading)))] = False
        return self._calibration.matches_among(below) if self._calibration else None

    def mistaken(self, cut: int) -> Remaining:
        """Return how many of the first `cut` results are probably wrong. Marks count as right."""
        rows = self._best_rows(max(0, cut - len(self.leading)))
        unranked = max(0, cut - len(self.leading) - len(rows))
        if self._calibration is None:
            return Remaining(len(rows) + unranked, 0, len(rows) + unranked)
        expected, low, high = astuple(
            self._calibration.mistakes_among(self.snapshot.mask(self.snapshot.ids[rows]))
        )
        return Remaining(expected + unranked, low, high + unranked)

    @property
    def is_exact(self) -> bool:
        """Return whether it is a plain filter: facts alone decide, and nothing is learned."""
        groups = self.constraints
        return not (groups.uncertain or groups.undecided.any() or self.query.marks)

    @cached_property
    def is_done(self) -> bool:
        """Return whether no photo is left of which the program is unsure."""
        undecided, calibration = self.constraints.undecided, self._calibration
        if not (calibration and undecided.any()):
            return not undecided.any()
        # After a few noes an example can seem to stand alone, when the rest was only missed.
        is_taught = len(self.query.marks) + 1 >= min(tuning.NEIGHBOURS, undecided.sum())
        return bool(is_taught and calibration.is_sure_of(undecided))

    def band(self, found: int, recall: Floats) -> Floats | None:
        """Return the lowest and highest likely precision at each recall, after `found` matches."""
        rows = self.constraints.undecided
        return self._calibration.band(rows, found, recall) if self._calibration else None

    def questions(self, count: int) -> Ints:
        """Return the unmarked photos whose marks would teach the most, the best first."""
        if (learned := self.learned) is None:
            return NO_ROWS
        askable, ranking, calibration = (
            self.constraints.undecided,
            learned.ranking,
            learned.calibration,
        )
        if self.query.method == "plfsvm" and calibration:
            # The first questions are the best photos, since at first a yes teaches the most.
            worth = calibration.scores
            if len(learned.marks) > 1 or self.query.marks:
                worth = -np.abs(worth - calibration.even_odds)
            rows = varied(worth, askable, count, learned.features, learned.marks.vectors)
        else:  # A plain SVM asks nearest its boundary (Tong and Chang), and Rocchio at the top.
            worth = ranking.scores if ranking.boundary is None else -np.abs(ranking.scores)
            rows = best_where(worth, askable, count)
        if len(rows) < count:
            settled = self.snapshot.rows(
                np.r_[self._by_score(self.constraints.certain), self._excluded]
            )
            settled = settled[(settled >= 0) & self.constraints.unmarked[settled]]
            rows = np.r_[rows, without(settled, learned.marks.rows)]
        return self.snapshot.ids[rows[:count]]

    def doubted_marks(self) -> list[int]:
        """Return the marked photos that disagree with the rest, the oddest first."""
        if not (self.learned and self._calibration):
            return []
        marks = self.learned.marks
        odd = self._calibration.doubted(marks.relevant)
        rows = marks.rows[odd[~marks.volunteered[odd]]]
        return list(self.snapshot.ids[rows[rows >= 0]].tolist())

    @cached_property
    def pseudo_labels(self) -> list[PhotoPseudoLabel]:
        """Return the photos that the method labelled itself, less those that weigh nothing."""
        if self.learned is None:
            return []
        rows, *columns = labels = self.learned.ranking.pseudo_labels
        weighty = labels.membership.round(2) > 0
        return list(
            map(
                PhotoPseudoLabel,
                *(c[weighty].tolist() for c in (self.snapshot.ids[rows], *columns)),
            )
        )

    def resembles(self, photo: int, count: int) -> list[int]:
        """Return the marked photos that are most like one, the closest first."""
        if self.learned is None or (row := self.snapshot.rows([photo]))[0] < 0:
            return []
        marks = self.learned.marks
        others = (marks.rows >= 0) & (marks.rows != row[0])
        likeness = marks.vectors[others] @ self.learned.features.take(row)[0]
        return list(self.snapshot.ids[marks.rows[others][best(likeness, count)]].tolist())

    def is_undecided(self, photo: int) -> bool:
        """Return whether it is left to the learner to say if a photo matches."""
        return bool(self.constraints.undecided[self.snapshot.known_rows([photo])].any())

    @property
    def is_about_one_thing(self) -> bool:
        """Return whether every box shows the same thing."""
        return len(self.locators.each) == 1

    @property
    def matches_by_part(self) -> bool:
        """Return whether some photos match by their parts, rather than as wholes."""
        return any(each.matches_by_part for each in self.locators.each)

    @property
    def matches_by_face(self) -> bool:
        """Return whether some photos match by a face in them."""
        return any(each.matches_by_face for each in self.locators.each)

    def matched_faces(self, photos: Photos) -> dict[int, Place]:
        """Return the face by which each photo matched, if it did by one."""
        return self.locators.find(photos, Locator.faces)

    def moments(self, photos: Photos) -> dict[int, Moment]:
        """Return the frame that stands for each video among some photos."""
        return self.locators.find(photos, Locator.moments)

    def matched_boxes(self, photos: Photos) -> list[Box | None]:
        """Return where each photo matched, or None where it did as a whole."""
        return list(map(self.locators.find(photos, Locator.boxes).get, np.asarray(photos).tolist()))

    def promising_looks(self, count: int) -> dict[int, Look]:
        """Return where to look closer at the best unmarked photos, and at the marks beside them."""
        if self.learned is None:
            return {}
        marks = self.learned.marks
        marked = marks.rows[np.argsort(~marks.relevant, kind="stable")]
        rows = np.r_[self._best_rows(count), marked[marked >= 0][: count // 2]]
        return self.locators.find(self.snapshot.ids[rows], Locator.looks)

    def boxes(self, photos: Photos) -> list[Box | None]:
        """Return the box that the user drew on each photo, or else where it matched."""
        drawn = {photo: mark.box for photo, mark in self.query.marks.items() if mark.box}
        return list(map(drawn.get, np.asarray(photos).tolist(), self.matched_boxes(photos)))

    @property
    def _calibration(self) -> Calibration | None:
        return self.learned and self.learned.calibration

    @property
    def _scores(self) -> Floats:
        return self.learned.ranking.scores if self.learned else np.empty(0)

    @cached_property
    def _score_range(self) -> tuple[float, float]:
        return float(self._scores.max(initial=0)), float(self._scores.min(initial=0))

    def scores(self, photos: Ints) -> Floats:
        """Return the method's score for each photo. One without a vector has the lowest."""
        rows, scores = self.snapshot.rows(photos), np.full(len(photos), self._score_range[1] - 1)
        scores[rows >= 0] = self._scores[rows[rows >= 0]]
        return scores

    def _by_score(self, photos: Ints) -> Ints:
        return photos[np.lexsort((self.snapshot.rows(photos), -self.scores(photos)))]

    @cached_property
    def _excluded(self) -> Ints:
        """The photos that a fact rules out, with the relevant and the tagged ones first."""
        groups, photos = self.constraints, self._by_score(self.constraints.excluded)
        liked = np.r_[groups.relevant, groups.targets[0].relevant]
        return photos[np.argsort(~np.isin(photos, liked), kind="stable")]

    def _best_rows(self, count: int | None) -> Ints:
        return best_where(self._scores, self.constraints.undecided, count)
