"""Precision against recall for one round: measured against a truth, or estimated from marks."""

import numpy as np

from desktop_cbir.base.arrays import Bools, Ints
from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.learning.feedback.methods import rank_with
from desktop_cbir.learning.feedback.precision import precision_at_recall
from desktop_cbir.records import Curve
from desktop_cbir.search.rounds import Round

_MOST_POINTS = 100
_FOLDS = 4


def precision_recall(
    round: Round, truth: Ints | None = None, task: Task = UNWATCHED
) -> Curve | None:
    """Return a round's curve, or None where too little is known.

    `truth` holds the ids of the relevant photos. Without it, the curve is that of the marks alone,
    each scored by a model that had not seen it.
    """
    if truth is None:
        return _estimated(round, task)
    ids = round.results()[0]
    hits = np.isin(ids[~np.isin(ids, round.query.examples)], truth)
    return _curve(hits, False, len(round.query.marks))


def _curve(hits: Bools, estimated: bool, marks: int) -> Curve | None:
    if not hits.any():
        return None
    points = min(int(hits.sum()), _MOST_POINTS)
    recall = np.arange(1, points + 1) / points
    return Curve(
        tuple(recall.tolist()), tuple(precision_at_recall(hits, recall).tolist()), estimated, marks
    )


def _estimated(round: Round, task: Task) -> Curve | None:
    marks, snapshot = round.marks, round.snapshot
    tested = (marks.rows >= 0) & ~np.isin(marks.rows, snapshot.known_rows(round.query.examples))
    relevant = marks.relevant[tested]
    if relevant.all() or not relevant.any() or (marks.relevant.sum() < 2 and marks.words is None):
        return None
    # Marks come class by class, so dealing them out in turn gives each fold its share of both.
    folds = np.where(tested, np.cumsum(tested) % _FOLDS, -1)
    places = np.zeros(len(marks))
    for fold in np.unique(folds[tested]):
        task.check()
        hidden = folds == fold
        scores = rank_with(round.query.method, *round.lesson.without(hidden).prepared).scores
        # Scores of different models do not compare, but places in the library do.
        places[hidden] = np.searchsorted(np.sort(-scores), -scores[marks.rows[hidden]])
    return _curve(relevant[np.lexsort((relevant, places[tested]))], True, len(relevant))
