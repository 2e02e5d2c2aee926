"""Which photos to ask the user about."""

import numpy as np

from desktop_cbir.base.arrays import Bools, Floats, Ints, best
from desktop_cbir.learning.feedback.marks import Marks, Ranking
from desktop_cbir.learning.feedback.space import View

_POOL = 200
_MOST_VARIED = 50
_SAME_SCENE, _SAME_SHOT = 0.7, 0.9


def most_informative(ranking: Ranking, candidates: Bools, count: int) -> Ints:
    """Return the rows nearest the boundary (Tong and Chang) or, without one, the best rows."""
    rows = best(np.where(candidates, _worth(ranking, ranking.scores), -np.inf), count)
    return rows[candidates[rows]]


def varied(space: View, marks: Marks, ranking: Ranking, candidates: Bools, count: int) -> Ints:
    """Return informative rows that are unlike the marks and unlike each other."""
    pool = most_informative(ranking, candidates, max(_POOL, count))
    # A burst can fill the pool by itself. Then look further.
    vectors = space.take(pool)
    if len(pool) and _shots(vectors) < min(count, _MOST_VARIED):
        pool = most_informative(ranking, candidates, 10 * len(pool))
        vectors = space.take(pool)
    worth = _worth(ranking, ranking.scores[pool])
    likeness = (vectors @ marks.vectors.T).max(1, initial=0)
    chosen: list[int] = []
    for _ in range(min(count, len(pool), _MOST_VARIED)):
        chosen.append(int((worth - redundancy(likeness)).argmax()))
        worth[chosen[-1]] = -np.inf
        likeness = np.maximum(likeness, vectors @ vectors[chosen[-1]])
    return np.concatenate([pool[chosen], pool[np.isfinite(worth)]])[:count]


def redundancy(likeness: Floats) -> Floats:
    """Return what a question loses by its cosine to the nearest photo that is asked or marked."""
    loss: Floats = likeness**2 + np.interp(likeness, [_SAME_SCENE, _SAME_SHOT], [0, 3])
    return loss


def _shots(vectors: Floats) -> int:
    """Return how many of the vectors repeat no earlier one."""
    return int((~np.tril(vectors @ vectors.T > _SAME_SHOT, -1).any(1)).sum())


def _worth(ranking: Ranking, scores: Floats) -> Floats:
    if ranking.boundary is None:
        return 3 * scores  # Steep enough that likeness to the example outweighs its redundancy.
    distances: Floats = np.abs(scores - np.float32(ranking.boundary))
    return -distances
