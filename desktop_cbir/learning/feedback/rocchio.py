"""Rocchio's method: rank by the cosine to the relevant mean, less some of the irrelevant mean."""

import numpy as np

from desktop_cbir import tuning
from desktop_cbir.base.arrays import Bools, Floats, unit
from desktop_cbir.learning.feedback.candidates import Candidates
from desktop_cbir.learning.feedback.training import Ranking, TrainingSet


def rocchio_weights(relevant: Bools, repulsion: float | None = None) -> Floats:
    """Return the weights that take `repulsion` times the irrelevant mean from the relevant mean."""
    repulsion = tuning.REPULSION if repulsion is None else repulsion
    liked, disliked = max(relevant.sum(), 1), max((~relevant).sum(), 1)
    return np.where(relevant, 1 / liked, -repulsion / disliked).astype(np.float32)


def rocchio(
    marks: TrainingSet,
    candidates: Candidates,
    repulsion: float | None = None,
    roughly: bool = False,
) -> Ranking:
    """Rank by the cosine to Rocchio's moved query. It takes any marks, or none.

    `roughly` says that only the best photos matter.
    """
    if len(marks) == 0:
        return Ranking(candidates.added_by_words, np.empty(0))
    weights = rocchio_weights(marks.relevant, repulsion)
    query = weights @ marks.vectors
    without_each = unit(query - weights[:, None] * marks.vectors)
    held_out = np.einsum("ij,ij->i", without_each, marks.vectors) + candidates.word_scores_of(
        marks.rows
    )
    scan = candidates.rough_scan if roughly else candidates.scan
    return Ranking(scan(unit(query)) + candidates.added_by_words, held_out)
