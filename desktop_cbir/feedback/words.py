"""How the user's words keep counting beside their marks."""

import numpy as np

from desktop_cbir.arrays import Floats, best
from desktop_cbir.feedback.marks import Marks
from desktop_cbir.feedback.space import Space

_LEADERS = 10
WEIGHT = 1.0


def word_scores(space: Space, phrase: Floats) -> Floats:
    """Return each row's fit to a phrase's vector: 0 for the average, 1 for the best few."""
    cosines = space.project_raw(phrase)
    cosines -= cosines.mean()
    cosines /= max(cosines[best(cosines, _LEADERS)].mean(), 1e-9)
    return cosines


def word_weight(marks: Marks) -> float:
    """Return how much the words count against a learner's score."""
    return WEIGHT


def with_words(scores: Floats, marks: Marks) -> Floats:
    """Return a learner's scores, moved by the words around the level of the relevant marks."""
    if marks.words is None:
        return scores
    return scores + np.float32(word_weight(marks)) * (marks.words - np.float32(0.7))
