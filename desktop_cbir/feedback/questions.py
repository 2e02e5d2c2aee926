"""Which photos to ask the user about."""

import numpy as np

from desktop_cbir.arrays import Bools, Ints, best
from desktop_cbir.feedback.marks import Ranking


def most_informative(ranking: Ranking, candidates: Bools, count: int) -> Ints:
    """Return the rows nearest the boundary (Tong and Chang) or, without one, the best rows."""
    scores = ranking.scores
    worth = scores if ranking.boundary is None else -np.abs(scores - np.float32(ranking.boundary))
    rows = best(np.where(candidates, worth, -np.inf), count)
    return rows[candidates[rows]]
