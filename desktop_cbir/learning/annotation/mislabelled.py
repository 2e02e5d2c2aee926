"""Which of a tag's photos probably should not have it."""

import numpy as np

from desktop_cbir.base.arrays import Bools, Floats, squared_distances
from desktop_cbir.learning.annotation.correction import logit

_LEAST_EXAMPLES, _WELL_LEARNED = 5, 0.3
_HOPELESS, _UNLIKELY, _SPREADS = 0.004, 0.1, 4
# How many photos a tag must have for `strangers`.
COMPARED = range(10, 2001)
_NEIGHBOURS, _LEAST_SURE = 3, 0.15
# By how many spreads any photo must stand apart, and by how many the farthest of all.
_APART, _FARTHEST_APART = 3.5, 2.2
_LEAST_TEXT_SPREAD, _SPREAD_OF_BOTH = 0.25, 1.6


def mislabelled(confidences: Floats) -> Bools:
    """Return which of the tag's held-out confidences, (n,), are tiny or far below all the rest.

    A tag that the model fails to recognise on most of its photos casts doubt on none.
    """
    if len(confidences) < _LEAST_EXAMPLES or np.median(confidences) < _WELL_LEARNED:
        return np.zeros(len(confidences), bool)
    odds = logit(confidences)
    lower, upper = np.quantile(odds, [0.25, 0.75])
    outlying = (odds < lower - _SPREADS * (upper - lower)) & (confidences < _UNLIKELY)
    found: Bools = outlying | (confidences < _HOPELESS)
    return found


def strangers(vectors: Floats, confidences: Floats, text_fits: Floats | None = None) -> Bools:
    """Return which of a tag's photos lie far from its others, and are among its least sure.

    A sunflower is a sure "daffodil" to a tagger that has seen no other flower. `text_fits`, to a
    name that means something, count as much as the distances.
    """
    nearest = np.sort(squared_distances(vectors, vectors), axis=1)[:, 1 : _NEIGHBOURS + 1]
    distances = np.sqrt(nearest).mean(1)
    apart = _in_spreads(distances, 0.02 * float(np.median(distances)) + 1e-3)
    if text_fits is not None:
        apart = (apart + _in_spreads(-text_fits, _LEAST_TEXT_SPREAD)) / _SPREAD_OF_BOTH
    far = (apart > _APART) | ((apart > _FARTHEST_APART) & (apart == apart.max()))
    found: Bools = far & (confidences <= np.quantile(confidences, _LEAST_SURE))
    return found


def _in_spreads(values: Floats, least: float) -> Floats:
    """Return how far values lie above their median, in deviations that no outlier inflates."""
    above = values - np.median(values)
    spreads: Floats = above / (1.48 * np.median(np.abs(above)) + least)
    return spreads
