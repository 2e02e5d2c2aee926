"""The two methods that the others are measured against."""

import numpy as np

from desktop_cbir.base.arrays import Bools, Floats, unit
from desktop_cbir.learning.feedback.marks import Marks, Ranking
from desktop_cbir.learning.feedback.space import View
from desktop_cbir.learning.feedback.svm import train
from desktop_cbir.learning.feedback.words import with_words

REPULSION = 0.5
PENALTY = 10.0


def kernel_gamma(marks: Marks) -> float:
    """Return the best RBF gamma for a plain SVM: narrower in the first round than later."""
    return 4.0 if len(marks) <= 15 else 2.0


def rocchio_shares(relevant: Bools, repulsion: float) -> Floats:
    """Return the weights that take `repulsion` times the irrelevant mean from the relevant mean."""
    liked, disliked = max(relevant.sum(), 1), max((~relevant).sum(), 1)
    return np.where(relevant, 1 / liked, -repulsion / disliked).astype(np.float32)


def rocchio_direction(marks: Marks, repulsion: float) -> Floats:
    """Return Rocchio's moved query, of unit length."""
    return unit(rocchio_shares(marks.relevant, repulsion) @ marks.vectors)


def rocchio(space: View, marks: Marks, repulsion: float = REPULSION) -> Ranking:
    """Rank by the cosine to Rocchio's moved query. It takes any marks, also none."""
    if len(marks) == 0:
        return Ranking(with_words(np.zeros(len(space), np.float32), marks))
    return Ranking(with_words(space.project(rocchio_direction(marks, repulsion)), marks))


def active_svm(
    space: View, marks: Marks, gamma: float | None = None, penalty: float = PENALTY
) -> Ranking:
    """Rank by an SVM on the marks alone (Tong and Chang). One class falls back on Rocchio."""
    if not marks.has_both_classes:
        return rocchio(space, marks)
    gamma = gamma or kernel_gamma(marks)
    machine = train(marks.vectors, marks.relevant, np.full(len(marks), penalty), gamma)
    return Ranking(machine.score_all(space, marks), boundary=0)
