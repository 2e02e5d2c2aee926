"""Which of a tag's photos probably should not have it."""

import numpy as np

from desktop_cbir.base.arrays import Bools, Floats
from desktop_cbir.learning.annotation.correction import logit

_LEAST_EXAMPLES, _WELL_LEARNED = 5, 0.3
_HOPELESS, _UNLIKELY, _SPREADS = 0.004, 0.1, 4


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
