"""One round of a search: a query in, an unchanging answer out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from desktop_cbir.base.arrays import NO_ROWS, Bools, Floats, Ints, best
from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.base.text import checked_tag
from desktop_cbir.catalogue.labels import SEARCH
from desktop_cbir.errors import require_choice, require_count
from desktop_cbir.learning.feedback.cutoff import matches_among, threshold
from desktop_cbir.learning.feedback.marks import Marks, Ranking
from desktop_cbir.learning.feedback.methods import rank_with
from desktop_cbir.learning.feedback.plfsvm import learn
from desktop_cbir.learning.feedback.questions import most_informative, varied
from desktop_cbir.records import METHODS, Change, Remaining
from desktop_cbir.search.evidence import Judged, gather_marks, judged_photos
from desktop_cbir.search.query import Query
from desktop_cbir.workspace import Snapshot, Workspace


@dataclass(frozen=True, slots=True)
class PseudoLabel:
    """A photo that the method labelled itself, with Yap and Wu's equations 7, 8 and 9."""

    photo: int
    relevant: bool
    cluster_agreement: float
    svm_agreement: float
    membership: float


@dataclass(frozen=True, eq=False)
class Round:
    """It holds only arrays that never change, so any thread may read it.

    `judged` are the known photos that the results list. `candidates` are the unmarked rows that
    pass the filter, and `unranked` the ids of such photos that have no vector.
    """

    query: Query
    snapshot: Snapshot
    marks: Marks
    ranking: Ranking
    judged: Judged
    candidates: Bools
    unranked: Ints

    def results(self, limit: int | None = None) -> tuple[Ints, Floats]:
        """Return ids and scores: relevant photos, then unmarked ones, then irrelevant ones."""
        require_count("The number of results", limit)
        liked, disliked = self.judged.relevant, self.judged.irrelevant
        rows = self._best_rows(None if limit is None else max(0, limit - len(liked)))
        top, bottom = self._extremes
        ids = [liked, self.snapshot.ids[rows], self.unranked, disliked]
        scores: list[Floats | float] = [top + 1, self.ranking.scores[rows], bottom - 1, bottom - 2]
        spread = [
            np.broadcast_to(score, len(part)) for score, part in zip(scores, ids, strict=True)
        ]
        return np.concatenate(ids)[:limit], np.concatenate(spread)[:limit]

    def questions(self, count: int) -> Ints:
        """Return the ids of the unmarked photos whose marks would teach the most."""
        require_count("The number of questions", count)
        if self.query.method == "plfsvm" and self._open_count:
            rows = varied(self.snapshot.space, self.marks, self.ranking, self.candidates, count)
        else:
            rows = most_informative(self.ranking, self.candidates, count)
        return self.snapshot.ids[rows]

    @cached_property
    def match_count(self) -> int:
        """Return how many of the leading results match. The user's own line comes first."""
        found = len(self.judged.relevant)
        if self.query.cut is not None:
            return min(max(self.query.cut, 0), found + self._open_count + len(self.unranked))
        learned, marks = self._learned, self.marks
        if learned.calibration is None:
            return found
        known = max(found, int(marks.relevant.sum()))
        line = threshold(learned.scores[marks.unmarked], learned.calibration, known)
        return found + int(np.count_nonzero((learned.scores > line) & self.candidates))

    def remaining(self, cut: int) -> Remaining | None:
        """Return how many matches probably lie after the first `cut` results, if marks can tell."""
        query, learned = self.query, self._learned
        if not (query.relevant or query.irrelevant or (query.tag and len(self.marks))):
            return None
        if self._open_count == 0:
            return Remaining(0, 0, len(self.unranked))
        if learned.calibration is None:
            return None
        below = self.candidates.copy()
        below[self._best_rows(max(0, cut - len(self.judged.relevant)))] = False
        return matches_among(learned.scores[below], learned.calibration)

    @cached_property
    def pseudo_labels(self) -> list[PseudoLabel]:
        """Return the photos that the method labelled itself."""
        labels = self.ranking.pseudo_labels
        columns = self.snapshot.ids[labels.rows], labels.relevant, labels.cluster_agreement
        rest = labels.svm_agreement, labels.membership
        return list(map(PseudoLabel, *(column.tolist() for column in (*columns, *rest))))

    def resembles(self, photo: int, count: int = 3) -> list[int]:
        """Return the ids of the marked photos that are most like one, the closest first."""
        require_count("The number of photos", count)
        row, marks = self.snapshot.rows([photo]), self.marks
        others = (marks.rows >= 0) & (marks.rows != row[0])
        if row[0] < 0 or not others.any():
            return []
        likeness = marks.vectors[others] @ self.snapshot.space.take(row)[0]
        return [int(i) for i in self.snapshot.ids[marks.rows[others][best(likeness, count)]]]

    def _best_rows(self, count: int | None) -> Ints:
        return best(self._open_scores, count)[: self._open_count]

    @cached_property
    def _learned(self) -> Ranking:
        """The default method's ranking. Only its scores are calibrated, so it sizes every set."""
        if self.ranking.calibration is not None or self._open_count == 0:
            return self.ranking
        return learn(self.snapshot.space, self.marks)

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


def run_round(workspace: Workspace, query: Query, task: Task = UNWATCHED) -> Round:
    """Return a query's round with its slow work done, so that reading it never stalls a window."""
    round = rank(workspace, query, task)
    _ = round.match_count
    return round


def rank(workspace: Workspace, query: Query, task: Task = UNWATCHED) -> Round:
    """Return a query's round, which learns its cut-off when first asked.

    The same query on the same photos gives the same round.
    """
    require_choice("method", query.method, METHODS)
    snapshot, judged = workspace.snapshot(), judged_photos(workspace, query)
    marks = gather_marks(workspace, snapshot, query, judged, task)
    task.check()
    space = snapshot.space
    ranking = rank_with(query.method, space, marks) if len(space) else Ranking(np.empty(0))
    task.check()

    passing = workspace.catalogue.photos.ids(workspace.root, query.where) if query.where else None

    def listed(photos: Ints) -> Ints:
        if passing is not None:
            return photos[np.isin(photos, passing)]
        return photos[(snapshot.rows(photos) >= 0) | np.isin(photos, snapshot.without_vectors)]

    unranked = snapshot.without_vectors
    unranked = unranked[~np.isin(unranked, np.concatenate([judged.relevant, judged.irrelevant]))]
    examples = np.isin(judged.relevant, query.examples)
    liked = [judged.relevant[examples], _by_score(snapshot, ranking, judged.relevant[~examples])]
    disliked = _by_score(snapshot, ranking, judged.irrelevant)
    shown = Judged(listed(np.concatenate(liked)), listed(disliked))
    candidates = marks.unmarked if passing is None else marks.unmarked & snapshot.mask(passing)
    return Round(query, snapshot, marks, ranking, shown, candidates, listed(unranked))


def tag_matches(workspace: Workspace, round: Round, tag: str) -> Change:
    """Tag a round's matches, and reject the tag for its irrelevant marks, in one change."""
    tag, labels = checked_tag(tag), workspace.catalogue.labels
    matches = round.results(round.match_count)[0].tolist()
    with workspace.catalogue.database.transaction():
        return [
            *labels.add(((photo, tag) for photo in matches), SEARCH),
            *labels.reject((int(photo), tag) for photo in sorted(round.query.irrelevant)),
        ]


def _by_score(snapshot: Snapshot, ranking: Ranking, photos: Ints) -> Ints:
    if len(photos) == 0:
        return NO_ROWS
    rows = snapshot.rows(photos)
    scores = np.full(len(photos), -np.inf)
    scores[rows >= 0] = ranking.scores[rows[rows >= 0]]
    return photos[np.lexsort((photos, rows, -scores))]
