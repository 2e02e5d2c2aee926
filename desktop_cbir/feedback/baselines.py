"""The two methods that the others are measured against."""

import numpy as np

from desktop_cbir.arrays import Floats, unit
from desktop_cbir.feedback.marks import Marks, Ranking
from desktop_cbir.feedback.space import Space
from desktop_cbir.feedback.svm import train
from desktop_cbir.feedback.words import with_words

REPULSION = 0.5
GAMMA, PENALTY = 0.5, 10.0


def rocchio_direction(marks: Marks, repulsion: float) -> Floats:
    """Return the mean of the relevant marks, less `repulsion` times that of the irrelevant."""
    found = marks.relevant.sum()
    shares = np.where(marks.relevant, 1 / max(found, 1), -repulsion / max(len(marks) - found, 1))
    return unit(shares.astype(np.float32) @ marks.vectors)


def rocchio(space: Space, marks: Marks, repulsion: float = REPULSION) -> Ranking:
    """Rank by the cosine to Rocchio's moved query. It takes any marks, also none."""
    if len(marks) == 0:
        return Ranking(with_words(np.zeros(len(space), np.float32), marks))
    return Ranking(with_words(space.project(rocchio_direction(marks, repulsion)), marks))


def active_svm(
    space: Space, marks: Marks, gamma: float = GAMMA, penalty: float = PENALTY
) -> Ranking:
    """Rank by an SVM on the marks alone (Tong and Chang). One class falls back on Rocchio."""
    if not marks.has_both_classes:
        return rocchio(space, marks)
    machine = train(marks.vectors, marks.relevant, np.full(len(marks), penalty), gamma)
    return Ranking(with_words(machine.score_all(space), marks), boundary=0)
