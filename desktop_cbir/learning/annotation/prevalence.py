"""Keeping confidence in step with how many photos of a tag the library can hold.

A few tagged photos are told only from photos unlike them, so their look-alikes seem sure too. But
if a third of the tag's own photos, held out, score above some level, then the library's photos
above it are a third of all that deserve the tag at most (Elkan and Noto, 2008).
"""

from collections.abc import Sequence

import numpy as np

from desktop_cbir.base.arrays import Floats, sigmoid
from desktop_cbir.learning.annotation.correction import logit

_SHIFTS = np.linspace(-3, 0.5, 36)
# How many examples' worth of doubt there is about all tags' shift, and about one tag's own.
_DOUBT_OF_ALL, _DOUBT_OF_ONE = 10, 20


def shifts(untagged: Floats, held_out: Sequence[Floats], purity: float) -> Floats:
    """Return what to add to each tag's log-odds, which is never above 0.

    `untagged`, (n, tags), are confidences over the library, and `held_out` those of each tag's own
    photos. `purity` is the share of the library's surest photos that are taken to be right.
    """
    wanted = np.array([_shift(*pair, purity) for pair in zip(untagged.T, held_out, strict=True)])
    counts = np.array([len(own) for own in held_out])
    common = wanted @ counts / (counts.sum() + _DOUBT_OF_ALL)
    each = (wanted * counts + common * _DOUBT_OF_ONE) / (counts + _DOUBT_OF_ONE)
    return np.asarray(each.clip(max=0), np.float32)


def _shift(untagged: Floats, own: Floats, purity: float) -> float:
    levels = np.sort(own)[::-1][: max(2, len(own) // 2)]
    reached = np.arange(1, len(levels) + 1) / (len(own) + 1)
    most = purity * np.count_nonzero(untagged[:, None] >= levels) / reached.sum()
    totals = sigmoid(logit(untagged)[:, None] + _SHIFTS).sum(0)
    return float(np.interp(max(most, 1), totals, _SHIFTS))
