"""Which unmarked photos to ask the user about."""

import numpy as np

from desktop_cbir import tuning
from desktop_cbir.base.arrays import Bools, Floats, Ints, best_where
from desktop_cbir.learning.feedback.features import Features


def varied(worth: Floats, askable: Bools, count: int, features: Features, marked: Floats) -> Ints:
    """Return rows of much worth that are unlike the `marked` vectors and unlike each other.

    A row loses the information that it shares with its nearest neighbour among those, which has
    no limit as their cosine nears 1. So a burst gets one question.
    """
    rows = best_where(worth, askable, max(tuning.SHORTLIST, count))
    vectors, worth = features.take(rows[: tuning.SHORTLIST]), worth[rows[: tuning.SHORTLIST]]
    nearest = (vectors @ marked.T).max(1, initial=0)
    chosen: list[int] = []
    for _ in range(min(count, len(vectors))):
        shared = -np.log((1 - nearest**2).clip(1e-6))
        chosen.append(int((tuning.QUESTION_WEIGHT * worth - shared).argmax()))
        worth[chosen[-1]] = -np.inf
        nearest = np.maximum(nearest, vectors @ vectors[chosen[-1]])
    return np.concatenate([rows[chosen], rows[tuning.SHORTLIST :]])[:count]
