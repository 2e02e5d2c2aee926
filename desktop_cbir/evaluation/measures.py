"""Measures of a ranking. `hits` says, for each place in it, whether that photo is relevant."""

import numpy as np
from scipy import stats

from desktop_cbir.base.arrays import Bools, Floats
from desktop_cbir.learning.feedback.precision import precisions_at_hits


def average_precision(hits: Bools) -> float:
    """Return the mean precision at the relevant photos, or 1 where none is left to find."""
    return float(precisions_at_hits(hits).mean()) if hits.any() else 1.0


def retrieval_accuracy(hits: Bools, top: int = 10) -> float:
    """Return the share of the top returns that are relevant (Yap and Wu, eq. 10)."""
    return float(hits[:top].sum() / top)


def f1(right: int, chosen: int, wanted: int) -> float:
    """Return the harmonic mean of precision and recall, from the sizes of the sets."""
    return 2 * right / (chosen + wanted) if right else 0.0


def paired_interval(first: Floats, second: Floats) -> tuple[float, float, float]:
    """Return the mean of `first - second` and its 95% Student interval. It needs two pairs."""
    gains = first - second
    margin = stats.t.ppf(0.975, len(gains) - 1) * gains.std(ddof=1) / np.sqrt(len(gains))
    return float(gains.mean()), float(gains.mean() - margin), float(gains.mean() + margin)
