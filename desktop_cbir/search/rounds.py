"""One round of a search: the answer to a query, which never changes."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from desktop_cbir import tuning
from desktop_cbir.base.arrays import NO_ROWS, Floats, Ints, best, best_where, without
from desktop_cbir.base.boxes import Place, as_boxes
from desktop_cbir.catalogue.snapshots import Snapshot
from desktop_cbir.learning.feedback.boxes import NO_SPOTS, Spots
from desktop_cbir.learning.feedback.calibration import Calibration
from desktop_cbir.learning.feedback.closer import close_up_at, holds
from desktop_cbir.learning.feedback.features import Features
from desktop_cbir.learning.feedback.questions import varied
from desktop_cbir.learning.feedback.training import Ranking, TrainingSet
from desktop_cbir.query import WHOLE, Look, Query
from desktop_cbir.records import Box, Remaining
from desktop_cbir.search.closer import CloseUps, find_spots
from desktop_cbir.search.constraints import Constraints
from desktop_cbir.search.parsing import ParsedText
from desktop_cbir.search.words import WordScores

Photos = Sequence[int] | Ints


class PhotoPseudoLabel(NamedTuple):
    """A pseudo-label by photo id, with Yap and Wu's equations 9, 7 and 8."""

    photo: int
    relevant: bool
    membership: float
    cluster_agreement: float
    svm_agreement: float


class Moment(NamedTuple):
    """The frame that stands for a video in a round, and the picture that it is stored as."""

    seconds: float
    picture: int


class Learned(NamedTuple):
    """What the pipeline's steps made. `calibration` is None if nothing says what a match is."""

    words: WordScores | None
    features: Features
    marks: TrainingSet
    ranking: Ranking
    calibration: Calibration | None
    close_ups: CloseUps | None


@dataclass(frozen=True, eq=False)
class Round:
    """Photos are named by id, and any thread may read it. `learned` is None with no vectors."""

    query: Query
    text: ParsedText
    snapshot: Snapshot
    constraints: Constraints
    learned: Learned | None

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
            rows = np.r_[rows, settled[(settled >= 0) & self.constraints.unmarked[settled]]]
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
    def matches_by_part(self) -> bool:
        """Return whether photos match by their parts, rather than as wholes."""
        return bool(
            self.learned and self.snapshot.channels[self._leading_channel].profile.has_parts
        )

    @property
    def matches_by_face(self) -> bool:
        """Return whether photos match by a face in them."""
        return bool(self.learned and self._leading_channel == self.snapshot.faces_channel)

    def matched_faces(self, photos: Photos) -> dict[int, Place]:
        """Return the face by which each photo matched, if it `matches_by_face` and has one."""
        if self.learned is None or not self.matches_by_face:
            return {}
        channel, rows = (
            self.snapshot.channels[self._leading_channel],
            self.snapshot.known_rows(photos),
        )
        faces = self.learned.features.witnesses[self._leading_channel].of(rows)
        ids, faces = self.snapshot.ids[rows[faces >= 0]].tolist(), faces[faces >= 0]
        moments = self.snapshot.frames.seconds[channel.frames_of(faces)].tolist()
        seconds = (None if np.isnan(at) else at for at in moments)
        found = dict(
            zip(ids, map(Place, as_boxes(channel.vectors.boxes(faces)), seconds), strict=True)
        )
        marks = ((photo, mark) for photo, mark in self.query.marks.items() if photo in found)
        return found | {p: Place(m.box, m.seconds) for p, m in marks if m.box and m.box != WHOLE}

    def moments(self, photos: Photos) -> dict[int, Moment]:
        """Return the frame that stands for each video among some photos."""
        frames, rows = self.snapshot.frames, self.snapshot.known_rows(photos)
        rows = rows[~np.isnan(frames.seconds[frames.starts[rows]])]
        shown = self._frames(rows)
        found = map(Moment, frames.seconds[shown].tolist(), frames.pictures[shown].tolist())
        return dict(zip(self.snapshot.ids[rows].tolist(), found, strict=True))

    def matched_boxes(self, photos: Photos) -> list[Box | None]:
        """Return where each photo matched, or None where it did as a whole."""
        close_ups = self.learned and self.learned.close_ups
        ids, spots = self._spots(photos if self.matches_by_part else (), close_ups)
        found = dict(zip(ids, spots.boxes(), strict=True))
        found |= {photo: place.box for photo, place in self.matched_faces(photos).items()}
        return [found.get(photo) for photo in np.asarray(photos).tolist()]

    def promising_looks(self, count: int) -> dict[int, Look]:
        """Return where to look closer at the best unmarked photos, and at the marks beside them.

        A photo that was looked at already is passed over, unless it now matches somewhere else.
        A close-up says nothing more of a face.
        """
        if self.learned is None or self.matches_by_face:
            return {}
        marks, old = self.learned.marks, self.query.looks
        marked = marks.rows[np.argsort(~marks.relevant, kind="stable")]
        rows = np.r_[self._best_rows(count), marked[marked >= 0][: count // 2]]
        ids, spots = self._spots(self.snapshot.ids[rows], None)
        seconds = {photo: moment.seconds for photo, moment in self.moments(ids).items()}
        # A subject that matches as a whole would not fit into the usual close-up.
        side = tuning.CLOSE_UP_SIDE if self.matches_by_part else (1 + tuning.CLOSE_UP_SIDE) / 2
        return {
            photo: Look(close_up_at(point, side), seconds.get(photo), self.query.round)
            for photo, point in zip(ids, spots.points, strict=True)
            if not (photo in old and holds(old[photo].box, point))
        }

    def _spots(self, photos: Photos, close_ups: CloseUps | None) -> tuple[list[int], Spots]:
        """Return those of some photos that have parts, and where each matched."""
        if self.learned is None or (at := self.snapshot.parts_channel) is None:
            return [], NO_SPOTS
        rows, witnesses = self.snapshot.known_rows(photos), self.learned.features.witnesses[at]
        return find_spots(self.snapshot, close_ups, rows, self._frames(rows), witnesses.direction)

    def boxes(self, photos: Photos) -> list[Box | None]:
        """Return the box that the user drew on each photo, or else where it matched."""
        drawn = {photo: mark.box for photo, mark in self.query.marks.items() if mark.box}
        return list(map(drawn.get, np.asarray(photos).tolist(), self.matched_boxes(photos)))

    def _frames(self, rows: Ints) -> Ints:
        """Return each row's frame: that of its mark or its close-up, or else its witness's."""
        snapshot, at = self.snapshot, self._leading_channel
        frames = snapshot.frames.starts[rows]
        for video in np.flatnonzero(snapshot.frames.starts[rows + 1] - frames > 1):
            photo = int(snapshot.ids[rows[video]])
            mark = self.query.marks.get(photo) or self.query.looks.get(photo)
            if mark and mark.seconds is not None:
                frames[video] = snapshot.frame_at(rows[video], mark.seconds)
            elif self.learned:
                witness = self.learned.features.witnesses[at].of(rows[[video]])
                frames[video] = max(frames[video], *snapshot.channels[at].frames_of(witness))
        return frames

    @cached_property
    def _leading_channel(self) -> int:
        """The channel that says where and when photos match: parts, if they count for much."""
        shares, parts = (
            self.learned.features.shares if self.learned else [1],
            self.snapshot.parts_channel,
        )
        if (
            self.learned
            and parts is not None
            and shares[parts] > tuning.PART_SHARE_OF_THINGS / 2
            and not self._do_faces_lead
        ):
            return parts
        return int(np.argmax(shares))

    @property
    def _do_faces_lead(self) -> bool:
        at = self.snapshot.faces_channel
        return bool(self.learned and at is not None and self.learned.features.shares[at] > 0.5)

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
        """The photos that a fact rules out, with the relevant ones first."""
        photos = self._by_score(self.constraints.excluded)
        return photos[np.argsort(~np.isin(photos, self.constraints.relevant), kind="stable")]

    def _best_rows(self, count: int | None) -> Ints:
        return best_where(self._scores, self.constraints.undecided, count)
