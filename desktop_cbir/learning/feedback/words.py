"""How the user's words keep counting beside their marks."""

import numpy as np

from desktop_cbir.base.arrays import Floats, best
from desktop_cbir.learning.feedback.marks import Marks
from desktop_cbir.learning.feedback.space import Space

_LEADERS = 10
_WEIGHT = 1.5
_NEUTRAL_FIT = 0.6


def word_scores(space: Space, phrase: Floats) -> Floats:
    """Return each row's fit to a phrase's vector: 0 for the average, 1 for the best few."""
    cosines = space.project_raw(phrase)
    cosines -= cosines.mean()
    cosines /= max(cosines[best(cosines, _LEADERS)].mean(), 1e-9)
    return cosines


def word_shift(fit: Floats) -> Floats:
    """Return what the words add to a learner's score. It does not fade as marks come in."""
    return np.float32(_WEIGHT) * (fit - np.float32(_NEUTRAL_FIT))


def with_words(scores: Floats, marks: Marks) -> Floats:
    """Return a learner's scores for every row, moved by the words if there are any."""
    return scores if marks.words is None else scores + word_shift(marks.words)
