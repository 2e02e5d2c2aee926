"""Measures of a ranking. `hits` says, for each place in it, whether that photo is relevant."""

import numpy as np
from scipy import stats

from desktop_cbir.base.arrays import Bools, Floats


def precisions_at_hits(hits: Bools) -> Floats:
    """Return the precision of the ranking down to each relevant photo."""
    places = np.flatnonzero(hits) + 1
    return np.arange(1, len(places) + 1) / places


def average_precision(hits: Bools) -> float:
    """Return the mean precision at the relevant photos, or 1 where none is left to find."""
    return float(precisions_at_hits(hits).mean()) if hits.any() else 1.0


def retrieval_accuracy(hits: Bools, top: int = 10) -> float:
    """Return the share of the top returns that are relevant (Yap and Wu, eq. 10)."""
    return float(hits[:top].sum() / top)


def precision_at_recall(hits: Bools, recall: Floats) -> Floats:
    """Return the precision where the ranking first reaches each recall. It needs one hit."""
    precisions = precisions_at_hits(hits)
    needed = np.ceil(recall * len(precisions) - 1e-9).astype(int)
    reached: Floats = precisions[needed.clip(1, len(precisions)) - 1]
    return reached


def f1(right: int, chosen: int, wanted: int) -> float:
    """Return the harmonic mean of precision and recall, from the sizes of the sets."""
    return 2 * right / (chosen + wanted) if right else 0.0


def paired_interval(first: Floats, second: Floats) -> tuple[float, float, float]:
    """Return the mean of `first - second` and its 95% Student interval. It needs two pairs."""
    gains = first - second
    margin = stats.t.ppf(0.975, len(gains) - 1) * gains.std(ddof=1) / np.sqrt(len(gains))
    return float(gains.mean()), float(gains.mean() - margin), float(gains.mean() + margin)
