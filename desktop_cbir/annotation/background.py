"""Untagged photos that can safely stand for "none of these tags"."""

import numpy as np

from desktop_cbir.arrays import NO_ROWS, Floats, Ints

_MOST = 300
_STRAY_SHARE = 0.1
_ALIKE = 0.35


def nearness(vectors: Floats, tagged: Floats, skip: int = 0) -> Floats:
    """Return each unit row's cosine to its nearest tagged photo, passing over `skip` of them."""
    return np.partition(vectors @ tagged.T, -1 - skip, axis=1)[:, -1 - skip]


def strangers(tagged: Floats, untagged: Floats) -> Ints:
    """Return rows of `untagged` that are further from the tagged photos than those are apart.

    An untagged photo is no evidence, but somebody who has tagged only herons has shown nothing
    that a heron is not. Where the tagged photos are a fair sample of the library, a tenth of the
    others stray as far by chance, and only the excess is taken.
    """
    if len(tagged) == 0 or len(untagged) == 0:
        return NO_ROWS
    limit = _ALIKE
    if len(tagged) > 2:
        apart = nearness(tagged[:: len(tagged) // _MOST + 1], tagged, skip=1)
        limit = min(limit, float(np.quantile(apart, _STRAY_SHARE)))
    far = np.flatnonzero(nearness(untagged, tagged) < limit)
    excess = int((len(far) - _STRAY_SHARE * len(untagged)) / (1 - _STRAY_SHARE))
    return far[: max(0, min(excess, _MOST, 20 + 10 * len(tagged)))]
